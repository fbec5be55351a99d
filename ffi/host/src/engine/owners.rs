//! Finds the [`Owner`] that credentials with equal settings share.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use aztoken_core::Fingerprint;

use super::runtime::{Mutex, lock};
use super::weak_list::WeakList;
use crate::owner::Owner;

/// An owner lives while a credential, an entry or a sign-in refers to it.
#[derive(Default)]
pub(crate) struct Owners {
    by_settings: Mutex<HashMap<Fingerprint, Weak<Owner>>>,
    /// The same owners, for a forked child.
    listed: WeakList<Owner>,
}

impl Owners {
    /// The owner of these settings, or a new one if there is none that `fits`.
    pub(crate) fn join(&self, settings: Fingerprint, fits: impl Fn(&Owner) -> bool) -> Arc<Owner> {
        let mut owners = lock(&self.by_settings);
        match owners.get(&settings).and_then(Weak::upgrade) {
            Some(owner) if fits(&owner) => return owner,
            Some(replaced) => self.listed.remove(&replaced),
            None => {}
        }
        // Only when the map would have to grow, so the cost for each owner is constant.
        if owners.len() == owners.capacity() {
            owners.retain(|_, owner| owner.strong_count() > 0);
            let living = owners.len();
            owners.reserve(living);
        }
        let owner = Owner::new(Some(settings));
        owners.insert(settings, Arc::downgrade(&owner));
        self.listed.push(&owner);
        owner
    }

    pub(super) fn inherit(&self, parent: &Self) {
        let mut owners = lock(&self.by_settings);
        for owner in parent.listed.living() {
            owners.extend(owner.settings.map(|settings| (settings, Arc::downgrade(&owner))));
            self.listed.push(&owner);
        }
    }
}
