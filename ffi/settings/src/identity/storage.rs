//! Where an identity's tokens outlive the process.

use std::path::PathBuf;

use aztoken_core::Fingerprint;

/// Where, and under which name, an identity's tokens are stored.
#[derive(Clone)]
pub struct Storage {
    /// `cache_dir`, from the root.
    pub directory: PathBuf,
    /// What the files' names are derived from. `cache_dir` is no part of it, so that a directory can
    /// be moved or linked to.
    pub identity: Fingerprint,
    /// What else is stored, or was.
    pub kind: StorageKind,
}

/// What an identity has in `cache_dir` beside its tokens.
#[derive(Clone)]
pub enum StorageKind {
    /// Nothing else.
    Plain,
    /// Tokens that version 1 of the format stored under another name.
    Renamed {
        /// What that name was derived from.
        former: Fingerprint,
    },
    /// A person's sign-in.
    SignIn {
        /// The authority's URL.
        authority: String,
        /// The app that the person signs in to.
        client_id: String,
        /// `tenant_id`, or else [`aztoken_core::source::SignIn::ANY_TENANT`].
        tenant: String,
    },
}
