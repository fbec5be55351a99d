//! The state machine that a driver owns.

use std::sync::Arc;

use aztoken_core::{Fingerprint, Now, Uptime};
use aztoken_settings::Result;
use foldhash::HashMap;

use crate::action::Action;
use crate::cache::Cache;
use crate::context::{Context, Stats};
use crate::queues::Queues;
use crate::waits::{Signal, WaitId};
use crate::work::{Outcome, WorkError};

/// Enough for 10,000 identities with six scopes each.
const DEFAULT_MAX_ENTRIES: usize = 65_536;

/// What a driver chooses for its engine.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// How many tokens are cached: at least 1.
    pub max_entries: usize,
    /// Whether the application sends the requests itself, and so chooses their proxy and roots.
    pub has_transport: bool,
}

impl Options {
    /// Those of a client that chooses nothing.
    pub const DEFAULT: Self = Self { max_entries: DEFAULT_MAX_ENTRIES, has_transport: false };
}

/// One client's cache, queues and timers. It never blocks, and runs none of the application's code.
///
/// Each visit begins with [`handle_time`](Self::handle_time), and ends with calling
/// [`poll_action`](Self::poll_action) until there is none. Visit it again by
/// [`poll_timeout`](Self::poll_timeout) at the latest. An extra visit is harmless.
pub struct Engine {
    pub(crate) options: Options,
    pub(crate) cx: Context,
    pub(crate) cache: Cache,
    pub(crate) queues: Queues,
    /// Each custom cloud, packed, or why it could not be loaded; and when that was.
    pub(crate) clouds: HashMap<Fingerprint, (Result<Arc<str>>, Uptime)>,
}

impl Engine {
    /// All of its jitter and ids follow from `seed`, which must be random.
    pub fn new(options: Options, seed: [u8; 32]) -> Self {
        let (cache, (queues, clouds)) =
            (Cache::new(options.max_entries.max(1)), Default::default());
        Self { options, cx: Context::new(seed), cache, queues, clouds }
    }

    /// Takes the time, and fires the timers that are due. If the uptime went back, it drops every
    /// token and returns `false`.
    ///
    /// `served_at` is the latest uptime at which the driver has served a published token.
    pub fn handle_time(&mut self, now: Now, served_at: Uptime) -> bool {
        let Self { cx, cache, .. } = self;
        let went_back = now.uptime().went_back_from(cx.uptime().max(served_at));
        cx.now = now;
        if went_back {
            cx.epoch.0 += 1;
            cx.waits.interrupt_timers();
            cx.actions.push_back(Action::Withdraw);
            cache.clear(cx);
        }
        cx.waits.fire_timers(now.uptime());
        cache.warm_up(cx, &cache.warm.due(now.uptime()));
        !went_back
    }

    /// Takes the result of an [`Action::Perform`].
    pub fn handle_outcome(&mut self, id: WaitId, outcome: Result<Outcome, WorkError>) {
        self.cx.waits.signal(id, Signal::Worked(outcome));
    }

    /// For the child of a `fork`, in which no fetch runs and no work will end. Tokens, back-off,
    /// sign-ins and custom clouds are kept. `seed` must differ from the parent's.
    pub fn handle_fork(&mut self, seed: [u8; 32]) {
        (self.cx.seed, self.cx.stats, self.queues) = (seed, Stats::default(), Queues::default());
        self.cx.waits.abandon_all();
        self.cx.removals.clear();
        self.cache.handle_fork(&mut self.cx);
    }

    /// The next thing to do.
    pub fn poll_action(&mut self) -> Option<Action> {
        self.cx.actions.pop_front().or_else(|| self.cx.waits.pop_woken().map(Action::Wake))
    }

    /// When the next timer is due. Being late only delays what is due.
    pub fn poll_timeout(&self) -> Option<Uptime> {
        self.cx.waits.next_deadline().into_iter().chain(self.cache.warm.next_deadline()).min()
    }

    /// The time that it was last given.
    pub fn now(&self) -> Now {
        self.cx.now
    }

    /// The counters, since it was made or forked.
    pub fn stats(&self) -> Stats {
        Stats { entries: self.cache.len(), ..self.cx.stats }
    }
}
