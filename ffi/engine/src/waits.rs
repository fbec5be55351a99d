//! Everything that an `async` function is waiting for, with the timers of those that have a deadline.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;
use std::task::{Poll, Waker};

use aztoken_core::Uptime;
use aztoken_settings::Result;
use foldhash::HashMap;

use crate::token::IssuedToken;
use crate::work::{Outcome, WorkError};

/// Names one wait. None is used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WaitId(u64);

/// What ends a wait.
pub(crate) enum Signal {
    Deadline,
    /// The uptime went back, or the process was forked.
    Interrupted,
    Turn,
    Worked(Result<Outcome, WorkError>),
    Fetched(Result<Arc<IssuedToken>>),
}

#[derive(Default)]
struct Wait {
    signal: Option<Signal>,
    waker: Option<Waker>,
    deadline: Option<Uptime>,
}

/// A waker runs its owner's code when it is woken or dropped, so this hands each one back.
#[derive(Default)]
pub(crate) struct Waits {
    last_id: u64,
    open: HashMap<WaitId, Wait>,
    timers: BTreeSet<(Uptime, WaitId)>,
    woken: Vec<Waker>,
}

impl Waits {
    pub(crate) fn open(&mut self, deadline: Option<Uptime>, now: Uptime) -> WaitId {
        self.last_id += 1;
        let id = WaitId(self.last_id);
        self.open.insert(id, Wait { deadline, ..Wait::default() });
        self.timers.extend(deadline.map(|deadline| (deadline, id)));
        self.fire_timers(now);
        id
    }

    pub(crate) fn is_open(&self, id: WaitId) -> bool {
        self.open.contains_key(&id)
    }

    /// Gives the signal back if nobody waits any more. It replaces one that has not been collected,
    /// so a caller who looks late gets the result that has come by then.
    pub(crate) fn signal(&mut self, id: WaitId, signal: Signal) -> Option<Signal> {
        let Some(wait) = self.open.get_mut(&id) else { return Some(signal) };
        if let Some(deadline) = wait.deadline.take() {
            self.timers.remove(&(deadline, id));
        }
        wait.signal = Some(signal);
        self.woken.extend(wait.waker.take());
        None
    }

    /// Ends the wait if it has its signal. Otherwise this keeps `waker`, and leaves the last one there.
    pub(crate) fn poll(&mut self, id: WaitId, waker: &mut Option<Waker>) -> Poll<Signal> {
        let Some(wait) = self.open.get_mut(&id) else { return Poll::Ready(Signal::Interrupted) };
        let Some(signal) = wait.signal.take() else {
            mem::swap(&mut wait.waker, waker);
            return Poll::Pending;
        };
        self.open.remove(&id);
        Poll::Ready(signal)
    }

    #[must_use]
    pub(crate) fn close(&mut self, id: WaitId) -> Option<Waker> {
        let wait = self.open.remove(&id)?;
        if let Some(deadline) = wait.deadline {
            self.timers.remove(&(deadline, id));
        }
        wait.waker
    }

    pub(crate) fn next_deadline(&self) -> Option<Uptime> {
        self.timers.first().map(|(deadline, _)| *deadline)
    }

    pub(crate) fn fire_timers(&mut self, now: Uptime) {
        while let Some(&(_, id)) = self.timers.first().filter(|(at, _)| now.has_reached(*at)) {
            self.signal(id, Signal::Deadline);
        }
    }

    pub(crate) fn interrupt_timers(&mut self) {
        while let Some(&(_, id)) = self.timers.first() {
            self.signal(id, Signal::Interrupted);
        }
    }

    pub(crate) fn pop_woken(&mut self) -> Option<Waker> {
        self.woken.pop()
    }

    /// For a forked child. The wakers belong to threads that are gone, so they are leaked.
    pub(crate) fn abandon_all(&mut self) {
        self.timers.clear();
        mem::take(&mut self.open).into_values().for_each(|wait| mem::forget(wait.waker));
    }
}
