//! One credential's view of the sign-in file, and of the file that version 1 had in its place.

use std::fs;
use std::path::{Path, PathBuf};

use super::accounts::{Accounts, SignOuts, SignedIn};
use super::{Kind, LOCK, Lock, SIGN_IN, Store, digest, ends_in, envelope, read_file, removal};
use crate::principal::Account;
use crate::secret::Secret;

pub(crate) struct SignInFile<'a> {
    store: &'a Store,
    login: &'a str,
    /// The credential's own, in lower case.
    tenant: String,
}

/// What the directory holds for a credential.
pub(crate) enum Stored {
    SignedIn(SignedIn),
    /// The refresh token of a version 1 file. Its first use tells whose it is.
    Unmigrated(Secret),
    /// The file is damaged, is a later release's, or is a version 1 file that a sign-out emptied.
    Unreadable,
    Nothing,
}

/// What a fetch showed to the authority.
#[derive(Clone, Copy)]
pub(crate) enum Grant<'a> {
    /// A person answered a prompt, for the credential's own tenant or for this other one.
    /// `sign_outs` are those from before the prompt.
    Prompt { other_tenant: Option<&'a str>, sign_outs: &'a SignOuts },
    /// This refresh token of the sign-in file.
    Refresh(Option<&'a str>),
    /// The refresh token of a version 1 file.
    Migration,
}

pub(crate) enum NotSaved {
    SignedOut,
    Unwritable,
}

impl Store {
    /// `None` unless the source is a sign-in. `tenant` is the credential's own.
    pub(crate) fn sign_in_file(&self, tenant: &str) -> Option<SignInFile<'_>> {
        let Kind::SignIn { login } = &self.kind else { return None };
        Some(SignInFile { store: self, login, tenant: tenant.to_ascii_lowercase() })
    }
}

impl SignInFile<'_> {
    /// The sign-in of the account that the credential is `bound` to, or else the one that a new
    /// credential would get.
    pub(crate) fn find(&self, bound: Option<&Account>) -> Stored {
        let accounts = self.read();
        if let Some(own) = bound.and_then(|it| accounts.as_ref()?.get(&it.id)) {
            return Stored::SignedIn(own.clone());
        }
        if self.is_unmigrated(accounts.as_ref()) {
            let refresh_token = read_version_1(&self.former_path());
            return refresh_token.map_or(Stored::Unreadable, Stored::Unmigrated);
        }
        let Some(accounts) = accounts else { return Stored::Unreadable };
        let chosen = accounts.choose(&self.store.identity, &self.tenant);
        chosen.cloned().map_or(Stored::Nothing, Stored::SignedIn)
    }

    pub(crate) fn sign_outs(&self) -> SignOuts {
        self.read().unwrap_or_default().sign_outs
    }

    /// Each tenant has a lock, so that a person is prompted once for it, and an open prompt holds up
    /// no other tenant. `None` while another process has it.
    pub(crate) fn try_lock(&self, other_tenant: Option<&str>) -> Option<Lock> {
        Lock::try_on_file(&self.lock_path(other_tenant.unwrap_or(&self.tenant)))
    }

    /// Writes what the fetch that holds `lock` brought. `token_tenant` is what its token shows.
    pub(crate) fn save(
        &self,
        lock: &Lock,
        new: &SignedIn,
        grant: Grant<'_>,
        token_tenant: Option<&str>,
    ) -> Result<(), NotSaved> {
        let _alone = Lock::on_directory(&self.store.directory);
        let mut accounts = self.read().unwrap_or_default();
        let (id, former_file) = (&new.account.id, &self.store.identity);
        let takes_new_tenants = match grant {
            Grant::Prompt { other_tenant, sign_outs } => {
                if lock.was_cleared() || accounts.sign_outs.has_new(id, sign_outs) {
                    return Err(NotSaved::SignedOut);
                }
                accounts.put(new);
                accounts.set_tenant(other_tenant.unwrap_or(&self.tenant), id);
                if other_tenant.is_none() {
                    accounts.unset_former_file(former_file);
                }
                true
            }
            Grant::Refresh(used) => {
                let stored = accounts.get(id).ok_or(NotSaved::SignedOut)?;
                // If it differs, another fetch or a new sign-in has stored one that must stay.
                if stored.refresh_token.as_deref() == used {
                    accounts.put(new);
                }
                accounts.has_tenant(id)
            }
            Grant::Migration if read_version_1(&self.former_path()).is_none() => {
                return Err(NotSaved::SignedOut);
            }
            Grant::Migration if accounts.has_signed_out(id) => {
                self.end_version_1(former_file);
                return Err(NotSaved::SignedOut);
            }
            Grant::Migration => {
                accounts.put(new);
                accounts.set_former_file(former_file, id);
                // Another account or another version 1 file may be the one that those tenants mean.
                accounts.len() == 1 && self.version_1_files().len() == 1
            }
        };
        if takes_new_tenants {
            for tenant in [Some(&*self.tenant), token_tenant].into_iter().flatten() {
                accounts.offer_tenant(tenant, id);
            }
        }
        let displaced = accounts.remove_displaced();
        if !self.store.replace(&self.path(), &accounts.to_json()) {
            return Err(NotSaved::Unwritable);
        }
        displaced.iter().for_each(|account| self.remove_tokens(account));
        // Only now, so that an interruption leaves the sign-in in one file or in both.
        let is_replaced = matches!(grant, Grant::Prompt { other_tenant: None, .. });
        if exists(&self.former_path()) && (is_replaced || accounts.has_migrated(former_file)) {
            self.store.remove_files();
        }
        Ok(())
    }

    /// Signs out the account that the credential is `bound` to, or else the one that it would get.
    ///
    /// A version 1 file does not show whose it is. So each of them ends, and if the credential
    /// would use one, every account does.
    pub(crate) fn forget(&self, bound: Option<&Account>) {
        let _alone = Lock::on_directory(&self.store.directory);
        // The lock goes first, so that a prompt under way saves nothing.
        let _ = fs::remove_file(self.lock_path(&self.tenant));
        let mut accounts = self.read().unwrap_or_default();
        let leaving = match (bound, self.find(None)) {
            (Some(bound), _) => vec![bound.clone()],
            (None, Stored::SignedIn(found)) => vec![found.account],
            (None, Stored::Unmigrated(_)) => accounts.all().cloned().collect(),
            (None, Stored::Unreadable | Stored::Nothing) => Vec::new(),
        };
        for account in leaving {
            accounts.sign_out(&account.id);
            self.remove_tokens(&account);
        }
        if exists(&self.former_path()) {
            self.end_version_1(&self.store.identity);
        } else {
            self.store.remove_files();
        }
        self.version_1_files().iter().for_each(|name| self.end_version_1(name));
        if accounts.len() == 0 || !self.store.replace(&self.path(), &accounts.to_json()) {
            removal::remove_named(&self.store.directory, self.login);
        }
    }

    /// A missing file has no accounts. `None` if it cannot be read.
    fn read(&self) -> Option<Accounts> {
        let path = self.path();
        if exists(&path) { Accounts::parse(&read_file(&path)?) } else { Some(Accounts::default()) }
    }

    fn is_unmigrated(&self, accounts: Option<&Accounts>) -> bool {
        exists(&self.former_path())
            && !accounts.is_some_and(|it| it.has_migrated(&self.store.identity))
    }

    fn remove_tokens(&self, account: &Account) {
        self.store.entries(Some(account)).iter().for_each(Store::remove_files);
    }

    /// Leaves an empty file, so that its settings prompt and do not get someone else's sign-in.
    fn end_version_1(&self, name: &str) {
        removal::remove_named(&self.store.directory, name);
        self.store.replace(&self.store.path(name, SIGN_IN), "");
    }

    /// The names of those that hold a sign-in, whatever its authority and client id.
    fn version_1_files(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.store.directory).into_iter().flatten().flatten();
        let paths = entries.map(|entry| entry.path()).filter(|path| removal::is_ours(path));
        let sign_ins = paths.filter(|it| ends_in(it, SIGN_IN) && read_version_1(it).is_some());
        sign_ins.filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned())).collect()
    }

    fn path(&self) -> PathBuf {
        self.store.path(self.login, SIGN_IN)
    }

    fn former_path(&self) -> PathBuf {
        self.store.path(&self.store.identity, SIGN_IN)
    }

    fn lock_path(&self, tenant: &str) -> PathBuf {
        let tenant = digest(&[tenant.to_ascii_lowercase().as_bytes()]);
        self.store.path(&format!("{}-{tenant}", self.login), LOCK)
    }
}

fn read_version_1(path: &Path) -> Option<Secret> {
    envelope::secret(envelope::open(&read_file(path)?, 1..=1)?, "refresh_token")
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
