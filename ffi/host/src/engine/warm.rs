//! `keep_warm`: scopes that are refreshed without a caller, while a credential lists them.

use std::collections::HashMap;
use std::sync::Arc;

use aztoken_core::Uptime;

use super::runtime::{Mutex, lock};
use super::weak_list::WeakList;
use super::{Ask, Engine, Key, TimerId};
use crate::sys::PerProcess;

#[derive(Default)]
pub(super) struct Warm {
    scopes: Mutex<HashMap<Arc<Key>, Scope>>,
    /// A forked child starts these with its engine, so that a hit has nothing to check.
    resumable: WeakList<KeepWarm>,
}

impl Warm {
    pub(super) fn inherit(&self, parent: &Self) {
        parent.resumable.living().iter().for_each(|it| self.resumable.push(it));
    }
}

struct Scope {
    ask: Arc<Ask>,
    holders: usize,
    timer: Option<TimerId>,
}

/// One credential's scopes, which are kept warm from `start` until this is dropped.
pub(crate) struct KeepWarm {
    asks: Vec<Arc<Ask>>,
    hold: PerProcess<Hold>,
}

impl KeepWarm {
    /// `None` if there are no scopes.
    pub(crate) fn new(asks: Vec<Arc<Ask>>) -> Option<Arc<Self>> {
        (!asks.is_empty()).then(|| Arc::new(Self { asks, hold: PerProcess::new() }))
    }

    /// Does nothing if this process has started it already.
    pub(crate) fn start(&self, engine: &Arc<Engine>) {
        self.hold.get_or_init(|| Hold::new(engine, &self.asks));
    }

    /// Has each forked child start it again, as soon as that child uses the client.
    pub(crate) fn resume_after_fork(self: &Arc<Self>, engine: &Engine) {
        engine.warm.resumable.push(self);
    }
}

/// Counts as a holder of these scopes in one process's engine, until it is dropped.
struct Hold {
    engine: Arc<Engine>,
    keys: Vec<Arc<Key>>,
}

impl Hold {
    fn new(engine: &Arc<Engine>, asks: &[Arc<Ask>]) -> Self {
        for ask in asks {
            let unheld = || Scope { ask: ask.clone(), holders: 0, timer: None };
            lock(&engine.warm.scopes).entry(ask.key.clone()).or_insert_with(unheld).holders += 1;
            engine.rearm(&ask.key);
        }
        Self { engine: engine.clone(), keys: asks.iter().map(|ask| ask.key.clone()).collect() }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut scopes = lock(&self.engine.warm.scopes);
        for key in &self.keys {
            let Some(scope) = scopes.get_mut(key) else { continue };
            scope.holders -= 1;
            if scope.holders == 0
                && let Some(Scope { timer: Some(timer), .. }) = scopes.remove(key)
            {
                self.engine.timers.cancel(timer);
            }
        }
    }
}

impl Engine {
    pub(super) fn resume_warming(self: &Arc<Self>) {
        self.warm.resumable.living().iter().for_each(|it| it.start(self));
    }

    /// If `key` is kept warm, sets its timer by its entry as that is now.
    pub(super) fn rearm(self: &Arc<Self>, key: &Arc<Key>) {
        let mut scopes = lock(&self.warm.scopes);
        let Some(scope) = scopes.get_mut(key) else { return };
        if let Some(timer) = scope.timer.take() {
            self.timers.cancel(timer);
        }
        let epoch = self.timers.epoch();
        let wake_at = self.table.read(key.borrowed(), |entry| entry.schedule.wake_at());
        let (engine, key) = (self.clone(), key.clone());
        scope.timer = wake_at
            .unwrap_or(Some(Uptime::ZERO))
            .and_then(|at| self.timers.set(epoch, at, move || engine.warm_up(&key)));
    }

    fn warm_up(self: &Arc<Self>, key: &Arc<Key>) {
        let ask = lock(&self.warm.scopes).get(key).map(|scope| scope.ask.clone());
        if let Some(ask) = ask {
            self.begin(&ask);
            self.rearm(key);
        }
    }
}
