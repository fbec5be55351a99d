//! What happened in a run: a digest of every event, counts, and the first broken invariant.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use crate::clock::{Clock, Millis, SECOND};

pub(crate) type Counts = BTreeMap<&'static str, u64>;

/// A count of the events so far. It orders those within one millisecond.
pub(crate) type Moment = u64;

pub(crate) struct Journal {
    clock: Arc<Clock>,
    began: Millis,
    prints: bool,
    digest: DefaultHasher,
    pub counts: Counts,
    pub broken: Option<String>,
    events: Moment,
}

impl Journal {
    pub(crate) fn new(clock: Arc<Clock>, prints: bool) -> Self {
        let (began, digest) = (clock.now(), DefaultHasher::new());
        Self { clock, began, prints, digest, counts: Counts::new(), broken: None, events: 0 }
    }

    pub(crate) fn now(&self) -> Millis {
        self.clock.now()
    }

    pub(crate) fn moment(&self) -> Moment {
        self.events
    }

    pub(crate) fn age(&self) -> Millis {
        self.now() - self.began
    }

    pub(crate) fn digest(&self) -> u64 {
        self.digest.finish()
    }

    pub(crate) fn record(&mut self, event: &'static str, details: impl Debug + Hash) {
        self.events += 1;
        *self.counts.entry(event).or_default() += 1;
        (self.now(), event, &details).hash(&mut self.digest);
        if self.prints && self.broken.is_none() {
            println!("{:>8}.{:03} {event} {details:?}", self.age() / SECOND, self.age() % SECOND);
        }
    }

    /// Only the first broken invariant is kept, since the others may follow from it.
    pub(crate) fn require(&mut self, holds: bool, invariant: &str, details: impl Debug) {
        if !holds && self.broken.is_none() {
            self.broken = Some(format!("\"{invariant}\" at {} ms: {details:?}", self.age()));
        }
    }
}
