//! `keep_warm`: the scopes that are refreshed without a caller, and when each is due.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use aztoken_core::Uptime;
use indexmap::IndexMap;

use crate::call::Call;
use crate::key::Key;

#[derive(Default)]
pub(crate) struct Warm {
    scopes: IndexMap<Arc<Key>, Scope>,
    /// The number keeps equal times apart.
    timers: BTreeMap<(Uptime, u64), Arc<Key>>,
    last_timer: u64,
}

struct Scope {
    call: Arc<Call>,
    holders: usize,
    /// Those of the holders that a forked child has too.
    inherited_holders: usize,
    timer: Option<(Uptime, u64)>,
}

impl Warm {
    pub(crate) fn hold(&mut self, call: &Arc<Call>, is_inherited: bool) {
        let unheld = || Scope { call: call.clone(), holders: 0, inherited_holders: 0, timer: None };
        let scope = self.scopes.entry(call.key.clone()).or_insert_with(unheld);
        scope.holders += 1;
        scope.inherited_holders += usize::from(is_inherited);
    }

    /// The last holder gets the call, to drop outside the engine: it may own a callback.
    #[must_use]
    pub(crate) fn release(&mut self, key: &Key, is_inherited: bool) -> Option<Arc<Call>> {
        let scope = self.scopes.get_mut(key)?;
        scope.holders -= 1;
        scope.inherited_holders -= usize::from(is_inherited);
        if scope.holders > 0 {
            return None;
        }
        self.set_timer(key, None);
        self.scopes.swap_remove(key).map(|scope| scope.call)
    }

    /// Does nothing unless `key` is kept warm.
    pub(crate) fn set_timer(&mut self, key: &Key, at: Option<Uptime>) {
        let Some(scope) = self.scopes.get_mut(key) else { return };
        self.last_timer += 1;
        if let Some(old) = mem::replace(&mut scope.timer, at.zip(Some(self.last_timer))) {
            self.timers.remove(&old);
        }
        self.timers.extend(scope.timer.map(|timer| (timer, scope.call.key.clone())));
    }

    pub(crate) fn next_deadline(&self) -> Option<Uptime> {
        self.timers.keys().next().map(|(at, _)| *at)
    }

    pub(crate) fn due(&self, now: Uptime) -> Vec<Arc<Call>> {
        let due = self.timers.range(..=(now, u64::MAX));
        due.filter_map(|(_, key)| Some(self.scopes.get(key)?.call.clone())).collect()
    }

    pub(crate) fn all(&self) -> Vec<Arc<Call>> {
        self.scopes.values().map(|scope| scope.call.clone()).collect()
    }

    /// Keeps only what a forked child has a holder for. The other calls are leaked, since their
    /// callbacks belong to the parent.
    pub(crate) fn handle_fork(&mut self) {
        self.timers.clear();
        self.scopes.retain(|_, scope| {
            (scope.holders, scope.timer) = (scope.inherited_holders, None);
            if scope.holders == 0 {
                mem::forget(scope.call.clone());
            }
            scope.holders > 0
        });
    }
}
