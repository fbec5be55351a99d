//! Threads that start on demand, and end when there is nothing to do. The engine's queues bound how
//! many jobs there are.

use std::collections::VecDeque;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use crate::blocking::lock;
use crate::sys;

/// A fetch is many short jobs in a row, so a thread waits this long for the next.
const LINGER: Duration = Duration::from_millis(20);

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub(super) struct Threads {
    state: Mutex<State>,
    has_job: Condvar,
    is_idle: Condvar,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    threads: usize,
    free_threads: usize,
    begun: u64,
    ended: u64,
}

impl Threads {
    /// It fails only if there is no thread at all, and none can be started.
    pub(super) fn run(self: &Arc<Self>, job: Job) -> io::Result<()> {
        let mut state = lock(&self.state);
        if state.free_threads <= state.jobs.len() {
            let threads = self.clone();
            match sys::spawn("aztoken-work", move || threads.work()) {
                Ok(()) => {
                    (state.threads, state.free_threads) =
                        (state.threads + 1, state.free_threads + 1)
                }
                Err(error) if state.threads == 0 => {
                    drop(state);
                    return Err(error);
                }
                Err(_) => {}
            }
        }
        state.begun += 1;
        state.jobs.push_back(job);
        self.has_job.notify_one();
        Ok(())
    }

    /// Counts as a running job until the result is dropped.
    pub(super) fn count_as_job(&self) -> impl Drop {
        lock(&self.state).begun += 1;
        RunningJob(self)
    }

    pub(super) fn jobs_begun(&self) -> u64 {
        lock(&self.state).begun
    }

    /// Returns how many jobs have begun by then.
    pub(super) fn wait_until_idle(&self) -> u64 {
        let idle = self.is_idle.wait_while(lock(&self.state), |state| state.ended < state.begun);
        idle.unwrap_or_else(|poison| poison.into_inner()).begun
    }

    fn work(&self) {
        while let Some(job) = self.next_job() {
            let _running = RunningJob(self);
            contain(job);
            lock(&self.state).free_threads += 1;
        }
    }

    fn next_job(&self) -> Option<Job> {
        let waited =
            self.has_job.wait_timeout_while(lock(&self.state), LINGER, |it| it.jobs.is_empty());
        let (mut state, _) = waited.unwrap_or_else(|poison| poison.into_inner());
        let job = state.jobs.pop_front();
        state.free_threads -= 1;
        state.threads -= usize::from(job.is_none());
        job
    }
}

struct RunningJob<'a>(&'a Threads);

impl Drop for RunningJob<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.ended += 1;
        if state.ended == state.begun {
            self.0.is_idle.notify_all();
        }
    }
}

/// A panic in the application's transport, callback or waker must not take a shared thread with it.
pub(super) fn contain<T>(code: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(code)).ok()
}
