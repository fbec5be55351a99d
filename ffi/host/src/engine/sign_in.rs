//! A person's sign-in, which the fetches of one credential use in turn.
//!
//! With `cache_dir` the file is the truth, so that a sign-out in any process is final. Memory holds
//! a refresh token only where no file does.

use std::collections::HashMap;
use std::sync::Arc;

use aztoken_core::{Fingerprint, source};

use super::runtime::{Mutex, lock};
use crate::Result;
use crate::owner::{self, Generation, Owner};
use crate::plan::Plan;
use crate::principal::{Account, Principal};
use crate::secret::Secret;
use crate::store::{Lock, Origin, Saved, SignIn, Stored};

/// By identity. The cache's bound never evicts one.
#[derive(Default)]
pub(super) struct SignIns(Mutex<HashMap<Fingerprint, Arc<Shared>>>);

/// What the fetches between two sign-outs share. A fetch that outlasts a sign-out keeps the old
/// one, where nothing that it leaves is ever found.
struct Shared {
    owner: Arc<Owner>,
    generation: Generation,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// One fetch at a time, so that a person is prompted once.
    is_in_use: bool,
    unsaved: Option<SignIn>,
}

impl SignIns {
    pub(super) fn join(&self, owner: &Arc<Owner>, generation: Generation) -> SignInUse {
        let new = || Arc::new(Shared { owner: owner.clone(), generation, state: Mutex::default() });
        let mut all = lock(&self.0);
        let shared = all.entry(owner.key).or_insert_with(new);
        if shared.generation < generation {
            *shared = new();
        }
        SignInUse {
            shared: shared.clone(),
            has_turn: false,
            account: None,
            refresh_token: None,
            origin: Origin::Refresh,
            is_unsaved: false,
            client_info: None,
        }
    }

    pub(super) fn forget(&self, identity: &Fingerprint) {
        lock(&self.0).remove(identity);
    }
}

/// One fetch's use of the sign-in. Dropping it passes the turn on.
pub(super) struct SignInUse {
    shared: Arc<Shared>,
    has_turn: bool,
    /// Whose `refresh_token` is, if that is known.
    account: Option<Account>,
    refresh_token: Option<Secret>,
    origin: Origin,
    is_unsaved: bool,
    client_info: Option<String>,
}

impl SignInUse {
    /// The account whose stored tokens the credential may serve.
    pub(super) fn stored_account(&self, plan: &Plan) -> Option<Account> {
        match plan.sign_ins()?.find(self.shared.owner.account().as_ref()) {
            Stored::SignIn(sign_in) => Some(sign_in.account),
            _ => None,
        }
    }

    pub(super) fn take_turn(&mut self) -> bool {
        if !self.has_turn {
            self.has_turn = !std::mem::replace(&mut lock(&self.shared.state).is_in_use, true);
        }
        self.has_turn
    }

    /// Finds the refresh token to begin with. Without one, the flow prompts.
    pub(super) fn load(&mut self, plan: &Plan) -> Result<()> {
        let unsaved = lock(&self.shared.state).unsaved.clone();
        let bound = self.shared.owner.account();
        self.is_unsaved = unsaved.is_some();
        let stored = match (unsaved, plan.sign_ins()) {
            (Some(sign_in), _) => Stored::SignIn(sign_in),
            (None, Some(file)) => file.find(bound.as_ref()),
            (None, None) => return Ok(()),
        };
        match (stored, bound) {
            (Stored::SignIn(theirs), Some(ours)) if theirs.account.id != ours.id => {
                return Err(owner::someone_else(&ours.name, &theirs.account.name));
            }
            (Stored::SignIn(SignIn { account, refresh_token }), _) => {
                (self.account, self.refresh_token) = (Some(account), refresh_token);
            }
            // A prompt from a broker that nobody watches would undo the sign-out, or hang its client.
            (Stored::Nothing, Some(_)) => return Err(owner::signed_out()),
            (Stored::Unmigrated(token), _) => {
                (self.refresh_token, self.origin) = (Some(token), Origin::Migration);
            }
            (Stored::Nothing | Stored::Unreadable, _) => {}
        }
        Ok(())
    }

    pub(super) fn lend(&self, may_prompt: bool) -> source::SignIn<'_> {
        let mut sign_in = source::SignIn::default();
        (sign_in.refresh_token, sign_in.may_prompt) = (self.refresh_token.as_deref(), may_prompt);
        sign_in
    }

    /// Whoever answers the prompt begins a new sign-in.
    pub(super) fn handle_prompt(&mut self) {
        (self.account, self.refresh_token, self.origin) = (None, None, Origin::Prompt);
    }

    pub(super) fn handle_reply(
        &mut self,
        refresh_token: Option<Secret>,
        client_info: Option<String>,
    ) {
        self.refresh_token = refresh_token.or(self.refresh_token.take());
        self.client_info = client_info;
    }

    /// The account of the refresh token that the fetch began with.
    pub(super) fn account(&self) -> Option<&Account> {
        self.account.as_ref()
    }

    /// The account that gave a token of `principal`.
    pub(super) fn answering_account(&self, principal: Option<&Principal>) -> Account {
        let told =
            self.client_info.as_ref().and_then(|it| Account::from_client_info(it, principal));
        told.or_else(|| self.account.clone()).unwrap_or_else(|| Account::from_token(principal))
    }

    /// Keeps the sign-in for the next fetch, unless the person has signed out meanwhile.
    pub(super) fn save(
        &mut self,
        plan: &Plan,
        file_lock: Option<&Lock>,
        account: &Account,
        principal: Option<&Principal>,
    ) -> Result<()> {
        let sign_in = SignIn { account: account.clone(), refresh_token: self.refresh_token.take() };
        let tenant = principal.and_then(|it| it.tenant_id.as_deref());
        let saved = match plan.sign_ins().zip(file_lock) {
            // What no file held is never written later, when it could undo a sign-out.
            Some(_) if self.is_unsaved && self.origin == Origin::Refresh => Saved::No,
            Some((file, file_lock)) => match file.save(file_lock, &sign_in, self.origin, tenant) {
                // The file still has the last refresh token, and a sign-out must reach this process.
                Saved::No if self.origin != Origin::Prompt => Saved::Yes,
                saved => saved,
            },
            None => Saved::No,
        };
        lock(&self.shared.state).unsaved = (saved == Saved::No).then_some(sign_in);
        if saved == Saved::SignedOut { Err(owner::signed_out()) } else { Ok(()) }
    }
}

impl Drop for SignInUse {
    fn drop(&mut self) {
        if self.has_turn {
            lock(&self.shared.state).is_in_use = false;
        }
    }
}
