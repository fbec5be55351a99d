//! The few calls to Resource Manager and Graph that make a token useful: roles, groups,
//! identities and their federated credentials. Each is safe to repeat, and blocks.

mod call;
mod federation;
mod groups;
mod identities;
mod pages;
mod reply;
mod role_definitions;
mod roles;
mod send;

pub use federation::{FederatedCredential, Issuer, service_account_subject};
pub use groups::Group;
pub use identities::Identity;
pub use roles::{Principal, RoleAssignment};

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use aztoken_core::ResourceId;

use crate::binding::ids::SHAPE_HINT;
use crate::redact::is_guid;
use crate::{Credential, Error, Result};

type Progress = dyn Fn(&str) + Send + Sync;

/// Grants access, with one credential and in its cloud.
#[derive(Clone)]
#[must_use]
pub struct Access {
    credential: Credential,
    dry_run: bool,
    progress: Option<Arc<Progress>>,
    cancelled: Arc<AtomicBool>,
}

impl Access {
    /// Calls are made as `credential`.
    pub fn new(credential: &Credential) -> Self {
        Self {
            credential: credential.clone(),
            dry_run: false,
            progress: None,
            cancelled: Arc::default(),
        }
    }

    /// Reads what is there and reports what would change, without writing.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// Is told of each wait, in a sentence. Without it, they are logged at `info`.
    pub fn progress(self, progress: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(progress)), ..self }
    }

    /// Once `cancelled` is set, nothing more is sent.
    #[doc(hidden)]
    pub fn cancelled_by(self, cancelled: Arc<AtomicBool>) -> Self {
        Self { cancelled, ..self }
    }
}

impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Access")
            .field("credential", &self.credential)
            .field("dry_run", &self.dry_run)
            .finish()
    }
}

/// What a call did, or in a dry run would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It was missing.
    Created,
    /// It was there, with other values.
    Updated,
    /// It was there.
    Removed,
    /// All was as it should be.
    Unchanged,
}

impl Outcome {
    /// Its name in JSON.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Updated => "updated",
            Self::Removed => "removed",
            Self::Unchanged => "unchanged",
        }
    }
}

/// The result of a call that writes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change<T> {
    /// What was done.
    pub outcome: Outcome,
    /// What it was done to. In a dry run, ids that only the server can give are empty.
    pub value: T,
}

fn parse_id<'a>(what: &str, text: &'a str) -> Result<ResourceId<'a>> {
    ResourceId::parse(text.trim())
        .map_err(|error| Error::config(format!("{what} is no ARM id: {error}"), SHAPE_HINT))
}

fn parse_id_of_type<'a>(what: &str, text: &'a str, resource_type: &str) -> Result<ResourceId<'a>> {
    Some(parse_id(what, text)?).filter(|id| id.has_type(resource_type)).ok_or_else(|| {
        Error::config(
            format!("{what} is not a {resource_type}"),
            format!("give an id that ends in /providers/{resource_type}/NAME"),
        )
    })
}

/// A version 5 UUID of `parts`. What is named by it must be found again, so this never changes.
fn stable_guid(parts: &[&str]) -> String {
    use sha1::{Digest, Sha1};
    const URL_NAMESPACE: u128 = 0x6ba7b811_9dad_11d1_80b4_00c04fd430c8;
    let digest = Sha1::new()
        .chain_update(URL_NAMESPACE.to_be_bytes())
        .chain_update(["aztoken:", &parts.join("\n")].concat())
        .finalize();
    let bits = digest.iter().take(16).fold(0, |bits, &byte| bits << 8 | u128::from(byte));
    let hex = format!("{:032x}", bits & !(0xf << 76 | 0x3 << 62) | 0x5 << 76 | 0x2 << 62);
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}
