//! Submit, cancel and next: any number of calls in flight, and no thread for any of them.
//!
//! Futures are polled only inside [`Queue::next`], so a result is made when it is collected and
//! cannot go stale in the queue. They must not block.

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use aztoken_core::ErrorKind;
use aztoken_settings::{Error, Result};

use crate::blocking::lock;

/// Calls that each end in one `Result<T>`, and events `E` that belong to no call.
pub struct Queue<T, E>(Arc<Shared<T, E>>);

/// What [`Queue::next`] found.
#[derive(Debug)]
pub enum Event<T, E> {
    /// The one result of the call with this id. The id is free again.
    Finished(u64, Result<T>),
    /// What was given to [`Queue::push`].
    Pushed(E),
    /// Nothing came in time.
    Empty,
    /// The queue is closed, and everything has been collected.
    Closed,
}

/// Why [`Queue::submit`] took no call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The result of an earlier call with this id has not been collected.
    IdInUse,
    /// The queue is closed.
    Closed,
}

type SubmittedFuture<T> = Pin<Box<dyn Future<Output = Result<T>> + Send>>;

struct Shared<T, E> {
    state: Mutex<State<T, E>>,
    changed: Condvar,
    on_readiness: Box<dyn Fn(bool) + Send + Sync>,
}

struct State<T, E> {
    calls: HashMap<u64, Submitted<T>>,
    due: VecDeque<Due<E>>,
    closed: bool,
    announced_ready: bool,
}

enum Due<E> {
    Call(u64),
    Pushed(E),
}

struct Submitted<T> {
    /// Absent while it is polled, and once it is cancelled.
    work: Option<SubmittedFuture<T>>,
    waker: Waker,
    phase: Phase,
    cancelled: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Asleep,
    Due,
    Polled,
    WokenWhilePolled,
}

impl<T: 'static, E: Send + 'static> Queue<T, E> {
    /// `on_readiness` hears each change in whether [`next`](Self::next) has work, beginning with
    /// `true`. It runs under the queue's lock, so it must neither block nor use the queue.
    pub fn new(on_readiness: impl Fn(bool) + Send + Sync + 'static) -> Self {
        let (calls, due) = (HashMap::new(), VecDeque::new());
        Self(Arc::new(Shared {
            state: Mutex::new(State { calls, due, closed: false, announced_ready: false }),
            changed: Condvar::new(),
            on_readiness: Box::new(on_readiness),
        }))
    }

    /// Whether [`submit`](Self::submit) would take this id now.
    pub fn admits(&self, id: u64) -> Result<(), Refusal> {
        lock(&self.0.state).admits(id)
    }

    /// Takes a call, which yields exactly one [`Event::Finished`].
    pub fn submit(
        &self,
        id: u64,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<(), Refusal> {
        let waker = Waker::from(Arc::new(CallWaker { queue: Arc::downgrade(&self.0), id }));
        let mut state = lock(&self.0.state);
        state.admits(id)?;
        let work: Option<SubmittedFuture<T>> = Some(Box::pin(work));
        state.calls.insert(id, Submitted { work, waker, phase: Phase::Asleep, cancelled: false });
        state.wake(id);
        self.0.announce(&mut state);
        Ok(())
    }

    /// Makes the call's result a `cancelled` error. It returns `false` if there is no such call,
    /// as when its result has been collected.
    pub fn cancel(&self, id: u64) -> bool {
        let mut state = lock(&self.0.state);
        let (known, _work) = (state.calls.contains_key(&id), state.cancel(id));
        self.0.announce(&mut state);
        // A future may wake another as it is dropped.
        drop(state);
        known
    }

    /// Adds an event, or returns `false` if the queue is closed. Nothing bounds their number.
    pub fn push(&self, event: E) -> bool {
        let mut state = lock(&self.0.state);
        if state.closed {
            return false;
        }
        state.due.push_back(Due::Pushed(event));
        self.0.announce(&mut state);
        true
    }

    /// The next event, waiting at most `timeout` for it. Any number of threads may wait.
    pub fn next(&self, timeout: Option<Duration>) -> Event<T, E> {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        loop {
            let mut state = self.0.wait(deadline);
            let due = state.due.pop_front();
            self.0.announce(&mut state);
            match due {
                Some(Due::Call(id)) => {
                    if let Poll::Ready(result) = self.0.poll(state, id) {
                        return Event::Finished(id, result);
                    }
                }
                Some(Due::Pushed(event)) => return Event::Pushed(event),
                None if state.is_spent() => return Event::Closed,
                None => return Event::Empty,
            }
        }
    }

    /// Cancels every call and takes no more. Once their results are collected, every
    /// [`next`](Self::next) gives [`Event::Closed`].
    pub fn close(&self) {
        let mut state = lock(&self.0.state);
        state.closed = true;
        let mut ids: Vec<_> = state.calls.keys().copied().collect();
        ids.sort_unstable();
        let _work: Vec<_> = ids.into_iter().map(|id| state.cancel(id)).collect();
        self.0.announce(&mut state);
        drop(state);
    }
}

impl<T, E> Drop for Queue<T, E> {
    /// Ends the calls on this thread, though a waker may hold the state for a moment longer.
    fn drop(&mut self) {
        let _calls = std::mem::take(&mut lock(&self.0.state).calls);
    }
}

impl<T, E> Shared<T, E> {
    fn announce(&self, state: &mut State<T, E>) {
        let ready = state.is_ready();
        if std::mem::replace(&mut state.announced_ready, ready) != ready {
            (self.on_readiness)(ready);
            if ready {
                self.changed.notify_all();
            }
        }
    }

    fn wait(&self, deadline: Option<Instant>) -> MutexGuard<'_, State<T, E>> {
        let (state, idle) = (lock(&self.state), |state: &mut State<T, E>| !state.is_ready());
        match deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
            Some(left) => {
                let waited = self.changed.wait_timeout_while(state, left, idle);
                waited.unwrap_or_else(PoisonError::into_inner).0
            }
            None => self.changed.wait_while(state, idle).unwrap_or_else(PoisonError::into_inner),
        }
    }

    /// Polls one call with the lock released.
    fn poll(&self, mut state: MutexGuard<'_, State<T, E>>, id: u64) -> Poll<Result<T>> {
        let Some(call) = state.calls.get_mut(&id) else { return Poll::Pending };
        call.phase = Phase::Polled;
        let (mut work, waker) = (call.work.take(), call.waker.clone());
        drop(state);
        let polled = work.as_mut().map_or(Poll::Pending, |work| {
            let poll = || work.as_mut().poll(&mut Context::from_waker(&waker));
            catch_unwind(AssertUnwindSafe(poll)).unwrap_or_else(|_| Poll::Ready(Err(panicked())))
        });

        let mut state = lock(&self.state);
        let Some(call) = state.calls.get_mut(&id) else { return Poll::Pending };
        let cancelled = call.cancelled;
        if cancelled || polled.is_ready() {
            state.calls.remove(&id);
        } else {
            call.work = work.take();
            if std::mem::replace(&mut call.phase, Phase::Asleep) == Phase::WokenWhilePolled {
                state.wake(id);
            }
        }
        self.announce(&mut state);
        drop(state);
        // A result that was made as the cancel came is not dropped, since it may be a handle.
        if cancelled && polled.is_pending() {
            let error = Error::new(ErrorKind::Cancelled, "the call was cancelled", "ask again");
            return Poll::Ready(Err(error));
        }
        polled
    }
}

impl<T, E> State<T, E> {
    fn admits(&self, id: u64) -> Result<(), Refusal> {
        if self.closed {
            return Err(Refusal::Closed);
        }
        if self.calls.contains_key(&id) {
            return Err(Refusal::IdInUse);
        }
        Ok(())
    }

    fn is_spent(&self) -> bool {
        self.closed && self.calls.is_empty()
    }

    fn is_ready(&self) -> bool {
        !self.due.is_empty() || self.is_spent()
    }

    fn wake(&mut self, id: u64) {
        let Some(call) = self.calls.get_mut(&id) else { return };
        call.phase = match call.phase {
            Phase::Asleep => {
                self.due.push_back(Due::Call(id));
                Phase::Due
            }
            Phase::Due => Phase::Due,
            Phase::Polled | Phase::WokenWhilePolled => Phase::WokenWhilePolled,
        };
    }

    fn cancel(&mut self, id: u64) -> Option<SubmittedFuture<T>> {
        self.wake(id);
        let call = self.calls.get_mut(&id)?;
        call.cancelled = true;
        call.work.take()
    }
}

struct CallWaker<T, E> {
    queue: Weak<Shared<T, E>>,
    id: u64,
}

impl<T, E> Wake for CallWaker<T, E> {
    fn wake(self: Arc<Self>) {
        if let Some(queue) = self.queue.upgrade() {
            let mut state = lock(&queue.state);
            state.wake(self.id);
            queue.announce(&mut state);
        }
    }
}

fn panicked() -> Error {
    Error::new(ErrorKind::Protocol, "the call panicked", "this is a bug in aztoken: report it")
}
