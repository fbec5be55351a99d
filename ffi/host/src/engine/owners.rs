//! Finds the [`Owner`] that credentials with equal settings share.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use aztoken_core::Fingerprint;

use super::runtime::{Mutex, lock};
use crate::owner::Owner;

/// By the fingerprint of the settings. An owner lives while a credential, an entry or a sign-in
/// refers to it.
#[derive(Default)]
pub(crate) struct Owners(Mutex<HashMap<Fingerprint, Weak<Owner>>>);

impl Owners {
    /// The owner of these settings, or a new one if there is none that `fits`.
    pub(crate) fn join(&self, settings: Fingerprint, fits: impl Fn(&Owner) -> bool) -> Arc<Owner> {
        let mut owners = lock(&self.0);
        if let Some(owner) = owners.get(&settings).and_then(Weak::upgrade).filter(|it| fits(it)) {
            return owner;
        }
        // Only when the map would have to grow, so the cost for each owner is constant.
        if owners.len() == owners.capacity() {
            owners.retain(|_, owner| owner.strong_count() > 0);
            let living = owners.len();
            owners.reserve(living);
        }
        let owner = Owner::new();
        owners.insert(settings, Arc::downgrade(&owner));
        owner
    }
}
