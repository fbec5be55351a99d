//! Binds a credential to whoever answers first, for every source whose settings cannot show who
//! will.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arc_swap::ArcSwap;
use aztoken_core::{Fingerprint, Fingerprinter};
use once_cell::race::OnceBox;

use crate::principal::{Account, Principal};
use crate::{Error, ErrorKind, Result, sys};

/// Whose tokens are cached under one key. Credentials that share tokens share this, and a token is
/// checked before it is cached, so a hit has nothing to check.
pub(crate) struct Owner {
    /// Stands for the identity in the cache. No two owners have the same.
    pub(crate) key: Fingerprint,
    /// The fingerprint of the settings by which other credentials find it, unless it is private.
    pub(crate) settings: Option<Fingerprint>,
    /// Neither this nor `first` has a lock, which a `fork` could leave held: the child stays bound.
    bound: ArcSwap<Bound>,
    first: OnceBox<Principal>,
    is_outdated: AtomicBool,
}

#[derive(Clone, Default)]
struct Bound {
    generation: Generation,
    account: Option<Account>,
    /// Each with the tenant that was asked for: `None` for the credential's own.
    principals: Vec<(Option<String>, Principal)>,
}

/// Counts sign-outs, so that a fetch which began before one is known when it ends.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Generation(u64);

/// Who answered one fetch, as far as that is known.
#[derive(Clone, Copy)]
pub(crate) struct Responder<'a> {
    /// The tenant that was asked for: `None` for the credential's own.
    pub(crate) tenant: Option<&'a str>,
    pub(crate) principal: Option<&'a Principal>,
    pub(crate) account: Option<&'a Account>,
}

impl Owner {
    pub(crate) fn new(settings: Option<Fingerprint>) -> Arc<Self> {
        Arc::new(Self {
            key: Fingerprinter::default().add(&sys::random::<16>()).finish(),
            settings,
            bound: ArcSwap::default(),
            first: OnceBox::new(),
            is_outdated: AtomicBool::new(false),
        })
    }

    /// Refuses anyone but those who answered before.
    pub(crate) fn check(&self, generation: Generation, responder: Responder<'_>) -> Result<()> {
        self.bound.load().check(generation, responder)
    }

    /// The same, and from now on only `responder` may answer in its tenant.
    pub(crate) fn bind(&self, generation: Generation, responder: Responder<'_>) -> Result<()> {
        let mut verdict = Ok(());
        self.bound.rcu(|bound| {
            verdict = bound.check(generation, responder);
            if verdict.is_ok() { Arc::new(bound.with(responder)) } else { bound.clone() }
        });
        if let (Ok(()), None, Some(principal)) = (&verdict, responder.tenant, responder.principal) {
            self.first.get_or_init(|| Box::new(principal.clone()));
        }
        verdict
    }

    /// The first principal in the credential's own tenant. A sign-out does not change it.
    pub(crate) fn first(&self) -> Option<&Principal> {
        self.first.get()
    }

    pub(crate) fn account(&self) -> Option<Account> {
        self.bound.load().account.clone()
    }

    pub(crate) fn generation(&self) -> Generation {
        self.bound.load().generation
    }

    /// Lets anyone sign in next, and voids the fetches that are under way.
    pub(crate) fn sign_out(&self) {
        self.bound.rcu(|bound| Bound {
            generation: Generation(bound.generation.0 + 1),
            ..Bound::default()
        });
    }

    /// Whether nobody has answered since a sign-out.
    pub(crate) fn is_signed_out(&self) -> bool {
        let Bound { generation, account, principals } = &**self.bound.load();
        *generation != Generation::default() && account.is_none() && principals.is_empty()
    }

    /// Equal settings may lead to someone else by now, so a new credential must not share this owner.
    pub(crate) fn mark_outdated(&self) {
        self.is_outdated.store(true, Ordering::Release);
    }

    pub(crate) fn is_outdated(&self) -> bool {
        self.is_outdated.load(Ordering::Acquire)
    }
}

impl Bound {
    fn check(&self, generation: Generation, responder: Responder<'_>) -> Result<()> {
        if generation != self.generation {
            return Err(signed_out());
        }
        if let Some((ours, theirs)) = self.account.as_ref().zip(responder.account)
            && ours != theirs
        {
            return Err(someone_else(&ours.name, &theirs.name));
        }
        let Some(theirs) = responder.principal else { return Ok(()) };
        // A guest is another principal in each tenant, and a tenant has several names.
        let conflict = self.principals.iter().find(|(tenant, ours)| {
            let is_same_tenant = tenant.as_deref() == responder.tenant
                || theirs.tenant_id.as_ref().is_some_and(|id| ours.is_in(id));
            is_same_tenant && ours.differs_from(theirs)
        });
        conflict.map_or(Ok(()), |(_, ours)| Err(someone_else(ours, theirs)))
    }

    fn with(&self, responder: Responder<'_>) -> Self {
        let mut bound = self.clone();
        bound.account = bound.account.or_else(|| responder.account.cloned());
        if !self.principals.iter().any(|(tenant, _)| tenant.as_deref() == responder.tenant) {
            let tenant = responder.tenant.map(str::to_owned);
            bound.principals.extend(responder.principal.map(|it| (tenant, it.clone())));
        }
        bound
    }
}

pub(crate) fn someone_else(ours: &dyn Display, theirs: &dyn Display) -> Error {
    Error::config(
        format!(
            "this credential is {ours}, but the answer is for another tenant or identity: {theirs}"
        ),
        "go back to the first account; to use the other, build a new credential or restart",
    )
}

pub(crate) fn signed_out() -> Error {
    Error::new(
        ErrorKind::InteractionRequired,
        "the sign-in was forgotten, or its cache_dir was cleared",
        "sign in again; if another process ended it, build a new credential or restart",
    )
}
