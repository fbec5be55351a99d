//! The calls that are under way, and the passing of time, in which they and the process run.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

use aztoken_engine::{BoxFuture, Credential, IssuedToken, TokenRequest};
use aztoken_settings::Result;
use fastrand::Rng;

use super::oracle::Call;
use super::world::World;
use crate::clock::Millis;
use crate::dice::Dice;
use crate::machine::{Machine, Process};

/// More steps than this without time moving are a busy loop.
const MOST_STEPS: usize = 100_000;

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

struct Caller {
    call: Call,
    future: BoxFuture<Result<Arc<IssuedToken>>>,
    woken: Arc<Woken>,
    /// Its future has not been polled yet.
    is_away: bool,
    /// The process's count, if the call could not be answered at its first poll.
    withdrawals_before_wait: Option<u32>,
}

pub(crate) struct Callers {
    world: Rc<World>,
    pub machine: Machine<World>,
    process: Arc<Process>,
    rng: Rng,
    waiting: Vec<Caller>,
    /// Every token that was served, with its key.
    pub served: Vec<(usize, Arc<IssuedToken>)>,
}

impl Callers {
    pub(crate) fn new(
        world: Rc<World>,
        machine: Machine<World>,
        process: Arc<Process>,
        rng: Rng,
    ) -> Self {
        Self { world, machine, process, rng, waiting: Vec::new(), served: Vec::new() }
    }

    /// Asks the engine only if nothing that it has published will do, as a real driver does.
    pub(crate) fn begin(
        &mut self,
        call: Call,
        credential: &Arc<Credential>,
        request: &TokenRequest,
    ) {
        if let Some(token) = self.process.hit(credential, request) {
            self.world.oracle().journal.record("hit", call.key);
            self.world.oracle().answered_at_once(&call, &Poll::Ready(Ok(token.clone())));
            return self.serve(&call, token);
        }
        let (actions, withdrawals) = (self.process.outbox_len(), self.process.withdrawals());
        let mut caller = Caller::new(call, credential, request);
        let poll = self.poll(&mut caller);
        self.world.oracle().answered_at_once(&call, &poll);
        if matches!(poll, Poll::Ready(Ok(_))) && self.process.outbox_len() == actions {
            self.world.oracle().only_served(&call, request.scopes.len());
        }
        caller.withdrawals_before_wait = poll.is_pending().then_some(withdrawals);
        self.conclude(caller, poll);
    }

    /// Leaves the future unpolled until [`come_back`](Self::come_back).
    pub(crate) fn leave_lying(
        &mut self,
        call: Call,
        credential: &Arc<Credential>,
        request: &TokenRequest,
    ) {
        self.world.oracle().touched(call.key);
        self.waiting.push(Caller { is_away: true, ..Caller::new(call, credential, request) });
    }

    pub(crate) fn come_back(&mut self) {
        for caller in self.waiting.iter_mut().filter(|caller| caller.is_away) {
            self.world.oracle().journal.record("late poll", caller.call.key);
            (caller.is_away, caller.call.first_polled) = (false, self.world.clock.now());
            caller.woken.0.store(true, Relaxed);
        }
        self.run_until_blocked();
    }

    pub(crate) fn abandon_one(&mut self) {
        if !self.waiting.is_empty() {
            let caller = self.waiting.swap_remove(self.rng.below(self.waiting.len()));
            self.world.oracle().journal.record("abandoned call", caller.call.key);
        }
    }

    /// Runs one task or one caller that was woken, and returns whether there was one.
    pub(crate) fn step(&mut self) -> bool {
        let Some(at) = self.waiting.iter().position(|it| it.woken.0.load(Relaxed)) else {
            return self.step_process();
        };
        if !(self.rng.bool() && self.step_process()) {
            let mut caller = self.waiting.swap_remove(at);
            let poll = self.poll(&mut caller);
            self.conclude(caller, poll);
        }
        true
    }

    pub(crate) fn run_until_blocked(&mut self) {
        assert!((0..MOST_STEPS).any(|_| !self.step()), "the tasks never come to rest");
        let mut oracle = self.world.oracle();
        oracle.at_rest();
        for caller in self.waiting.iter().filter(|caller| !caller.is_away) {
            oracle.still_waiting(&caller.call);
        }
    }

    /// Whatever is due at the very end has not run yet, so the next action races with it.
    pub(crate) fn pass(&mut self, mut length: Millis) {
        while length > 0 {
            self.run_until_blocked();
            length -= self.machine.advance(length);
        }
    }

    pub(crate) fn suspend(&mut self, length: Millis) {
        self.run_until_blocked();
        self.world.clock.suspend(length);
        self.world.oracle().slept(length);
    }

    /// The oracle counts a reply from when it comes, so the engine takes it in before the next call.
    fn step_process(&mut self) -> bool {
        let has_run = self.machine.step();
        if self.world.has_replied.get() {
            self.machine.run_until_blocked();
            self.world.has_replied.set(false);
        }
        has_run
    }

    fn poll(&self, caller: &mut Caller) -> Poll<Result<Arc<IssuedToken>>> {
        caller.woken.0.store(false, Relaxed);
        self.world.oracle().touched(caller.call.key);
        let waker = Waker::from(caller.woken.clone());
        caller.future.as_mut().poll(&mut Context::from_waker(&waker))
    }

    fn conclude(&mut self, caller: Caller, poll: Poll<Result<Arc<IssuedToken>>>) {
        match poll {
            Poll::Pending => self.waiting.push(caller),
            Poll::Ready(Err(error)) => self.world.oracle().failed(&caller.call, error.kind()),
            Poll::Ready(Ok(token)) => {
                if let Some((before, _)) = caller.withdrawals_before_wait.zip(caller.call.claims) {
                    self.world.oracle().withdrew("claims", before, self.process.withdrawals());
                }
                self.serve(&caller.call, token);
            }
        }
    }

    fn serve(&mut self, call: &Call, token: Arc<IssuedToken>) {
        self.world.oracle().served(call, token.value());
        self.served.push((call.key, token));
    }
}

impl Caller {
    fn new(call: Call, credential: &Arc<Credential>, request: &TokenRequest) -> Self {
        let (future, woken) = (Box::pin(credential.token(request)), Arc::new(Woken(false.into())));
        Self { call, future, woken, is_away: false, withdrawals_before_wait: None }
    }
}
