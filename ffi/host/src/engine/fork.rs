//! What a forked child takes from its parent's engine.
//!
//! A thread that did not survive the fork may hold any of that engine's locks, and may have left
//! what the lock guards half changed. So only what can be read without a lock is taken.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::Engine;
use crate::ClientBuilder;
use crate::sys::PerProcess;

impl Engine {
    /// Gives this process its engine, at its first use of a client.
    #[cold]
    pub(crate) fn install<'a>(
        place: &'a PerProcess<Arc<Self>>,
        options: &ClientBuilder,
    ) -> &'a Arc<Self> {
        let Some(parent) = place.inherited() else {
            return place.get_or_init(|| Self::new(options));
        };
        // Threads may race to here. Only one's engine is kept, so filling it must start nothing.
        let engine = place.get_or_init(|| {
            let engine = Self::new(options);
            engine.inherit(parent);
            engine
        });
        // The parent's engine is never dropped, and would keep its secrets from being wiped.
        parent.table.release_inherited();
        parent.sign_ins.release_inherited();
        engine.resume_warming();
        engine
    }

    fn inherit(&self, parent: &Self) {
        // So that the child too notices if the uptime goes back.
        self.latest.store(parent.latest.load(Ordering::Acquire), Ordering::Release);
        self.timers.inherit_epoch(&parent.timers);
        self.table.write().inherit(&parent.table);
        self.owners.inherit(&parent.owners);
        self.sign_ins.inherit(&parent.sign_ins);
        self.clouds.inherit(&parent.clouds);
        self.warm.inherit(&parent.warm);
    }
}
