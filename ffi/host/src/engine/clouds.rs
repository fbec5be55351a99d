//! The custom clouds that a client has read, each loaded once and shared by its credentials.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use aztoken_core::{Fingerprint, Uptime};

use super::Engine;
use crate::{Result, lock};

const MAX_CLOUDS: usize = 256;
const REPLAY_FAILURE_MILLIS: u32 = 2000;

/// The packed cloud or the failure, and when it came. It is empty while it is loaded.
type Slot = Arc<OnceLock<(Result<Arc<str>>, Uptime)>>;

#[derive(Default)]
pub(super) struct Clouds(Mutex<HashMap<Fingerprint, Slot>>);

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
        self.cloud_slot(key).get_or_init(|| (load(), self.uptime())).0.clone()
    }

    fn cloud_slot(&self, key: Fingerprint) -> Slot {
        let now = self.uptime();
        let mut slots = lock(&self.clouds.0);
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
