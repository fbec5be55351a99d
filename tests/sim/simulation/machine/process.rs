//! One simulated process: an engine, and the driver around it.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard};

use aztoken_core::Uptime;
use aztoken_engine::{
    Action, CallbackHandler, Credential, Driver, Engine, IssuedToken, Link, Options, TokenRequest,
};
use aztoken_settings::Settings;
use aztoken_settings::system::System;
use aztoken_sim::{FakeSystem, Published, identity_of};

use super::disk::Disk;
use crate::clock::Clock;

pub(crate) struct Process {
    /// No other process of the run has it.
    pub id: usize,
    pub system: FakeSystem,
    clock: Arc<Clock>,
    state: Mutex<State>,
}

struct State {
    engine: Engine,
    published: Published,
    /// The latest uptime that a hit or the engine has seen.
    latest: Uptime,
    /// Fetches and work that the scheduler has yet to begin.
    outbox: Vec<Action>,
    timer: Option<Uptime>,
}

impl Process {
    pub(super) fn new(
        id: usize,
        system: FakeSystem,
        clock: Arc<Clock>,
        max_entries: usize,
        seed: [u8; 32],
    ) -> Arc<Self> {
        let engine = Engine::new(Options { max_entries, has_transport: true }, seed);
        let (published, latest, outbox, timer) = Default::default();
        let state = State { engine, published, latest, outbox, timer }.into();
        Arc::new(Self { id, system, clock, state })
    }

    pub(crate) fn link(self: &Arc<Self>) -> Link {
        Link::new(self.clone())
    }

    /// Resolves `values` against the disk as it is now, with no time passing.
    pub(crate) fn credential(
        self: &Arc<Self>,
        values: &[(&str, String)],
        handler: CallbackHandler,
        disk: &Disk,
    ) -> Arc<Credential> {
        let mut settings = Settings::default();
        settings.callbacks = handler.present();
        for (name, text) in values.iter().chain([&("allowed_hosts", "localhost".into())]) {
            settings.set_text(name, text).expect("a valid setting");
        }
        let identity = identity_of(&settings, &self.system, |path| disk.read(path));
        Credential::new(&self.link(), identity, handler).expect("a credential")
    }

    /// The published token, without a visit to the engine unless the uptime went back.
    pub(crate) fn hit(
        self: &Arc<Self>,
        credential: &Credential,
        request: &TokenRequest,
    ) -> Option<Arc<IssuedToken>> {
        let now = self.clock.read().uptime();
        if now.went_back_from(self.state().latest) {
            self.link().with(|_| ());
        }
        let mut state = self.state();
        state.latest = now;
        state.published.serve(credential, request, now)
    }

    pub(crate) fn published_tokens(&self) -> usize {
        self.state().published.tokens.len()
    }

    pub(crate) fn withdrawals(&self) -> u32 {
        self.state().published.withdrawals
    }

    /// When the engine wants its next visit.
    pub(crate) fn timer(&self) -> Option<Uptime> {
        self.state().timer
    }

    /// How many fetches and pieces of work the scheduler has yet to begin.
    pub(crate) fn outbox_len(&self) -> usize {
        self.state().outbox.len()
    }

    pub(super) fn take_outbox(&self) -> Vec<Action> {
        mem::take(&mut self.state().outbox)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.try_lock().expect("no visit to the engine begins inside another")
    }
}

impl Driver for Process {
    fn system(&self) -> &dyn System {
        &self.system
    }

    fn enter(self: Arc<Self>, visit: &mut dyn FnMut(&mut Engine)) {
        let (state, now) = (&mut *self.state(), self.clock.read());
        state.engine.handle_time(now, state.latest);
        visit(&mut state.engine);
        while let Some(action) = state.engine.poll_action() {
            match state.published.apply(action) {
                Some(Action::Wake(waker)) => waker.wake(),
                other => state.outbox.extend(other),
            }
        }
        (state.latest, state.timer) = (now.uptime(), state.engine.poll_timeout());
    }
}
