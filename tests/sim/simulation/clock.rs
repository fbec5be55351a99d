//! The true time, the machine's two views of it, and the tasks that sleep.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::task::{Poll, Waker};
use std::time::Duration;

use aztoken_core::{Now, UnixTime, Uptime};
use fastrand::Rng;

use crate::dice::Dice;

/// A length of time, or a moment of true time since 1970. Servers know the true time.
pub(crate) type Millis = i64;

pub(crate) const SECOND: Millis = 1000;
pub(crate) const HOUR: Millis = 3600 * SECOND;
pub(crate) const DAY: Millis = 24 * HOUR;

pub(crate) struct Clock {
    now: AtomicI64,
    booted: AtomicI64,
    wall_error: AtomicI64,
    /// The time that has passed outside suspends. Sleeps are measured in it.
    awake: AtomicI64,
    sleepers: Mutex<BTreeMap<Millis, Vec<Waker>>>,
}

impl Clock {
    pub(crate) fn draw(rng: &mut Rng) -> Self {
        let now = 1_800_000_000 * SECOND + rng.i64(0..DAY);
        let (booted, (wall_error, awake, sleepers)) =
            (now - rng.span(400 * DAY), Default::default());
        Self { now: now.into(), booted: booted.into(), wall_error, awake, sleepers }
    }

    pub(crate) fn now(&self) -> Millis {
        self.now.load(Relaxed)
    }

    pub(crate) fn wall_millis(&self) -> Millis {
        self.now() + self.wall_error.load(Relaxed)
    }

    pub(crate) fn uptime_millis(&self) -> Millis {
        self.now() - self.booted.load(Relaxed)
    }

    /// Both clocks, as a process reads them.
    pub(crate) fn read(&self) -> Now {
        let uptime = Uptime::from_millis(self.uptime_millis() as u64);
        Now::new(uptime, Some(UnixTime::from_millis(self.wall_millis())))
    }

    pub(crate) async fn sleep(&self, length: Millis) {
        let until = self.awake.load(Relaxed) + length;
        poll_fn(|context| {
            if self.awake.load(Relaxed) >= until {
                return Poll::Ready(());
            }
            self.sleepers().entry(until).or_default().push(context.waker().clone());
            Poll::Pending
        })
        .await;
    }

    /// Moves on by `most`, or only to the end of the next sleep, and returns how far that was.
    pub(crate) fn advance(&self, most: Millis) -> Millis {
        let (awake, mut sleepers) = (self.awake.load(Relaxed), self.sleepers());
        let next = sleepers.first_entry().filter(|next| *next.key() <= awake + most);
        let by = next.as_ref().map_or(most, |next| next.key() - awake);
        self.now.fetch_add(by, Relaxed);
        self.awake.fetch_add(by, Relaxed);
        next.into_iter().flat_map(|next| next.remove()).for_each(Waker::wake);
        by
    }

    /// Both clocks run on, and no sleep comes nearer to its end.
    pub(crate) fn suspend(&self, length: Millis) {
        self.now.fetch_add(length, Relaxed);
    }

    pub(crate) fn set_wall_error(&self, error: Millis) {
        self.wall_error.store(error, Relaxed);
    }

    pub(crate) fn turn_uptime_back(&self, by: Millis) {
        self.booted.fetch_add(by, Relaxed);
    }

    fn sleepers(&self) -> MutexGuard<'_, BTreeMap<Millis, Vec<Waker>>> {
        self.sleepers.try_lock().expect("there is one thread")
    }
}

pub(crate) fn duration(millis: Millis) -> Duration {
    Duration::from_millis(millis.try_into().expect("a time that is not negative"))
}
