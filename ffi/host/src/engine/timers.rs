//! Everything that waits for a time, on one thread that exists only while something does.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, PoisonError};

use aztoken_core::Uptime;

use super::runtime::{AtomicU64, Condvar, Mutex, lock, spawn};
use super::{Task, run};
use crate::clock::{Clocks, duration};

/// A sleep does not count suspend, so the clock is read at least this often.
const LONGEST_SLEEP_MILLIS: u32 = 1000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TimerId(Uptime, u64);

/// A stretch in which the uptime did not go back. A time means nothing outside its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Epoch(u64);

pub(crate) struct Timers {
    clocks: Clocks,
    /// It changes only with `state` locked.
    epoch: AtomicU64,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    tasks: BTreeMap<TimerId, Task>,
    count: u64,
    has_thread: bool,
    started: u64,
    finished: u64,
}

impl State {
    fn earliest(&self) -> Option<Uptime> {
        self.tasks.keys().next().map(|timer| timer.0)
    }

    fn is_due(&self, now: Uptime) -> bool {
        self.earliest().is_some_and(|at| now.has_reached(at))
    }
}

impl Timers {
    pub(super) fn new(clocks: Clocks) -> Arc<Self> {
        Arc::new(Self {
            clocks,
            epoch: AtomicU64::new(0),
            state: Mutex::default(),
            changed: Condvar::default(),
        })
    }

    /// The epoch when the engine last read the clock.
    pub(crate) fn epoch(&self) -> Epoch {
        Epoch(self.epoch.load(Ordering::Acquire))
    }

    /// Futures that a forked child inherits compare their epoch with this one.
    pub(super) fn inherit_epoch(&self, parent: &Self) {
        self.epoch.store(parent.epoch().0, Ordering::Release);
    }

    /// Runs `task`, which must not block, at `at` or when `epoch` ends. Without a thread it is
    /// dropped instead.
    pub(crate) fn set(
        self: &Arc<Self>,
        epoch: Epoch,
        at: Uptime,
        task: impl FnOnce() + Send + 'static,
    ) -> Option<TimerId> {
        let mut state = lock(&self.state);
        if !state.has_thread {
            let timers = self.clone();
            if spawn("aztoken-timer", move || timers.keep_time()).is_err() {
                drop(state);
                return None;
            }
            state.has_thread = true;
        }
        let at = if epoch == self.epoch() { at } else { Uptime::ZERO };
        if state.earliest().is_none_or(|earliest| at < earliest) {
            self.changed.notify_all();
        }
        state.count += 1;
        let timer = TimerId(at, state.count);
        state.tasks.insert(timer, Box::new(task));
        Some(timer)
    }

    pub(crate) fn cancel(&self, timer: TimerId) {
        let mut state = lock(&self.state);
        let _task = state.tasks.remove(&timer);
        if state.tasks.is_empty() {
            self.changed.notify_all();
        }
        drop(state);
    }

    /// For when the clock went back, and no time that was set means anything.
    pub(super) fn end_epoch(&self) {
        let mut state = lock(&self.state);
        self.epoch.fetch_add(1, Ordering::Release);
        let tasks = std::mem::take(&mut state.tasks).into_iter();
        state.tasks = tasks.map(|(timer, task)| (TimerId(Uptime::ZERO, timer.1), task)).collect();
        self.changed.notify_all();
    }

    pub(super) fn fire_due(&self) {
        while let Some(task) = self.take_due() {
            run(task);
            lock(&self.state).finished += 1;
        }
    }

    /// How many tasks have run, or `None` while one is due or running.
    pub(super) fn resting_count(&self) -> Option<u64> {
        let now = self.clocks.uptime();
        let state = lock(&self.state);
        (state.started == state.finished && !state.is_due(now)).then_some(state.finished)
    }

    fn take_due(&self) -> Option<Task> {
        let (epoch, now) = (self.epoch(), self.clocks.uptime());
        let mut state = lock(&self.state);
        // A time from an epoch that has ended says nothing of the timers set since.
        if !state.is_due(if epoch == self.epoch() { now } else { Uptime::ZERO }) {
            return None;
        }
        state.started += 1;
        state.tasks.pop_first().map(|(_, task)| task)
    }

    fn keep_time(&self) {
        loop {
            self.fire_due();
            let now = self.clocks.uptime();
            let mut state = lock(&self.state);
            let Some(earliest) = state.earliest() else { return state.has_thread = false };
            let sleep = duration(now.millis_until(earliest).min(LONGEST_SLEEP_MILLIS));
            drop(self.changed.wait_timeout(state, sleep).unwrap_or_else(PoisonError::into_inner));
        }
    }
}
