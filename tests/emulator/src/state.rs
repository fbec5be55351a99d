//! What the server's threads and the test share.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::directory::Directory;
use crate::federation::Federation;
use crate::{Fault, Request, Rule};

pub(crate) struct State {
    pub(crate) access: crate::access::Access,
    pub(crate) directory: Directory,
    pub(crate) federation: Federation,
    pub(crate) arc: crate::identity_hosts::ArcAgent,
    pub(crate) sign_ins: crate::sign_in::SignIns,
    pub(crate) token_life: u32,
    pub(crate) refresh_in: Option<u32>,
    pub(crate) clock_offset: i32,
    pub(crate) rules: Vec<Rule>,
    pub(crate) requests: Vec<Request>,
    pub(crate) connections: usize,
    pub(crate) peak_in_flight: usize,
    in_flight: usize,
    releases: u64,
    stopping: bool,
}

pub(crate) struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

impl Shared {
    pub(crate) fn new(token_life: u32) -> Self {
        let state = State {
            access: Default::default(),
            directory: Directory::with_defaults(),
            federation: Federation::default(),
            arc: Default::default(),
            sign_ins: Default::default(),
            token_life,
            refresh_in: None,
            clock_offset: 0,
            rules: Vec::new(),
            requests: Vec::new(),
            connections: 0,
            peak_in_flight: 0,
            in_flight: 0,
            releases: 0,
            stopping: false,
        };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The emulator's clock, in Unix seconds.
    pub(crate) fn now(&self) -> i64 {
        time::OffsetDateTime::now_utc().unix_timestamp() + i64::from(self.lock().clock_offset)
    }

    /// Records a request and picks its fault in one step, so that a test that has seen the request can safely
    /// release it or change the script.
    pub(crate) fn admit(&self, request: &Request) -> InFlight<'_> {
        let mut state = self.lock();
        state.requests.push(request.clone());
        state.in_flight += 1;
        state.peak_in_flight = state.peak_in_flight.max(state.in_flight);
        let fault = state.rules.iter_mut().find_map(|rule| rule.take(request));
        state.rules.retain(|rule| rule.times != Some(0));
        self.changed.notify_all();
        InFlight { shared: self, fault, releases: state.releases }
    }

    pub(crate) fn release(&self) {
        self.lock().releases += 1;
        self.changed.notify_all();
    }

    pub(crate) fn stop(&self) {
        self.lock().stopping = true;
        self.changed.notify_all();
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.lock().stopping
    }

    /// Waits until `done` holds, time is up or the emulator stops, and says whether `done` holds.
    pub(crate) fn wait_until(&self, limit: Duration, done: impl Fn(&State) -> bool) -> bool {
        let waited = self
            .changed
            .wait_timeout_while(self.lock(), limit, |state| !state.stopping && !done(state));
        done(&waited.unwrap_or_else(PoisonError::into_inner).0)
    }
}

/// A request that has arrived and has no answer yet.
pub(crate) struct InFlight<'a> {
    shared: &'a Shared,
    pub(crate) fault: Option<Fault>,
    releases: u64,
}

impl InFlight<'_> {
    /// Waits for as long as the request's fault demands.
    pub(crate) fn hold(&self) {
        match self.fault {
            Some(Fault::Delay { millis }) => {
                self.shared.wait_until(Duration::from_millis(millis), |_| false)
            }
            Some(Fault::Hang) => {
                self.shared.wait_until(Duration::MAX, |state| state.releases > self.releases)
            }
            _ => return,
        };
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.shared.lock().in_flight -= 1;
    }
}
