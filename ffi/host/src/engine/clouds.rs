//! The custom clouds that a client has read, each loaded once and shared by its credentials.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use arc_swap::ArcSwap;
use aztoken_core::{Fingerprint, Uptime};

use super::Engine;
use crate::{Result, lock};

const MAX_CLOUDS: usize = 256;
const REPLAY_FAILURE_MILLIS: u32 = 2000;

/// The packed cloud or the failure, and when it came.
type Outcome = (Result<Arc<str>>, Uptime);
/// It is empty while the cloud is loaded.
type Slot = Arc<OnceLock<Outcome>>;

#[derive(Default)]
pub(super) struct Clouds {
    slots: Mutex<HashMap<Fingerprint, Slot>>,
    /// A copy of the filled slots, which a forked child can read without the lock.
    loaded: ArcSwap<Vec<(Fingerprint, Outcome)>>,
}

impl Clouds {
    pub(super) fn inherit(&self, parent: &Self) {
        let loaded = parent.loaded.load_full();
        let slots = loaded.iter().map(|(key, outcome)| (*key, Arc::new(outcome.clone().into())));
        lock(&self.slots).extend(slots);
        self.loaded.store(loaded);
    }

    fn copy_loaded(&self) {
        let slots = lock(&self.slots);
        let loaded = slots.iter().filter_map(|(key, slot)| Some((*key, slot.get()?.clone())));
        self.loaded.store(Arc::new(loaded.collect()));
    }
}

impl Engine {
    /// The outcome that is remembered, without waiting.
    pub(crate) fn known_cloud(&self, key: Fingerprint) -> Option<Result<Arc<str>>> {
        self.cloud_slot(key).get().map(|(outcome, _)| outcome.clone())
    }

    /// Of any number of callers with one key, one runs `load` and the others wait for it.
    pub(crate) fn cloud(
        &self,
        key: Fingerprint,
        load: impl FnOnce() -> Result<Arc<str>>,
    ) -> Result<Arc<str>> {
        let slot = self.cloud_slot(key);
        let is_new = slot.get().is_none();
        let (outcome, _) = slot.get_or_init(|| (load(), self.uptime()));
        if is_new {
            self.clouds.copy_loaded();
        }
        outcome.clone()
    }

    fn cloud_slot(&self, key: Fingerprint) -> Slot {
        let now = self.uptime();
        let mut slots = lock(&self.clouds.slots);
        if slots.len() >= MAX_CLOUDS && !slots.contains_key(&key) {
            slots.retain(|_, slot| Arc::strong_count(slot) > 1);
        }
        let slot = slots.entry(key).or_default();
        if let Some((Err(_), at)) = slot.get()
            && at.millis_until(now) >= REPLAY_FAILURE_MILLIS
        {
            *slot = Slot::default();
        }
        slot.clone()
    }
}
