//! With whom a credential shares its tokens, in memory and in `cache_dir`.

use std::sync::Arc;

use aztoken_core::{Fingerprint, Fingerprinter};

use super::Plan;
use super::proof::Proof;
use super::values::Values;
use crate::owner::Owner;
use crate::principal::Principal;
use crate::settings::{Name, Purpose};
use crate::store::Store;
use crate::{Client, Error, Result, Settings, sys};

/// What shows who will answer, before anyone is asked.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Evidence {
    /// The settings name an app, and the authority answers for no other.
    Settings,
    /// The machine does, as `az`'s profile or a file's tokens do. That can change later.
    Machine,
    /// Only an answer tells, so each new credential must get its own.
    None,
}

/// What a credential has in common with others.
pub(super) struct Sharers {
    /// Stands for the identity in the cache.
    pub(super) fingerprint: Fingerprint,
    pub(super) owner: Option<Arc<Owner>>,
    pub(super) store: Option<Box<Store>>,
    pub(super) is_private: bool,
}

impl Sharers {
    /// `digest` has taken in every value and fact that was read.
    pub(super) fn new(
        mut digest: Fingerprinter,
        proof: &Proof,
        values: &Values,
        authority: &str,
        settings: &Settings,
        client: &Client,
    ) -> Result<Self> {
        let of_settings = digest.clone().finish();
        proof.launcher().into_iter().for_each(|launcher| launcher.add_to(&mut digest));
        let directory = values.text(Name::CacheDir);
        let store = directory.and_then(|directory| {
            store(directory, &digest.clone().finish(), &of_settings, proof, values, authority)
        });
        let callbacks = &settings.callbacks;
        if store.is_some() && callbacks.give_proof() {
            return Err(Error::config(
                "a credential with a callback shares with no other, so it has no cache_dir",
                "remove cache_dir",
            ));
        }
        // This is no part of the files' names, so that a directory can be moved or linked to.
        digest.add(directory.unwrap_or_default().as_bytes());

        // Equal settings say nothing of what a callback proves, or of who signs in.
        let has_own_proof = callbacks.give_proof() || matches!(proof, Proof::DeviceCode);
        let evidence = evidence(proof);
        let is_private = if has_own_proof {
            callbacks.identity.is_none()
        } else {
            evidence == Evidence::None && settings.purpose == Purpose::Credential
        };
        if is_private {
            digest.add(&sys::random::<16>());
        } else if let Some(name) = callbacks.identity.as_ref().filter(|_| has_own_proof) {
            digest.add(name.as_bytes());
        }
        let fingerprint = digest.finish();
        let fits = |owner: &Owner| settings.purpose == Purpose::Call || !owner.is_outdated();
        let owner = match evidence {
            Evidence::Settings => None,
            _ if is_private => Some(Owner::new(None)),
            _ => Some(client.engine().owners.join(fingerprint, fits)),
        };
        Ok(Self {
            fingerprint: owner.as_ref().map_or(fingerprint, |owner| owner.key),
            owner,
            store: store.map(Box::new),
            is_private,
        })
    }
}

impl Plan {
    /// Whether the cache's key can be trusted to stand for this principal, which has just answered.
    /// If not, a later credential with the same key could be someone else, and must not get its token.
    pub(crate) fn key_stands_for(&self, principal: &Principal) -> bool {
        match &self.proof {
            // A wrapper can keep its login elsewhere than in the profile that we read.
            Proof::AzureCli(az) => {
                az.user().is_some_and(|user| principal.goes_by(user) != Some(false))
            }
            // A broker may serve a person, and many people share one client id.
            Proof::ManagedIdentity(_) => !principal.is_person(),
            _ => true,
        }
    }
}

fn evidence(proof: &Proof) -> Evidence {
    match proof {
        Proof::ClientSecret
        | Proof::ClientCertificate
        | Proof::WorkloadIdentity(_)
        | Proof::KubernetesServiceAccount
        | Proof::GithubActions(_)
        | Proof::AzurePipelines(_)
        | Proof::AssertionCommand(_)
        | Proof::AssertionCallback
        | Proof::ManagedIdentityFederation(_) => Evidence::Settings,
        Proof::ManagedIdentity(_) | Proof::AzureCli(_) => Evidence::Machine,
        Proof::AccessToken(tokens) if tokens.principal.is_some() => Evidence::Machine,
        Proof::AccessToken(_)
        | Proof::TokenCommand(_)
        | Proof::AzureDeveloperCli(_)
        | Proof::DeviceCode => Evidence::None,
    }
}

/// A stored token is served before anyone is asked, so it is stored only where its file's name can
/// hold the account. Version 1 named its files by `of_settings`.
fn store(
    directory: &str,
    identity: &Fingerprint,
    of_settings: &Fingerprint,
    proof: &Proof,
    values: &Values,
    authority: &str,
) -> Option<Store> {
    let store = Store::new(directory, identity);
    match proof {
        Proof::AccessToken(_) | Proof::TokenCommand(_) | Proof::AzureDeveloperCli(_) => None,
        // One address gives each pod its own identity, and a broker may be restarted as another.
        Proof::ManagedIdentity(_) if values.has(Name::SystemAssigned) => None,
        Proof::AzureCli(az) => az.user().and(Some(store)),
        Proof::DeviceCode => Some(store.of_sign_in(authority, values.text(Name::ClientId)?)),
        Proof::AssertionCommand(_) => Some(store.formerly(of_settings)),
        _ => Some(store),
    }
}
