//! A person's sign-in, which the fetches of one credential use in turn.
//!
//! With `cache_dir` the file is the truth, so that a sign-out in any process is final. Memory holds
//! a refresh token only where no file does.

use std::collections::HashMap;
use std::sync::Arc;

use aztoken_core::{Fingerprint, source};

use super::Ask;
use super::runtime::{ArcSwap, Mutex, lock};
use crate::Result;
use crate::owner::{self, Generation, Owner};
use crate::plan::Plan;
use crate::principal::{Account, Principal};
use crate::secret::Secret;
use crate::store::{Grant, Lock, LockFile, NotSaved, SignOuts, SignedIn, Stored};

/// By identity. The cache's bound never evicts one. A change replaces the whole map, so that a
/// forked child can read it.
#[derive(Default)]
pub(super) struct SignIns(ArcSwap<HashMap<Fingerprint, Arc<Shared>>>);

/// What the fetches between two sign-outs share. A fetch that outlasts a sign-out keeps the old
/// one, where nothing that it leaves is ever found.
struct Shared {
    owner: Arc<Owner>,
    generation: Generation,
    /// One fetch at a time, so that a person is prompted once.
    is_in_use: Mutex<bool>,
    /// Only the fetch that has the turn changes it. It has no lock, so a forked child can read it.
    unsaved: ArcSwap<Option<Unsaved>>,
}

impl Shared {
    fn new(owner: &Arc<Owner>, generation: Generation) -> Arc<Self> {
        let (is_in_use, unsaved) = Default::default();
        Arc::new(Self { owner: owner.clone(), generation, is_in_use, unsaved })
    }
}

/// A sign-in that no file holds: there is no `cache_dir`, or it could not be written.
struct Unsaved {
    signed_in: SignedIn,
    lock_file: Option<Arc<LockFile>>,
    /// Those from before its last fetch.
    sign_outs: SignOuts,
}

impl Unsaved {
    /// A sign-out removes the lock's file, or is counted in the sign-in file, or both.
    fn has_ended(&self, sign_outs: &SignOuts) -> bool {
        self.lock_file.as_deref().is_some_and(LockFile::was_cleared)
            || sign_outs.has_new(&self.signed_in.account.id, &self.sign_outs)
    }
}

impl SignIns {
    pub(super) fn join(&self, owner: &Arc<Owner>, generation: Generation) -> SignInUse {
        let shared = loop {
            let all = self.0.load_full();
            if let Some(shared) = all.get(&owner.key).filter(|it| it.generation >= generation) {
                break shared.clone();
            }
            let mut changed = HashMap::clone(&all);
            changed.insert(owner.key, Shared::new(owner, generation));
            self.0.compare_and_swap(&all, Arc::new(changed));
        };
        SignInUse {
            shared,
            has_turn: false,
            basis: Basis::Prompt,
            sign_outs: SignOuts::default(),
            new_refresh_token: None,
            client_info: None,
        }
    }

    pub(super) fn forget(&self, identity: &Fingerprint) {
        if self.0.load().contains_key(identity) {
            self.0.rcu(|all| {
                let mut all = HashMap::clone(all);
                all.remove(identity);
                all
            });
        }
    }

    /// Takes the parent process's sign-ins, with every turn free.
    pub(super) fn inherit(&self, parent: &Self) {
        let mut all = HashMap::new();
        for (identity, theirs) in parent.0.load_full().iter() {
            let ours = Shared::new(&theirs.owner, theirs.generation);
            ours.unsaved.store(theirs.unsaved.load_full());
            all.insert(*identity, ours);
        }
        self.0.store(Arc::new(all));
    }

    /// Lets go of the refresh tokens in a forked child's copy of its parent's sign-ins.
    pub(super) fn release_inherited(&self) {
        self.0.load().values().for_each(|shared| shared.unsaved.store(Arc::default()));
    }
}

/// One fetch's use of the sign-in. Dropping it passes the turn on.
pub(super) struct SignInUse {
    shared: Arc<Shared>,
    has_turn: bool,
    basis: Basis,
    /// Those from before the fetch.
    sign_outs: SignOuts,
    new_refresh_token: Option<Secret>,
    client_info: Option<String>,
}

/// What a fetch gets its token with.
enum Basis {
    Prompt,
    Stored(SignedIn),
    Unsaved(SignedIn),
    Unmigrated(Secret),
}

impl Basis {
    fn account(&self) -> Option<&Account> {
        match self {
            Self::Stored(it) | Self::Unsaved(it) => Some(&it.account),
            Self::Prompt | Self::Unmigrated(_) => None,
        }
    }

    fn refresh_token(&self) -> Option<&str> {
        match self {
            Self::Stored(it) | Self::Unsaved(it) => it.refresh_token.as_deref(),
            Self::Unmigrated(token) => Some(token),
            Self::Prompt => None,
        }
    }
}

impl SignInUse {
    /// The account whose stored entries the credential may use.
    pub(super) fn stored_account(&self, plan: &Plan) -> Option<Account> {
        let bound = self.shared.owner.account();
        let Stored::SignedIn(found) = plan.sign_in_file()?.find(bound.as_ref()) else {
            return None;
        };
        Some(found.account).filter(|found| bound.is_none_or(|bound| bound == *found))
    }

    pub(super) fn take_turn(&mut self) -> bool {
        if !self.has_turn {
            self.has_turn = !std::mem::replace(&mut *lock(&self.shared.is_in_use), true);
        }
        self.has_turn
    }

    /// Finds the refresh token to begin with. Without one, the flow prompts.
    pub(super) fn load(&mut self, plan: &Plan) -> Result<()> {
        self.sign_outs = plan.sign_in_file().map(|file| file.sign_outs()).unwrap_or_default();
        if let Some(unsaved) = &*self.shared.unsaved.load_full() {
            if !unsaved.has_ended(&self.sign_outs) {
                self.basis = Basis::Unsaved(unsaved.signed_in.clone());
                return Ok(());
            }
            self.shared.unsaved.store(Arc::default());
        }
        let Some(file) = plan.sign_in_file() else { return Ok(()) };
        let bound = self.shared.owner.account();
        self.basis = match (file.find(bound.as_ref()), bound) {
            (Stored::SignedIn(theirs), Some(ours)) if theirs.account != ours => {
                return Err(owner::someone_else(&ours.name, &theirs.account.name));
            }
            (Stored::SignedIn(found), _) => Basis::Stored(found),
            (Stored::Unmigrated(token), _) => Basis::Unmigrated(token),
            // The person has signed out on purpose, so a running broker does not ask them to undo it.
            (Stored::Nothing, Some(_)) => return Err(owner::signed_out()),
            (Stored::Nothing | Stored::Unreadable, _) => Basis::Prompt,
        };
        Ok(())
    }

    pub(super) fn lend(&self, may_prompt: bool) -> source::SignIn<'_> {
        let mut sign_in = source::SignIn::default();
        (sign_in.refresh_token, sign_in.may_prompt) = (self.basis.refresh_token(), may_prompt);
        sign_in
    }

    /// Whoever answers the prompt begins a new sign-in.
    pub(super) fn handle_prompt(&mut self) {
        self.basis = Basis::Prompt;
    }

    pub(super) fn handle_reply(
        &mut self,
        refresh_token: Option<Secret>,
        client_info: Option<String>,
    ) {
        (self.new_refresh_token, self.client_info) = (refresh_token, client_info);
    }

    /// The account that gave a token of `principal`.
    pub(super) fn answering_account(&self, principal: Option<&Principal>) -> Account {
        let told =
            self.client_info.as_ref().and_then(|it| Account::from_client_info(it, principal));
        told.or_else(|| self.basis.account().cloned())
            .unwrap_or_else(|| Account::from_token(principal))
    }

    /// Keeps the sign-in for the next fetch, and returns whether a file holds it. It is an error if
    /// the person has signed out meanwhile.
    pub(super) fn save(
        &mut self,
        ask: &Ask,
        file_lock: Option<&Lock>,
        account: &Account,
        principal: Option<&Principal>,
    ) -> Result<bool> {
        let refresh_token =
            self.new_refresh_token.take().or(self.basis.refresh_token().map(Into::into));
        let signed_in = SignedIn { account: account.clone(), refresh_token };
        let grant = match &self.basis {
            Basis::Prompt => Grant::Prompt {
                other_tenant: ask.key.tenant.as_deref(),
                sign_outs: &self.sign_outs,
            },
            Basis::Stored(it) => Grant::Refresh(it.refresh_token.as_deref()),
            Basis::Unmigrated(_) => Grant::Migration,
            // It stays in memory: no file could show that it has been signed out meanwhile.
            Basis::Unsaved(_) => {
                let lock_file =
                    Option::as_ref(&self.shared.unsaved.load()).and_then(|it| it.lock_file.clone());
                let unsaved = Unsaved { signed_in, lock_file, sign_outs: self.sign_outs.clone() };
                self.shared.unsaved.store(Arc::new(Some(unsaved)));
                return Ok(false);
            }
        };
        let tenant = principal.and_then(|it| it.tenant_id.as_deref());
        let saved = match ask.plan.sign_in_file().zip(file_lock) {
            Some((file, file_lock)) => file.save(file_lock, &signed_in, grant, tenant),
            None => Err(NotSaved::Unwritable),
        };
        let unsaved = match (&saved, grant) {
            (Err(NotSaved::SignedOut), _) => return Err(owner::signed_out()),
            (Err(NotSaved::Unwritable), Grant::Prompt { sign_outs, .. }) => {
                let (lock_file, sign_outs) = (file_lock.and_then(Lock::file), sign_outs.clone());
                Some(Unsaved { signed_in, lock_file, sign_outs })
            }
            // After a failed write, a file still has the last refresh token.
            _ => None,
        };
        self.shared.unsaved.store(Arc::new(unsaved));
        Ok(saved.is_ok())
    }
}

impl Drop for SignInUse {
    fn drop(&mut self) {
        if self.has_turn {
            *lock(&self.shared.is_in_use) = false;
        }
    }
}
