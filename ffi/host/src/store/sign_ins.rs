//! One credential's view of the sign-in file, and of the file that version 1 had in its place.

use std::fs;
use std::path::{Path, PathBuf};

use super::accounts::{Accounts, Labels, Origin, SignIn};
use super::{Kind, Lock, SIGN_IN, Store, ends_in, envelope, read_file, removal};
use crate::principal::Account;
use crate::secret::Secret;

pub(crate) struct SignIns<'a> {
    store: &'a Store,
    login: &'a str,
    tenant: String,
}

/// What the directory holds for a credential.
pub(crate) enum Stored {
    SignIn(SignIn),
    /// The refresh token of a version 1 file. Its first use tells whose it is.
    Unmigrated(Secret),
    /// The file is damaged, or is a later release's.
    Unreadable,
    Nothing,
}

#[derive(PartialEq, Eq)]
pub(crate) enum Saved {
    Yes,
    /// The file could not be written.
    No,
    SignedOut,
}

impl Store {
    /// `None` unless the source is a sign-in. `tenant` is the credential's own.
    pub(crate) fn sign_ins(&self, tenant: &str) -> Option<SignIns<'_>> {
        let Kind::SignIn { login } = &self.kind else { return None };
        Some(SignIns { store: self, login, tenant: tenant.to_ascii_lowercase() })
    }
}

impl SignIns<'_> {
    /// The sign-in of the account that the credential is `bound` to, or else the one that a new
    /// credential would get.
    pub(crate) fn find(&self, bound: Option<&Account>) -> Stored {
        let accounts = self.read();
        if let Some(own) = bound.and_then(|it| accounts.as_ref()?.get(&it.id)) {
            return Stored::SignIn(own.clone());
        }
        let is_migrated = accounts.as_ref().is_some_and(|it| it.has_label(&self.store.identity));
        if !is_migrated && exists(&self.former_path()) {
            return read_version_1(&self.former_path())
                .map_or(Stored::Unreadable, Stored::Unmigrated);
        }
        let Some(accounts) = accounts else { return Stored::Unreadable };
        accounts.choose(self.labels()).cloned().map_or(Stored::Nothing, Stored::SignIn)
    }

    /// Writes what the fetch that holds `lock` brought, unless the person has signed out since.
    pub(crate) fn save(
        &self,
        lock: &Lock,
        sign_in: &SignIn,
        origin: Origin,
        answering_tenant: Option<&str>,
    ) -> Saved {
        let _alone = Lock::on_directory(&self.store.directory);
        let (mut accounts, id) = (self.read().unwrap_or_default(), &sign_in.account.id);
        let has_ended = match origin {
            Origin::Prompt => false,
            Origin::Refresh => accounts.get(id).is_none(),
            Origin::Migration => {
                // One person could have several of these files, and a sign-out knows only its own.
                if accounts.has_signed_out(id) {
                    self.store.remove_files();
                }
                !exists(&self.former_path())
            }
        };
        if has_ended || lock.was_cleared() {
            return Saved::SignedOut;
        }
        let displaced = accounts.put(sign_in, origin, self.labels(), answering_tenant);
        if !self.store.replace(&self.path(), &accounts.to_json()) {
            return Saved::No;
        }
        displaced.iter().for_each(|account| self.remove_tokens(account));
        // Only now, so that an interruption leaves the sign-in in one file or in both.
        if exists(&self.former_path())
            && (origin != Origin::Refresh || accounts.has_label(&self.store.identity))
        {
            self.store.remove_files();
        }
        Saved::Yes
    }

    /// Signs out the account that the credential is `bound` to, or else the one that it would get.
    pub(crate) fn forget(&self, bound: Option<&Account>) {
        let _alone = Lock::on_directory(&self.store.directory);
        // The lock goes first, so that a fetch under way saves nothing.
        removal::remove_named(&self.store.directory, self.login, |path| !ends_in(path, SIGN_IN));
        self.store.remove_files();
        let mut accounts = self.read().unwrap_or_default();
        if let Some(account) =
            bound.or(accounts.choose(self.labels()).map(|it| &it.account)).cloned()
        {
            accounts.remove(&account.id);
            self.remove_tokens(&account);
        }
        // Without an account, the labels only keep a version 1 file from undoing the sign-out.
        let is_needed = !accounts.is_empty() || self.has_unmigrated_files();
        if !(is_needed && self.store.replace(&self.path(), &accounts.to_json())) {
            removal::remove_named(&self.store.directory, self.login, |_| true);
        }
    }

    /// A missing file has no accounts. `None` if it cannot be read.
    fn read(&self) -> Option<Accounts> {
        let path = self.path();
        if exists(&path) { Accounts::parse(&read_file(&path)?) } else { Some(Accounts::default()) }
    }

    fn remove_tokens(&self, account: &Account) {
        self.store.entries(Some(account)).iter().for_each(Store::remove_files);
    }

    fn has_unmigrated_files(&self) -> bool {
        let mut paths =
            fs::read_dir(&self.store.directory).into_iter().flatten().flatten().map(|it| it.path());
        paths.any(|path| ends_in(&path, SIGN_IN) && read_version_1(&path).is_some())
    }

    fn labels(&self) -> Labels<'_> {
        Labels { tenant: &self.tenant, former_file: &self.store.identity }
    }

    fn path(&self) -> PathBuf {
        self.store.path(self.login, SIGN_IN)
    }

    fn former_path(&self) -> PathBuf {
        self.store.path(&self.store.identity, SIGN_IN)
    }
}

fn read_version_1(path: &Path) -> Option<Secret> {
    envelope::secret(envelope::open(&read_file(path)?, 1..=1)?, "refresh_token")
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
