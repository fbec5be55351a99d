//! A driver with the host's locking, on shuttle's threads: one lock around the engine, the published
//! tokens changed before that is released, and every other action done after.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use aztoken_core::{Now, Uptime};
use aztoken_engine::{
    Action, Credential, Driver, Engine, IssuedToken, Link, Options, Outcome, TokenRequest, Work,
    run_fetch,
};
use aztoken_settings::system::System;
use aztoken_sim::{FakeSystem, Published};
use shuttle::future::block_on;
use shuttle::sync::atomic::AtomicU64;
use shuttle::sync::{Condvar, Mutex};
use shuttle::thread;

use crate::server::Server;

/// Only a scenario moves its clock, so a lost wake-up is a deadlock and never a timeout.
pub(crate) struct ThreadedDriver {
    pub server: Server,
    system: FakeSystem,
    engine: Mutex<Engine>,
    /// With a lock of its own, so that a reader can come between any two actions.
    published: Mutex<Published>,
    uptime_seconds: AtomicU64,
    /// The latest uptime that the engine has been given, in milliseconds.
    latest: AtomicU64,
    /// The fetches and the work that have not ended.
    jobs: Mutex<usize>,
    job_ended: Condvar,
}

impl ThreadedDriver {
    pub(crate) fn new(max_entries: usize) -> Arc<Self> {
        let engine = Mutex::new(Engine::new(Options { max_entries, has_transport: true }, [0; 32]));
        let (server, system, published, uptime_seconds, latest, jobs, job_ended) =
            Default::default();
        Arc::new(Self {
            server,
            system,
            engine,
            published,
            uptime_seconds,
            latest,
            jobs,
            job_ended,
        })
    }

    pub(crate) fn link(self: &Arc<Self>) -> Link {
        Link::new(self.clone())
    }

    pub(crate) fn set_uptime(&self, seconds: u64) {
        self.uptime_seconds.store(seconds, SeqCst);
    }

    /// The published token, without the engine's lock. After a step back of the uptime there is none.
    pub(crate) fn hit(
        &self,
        credential: &Credential,
        request: &TokenRequest,
    ) -> Option<Arc<IssuedToken>> {
        let (latest, now) = (Uptime::from_millis(self.latest.load(SeqCst)), self.uptime());
        let token = self.published.lock().unwrap().serve(credential, request, now);
        token.filter(|_| !now.went_back_from(latest))
    }

    pub(crate) fn withdrawals(&self) -> u32 {
        self.published.lock().unwrap().withdrawals
    }

    /// Fires the timers that are due, and waits until every fetch has ended.
    pub(crate) fn settle(self: &Arc<Self>) {
        self.link().with(|_| ());
        drop(self.job_ended.wait_while(self.jobs.lock().unwrap(), |jobs| *jobs > 0));
    }

    fn uptime(&self) -> Uptime {
        Uptime::from_millis(self.uptime_seconds.load(SeqCst) * 1000)
    }

    fn run_job(self: Arc<Self>, action: Action) {
        match action {
            Action::Fetch(fetch) => block_on(run_fetch(self.link(), fetch)),
            Action::Perform(wait, Work::Send(exchange)) => {
                let reply = Outcome::Reply(self.server.answer(&exchange));
                self.link().with(|engine| engine.handle_outcome(wait, Ok(reply)));
            }
            _ => unreachable!("these credentials only send requests"),
        }
        *self.jobs.lock().unwrap() -= 1;
        self.job_ended.notify_all();
    }
}

impl Driver for ThreadedDriver {
    fn system(&self) -> &dyn System {
        &self.system
    }

    fn enter(self: Arc<Self>, visit: &mut dyn FnMut(&mut Engine)) {
        let mut engine = self.engine.lock().unwrap();
        let now = self.uptime();
        engine.handle_time(Now::new(now, None), Uptime::ZERO);
        visit(&mut engine);
        let mut rest = Vec::new();
        while let Some(action) = engine.poll_action() {
            if matches!(action, Action::Fetch(_) | Action::Perform(..)) {
                *self.jobs.lock().unwrap() += 1;
            }
            rest.extend(self.published.lock().unwrap().apply(action));
        }
        self.latest.store(now.as_millis(), SeqCst);
        let is_timer_due = engine.poll_timeout().is_some_and(|at| now.has_reached(at));
        drop(engine);
        if is_timer_due {
            let link = self.link();
            thread::spawn(move || link.with(|_| ()));
        }
        for action in rest {
            let driver = self.clone();
            match action {
                Action::Wake(waker) => waker.wake(),
                job => drop(thread::spawn(move || driver.run_job(job))),
            }
        }
    }
}
