//! `cache_dir`: tokens, back-off and sign-ins that outlive a process. docs/cache.md has the format.
//!
//! Whatever goes wrong with a file costs a fetch or a sign-in and nothing more, so only an unsafe
//! directory is an error.

mod accounts;
mod directory;
mod envelope;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod lock;
mod record;
mod removal;
mod sign_in_file;

pub(crate) use accounts::{SignOuts, SignedIn};
pub(crate) use lock::{Lock, LockFile};
pub(crate) use record::Record;
pub use removal::clear_cache_dir;
pub(crate) use sign_in_file::{Grant, NotSaved, SignInFile, Stored};

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use aztoken_core::{Fingerprint, Fingerprinter, Now};

use crate::engine::Key;
use crate::principal::Account;
use crate::secret::SecretBytes;
use crate::{Result, files, sys};

const TOKEN: &str = "token";
const SIGN_IN: &str = "signin";
const LOCK: &str = "lock";
const UNFINISHED: &str = "new";

/// One identity's files.
#[derive(Clone)]
pub(crate) struct Store {
    directory: PathBuf,
    /// The digest that its files' names start with.
    identity: String,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    /// Version 1 had this digest as `identity`. Its entries are still read.
    Renamed {
        former: String,
    },
    /// It has no entries of its own: they belong to the accounts in the file `login`.
    SignIn {
        login: String,
    },
    /// The entries that one account has under the settings with this digest.
    Account {
        settings: String,
    },
    Plain,
}

impl Store {
    pub(crate) fn new(directory: &str, identity: &Fingerprint) -> Self {
        Self {
            directory: directory.into(),
            identity: digest(&[identity.as_bytes()]),
            kind: Kind::Plain,
        }
    }

    pub(crate) fn formerly(self, identity: &Fingerprint) -> Self {
        Self { kind: Kind::Renamed { former: digest(&[identity.as_bytes()]) }, ..self }
    }

    pub(crate) fn of_sign_in(self, authority: &str, client_id: &str) -> Self {
        let [authority, client_id] = [authority, client_id].map(str::to_ascii_lowercase);
        let login = digest(&[authority.as_bytes(), client_id.as_bytes()]);
        Self { kind: Kind::SignIn { login }, ..self }
    }

    pub(crate) fn directory(&self) -> &Path {
        &self.directory
    }

    pub(crate) fn open(&self) -> Result<()> {
        directory::open(&self.directory)
    }

    /// Where the entries are. A sign-in has none until its account is known.
    pub(crate) fn entries(&self, account: Option<&Account>) -> Option<Self> {
        let Kind::SignIn { login } = &self.kind else { return Some(self.clone()) };
        Some(Self {
            directory: self.directory.clone(),
            identity: digest(&[login.as_bytes(), account?.id.as_bytes()]),
            kind: Kind::Account { settings: self.identity.clone() },
        })
    }

    /// The lock of one entry. `None` while another has it.
    pub(crate) fn try_lock(&self, key: &Key) -> Option<Lock> {
        Lock::try_on_file(&self.entry_path(&self.identity, key, LOCK))
    }

    /// The entry, if it was made from credential files with the digest `files`.
    pub(crate) fn read(&self, key: &Key, files: &str, now: Now) -> Record {
        let bytes = self.names().find_map(|name| read_file(&self.entry_path(name, key, TOKEN)));
        bytes.and_then(|bytes| Record::parse(&bytes, files, now)).unwrap_or_default()
    }

    pub(crate) fn write(&self, lock: &Lock, key: &Key, record: &Record, files: &str, now: Now) {
        let path = self.entry_path(&self.identity, key, TOKEN);
        if !lock.was_cleared() {
            self.replace(&path, &record.to_json(files, now));
            // A clearing that began during the write may have missed the file.
            if lock.was_cleared() {
                let _ = fs::remove_file(path);
            }
        }
        // One write in 64, since it reads the whole directory.
        if sys::random::<1>()[0] < 4 {
            self.remove_leftovers();
        }
    }

    /// Another process may have stored a newer token, and that one stays.
    pub(crate) fn invalidate(&self, key: &Key, rejected: &str) {
        for path in self.names().map(|name| self.entry_path(name, key, TOKEN)) {
            if read_file(&path).is_some_and(|bytes| record::holds(&bytes, rejected)) {
                let _ = fs::remove_file(path);
            }
        }
    }

    /// The digests that this identity's files start with, today's first.
    fn names(&self) -> impl Iterator<Item = &str> {
        let former = if let Kind::Renamed { former } = &self.kind { Some(&**former) } else { None };
        [self.identity.as_str()].into_iter().chain(former)
    }

    fn entry_path(&self, identity: &str, key: &Key, ending: &str) -> PathBuf {
        let mut entry = Fingerprinter::default();
        if let Kind::Account { settings } = &self.kind {
            entry.add(settings.as_bytes());
        }
        self.path(&format!("{identity}-{}", short_hex(key.add_to(&mut entry))), ending)
    }

    fn path(&self, stem: &str, ending: &str) -> PathBuf {
        self.directory.join(format!("{stem}.{ending}"))
    }

    /// Returns whether it was written.
    fn replace(&self, path: &Path, content: &str) -> bool {
        directory::hide_from_git(&self.directory);
        // The writer has the lock, so a file of this name is what a killed one left.
        let unfinished = path.with_extension(UNFINISHED);
        let _ = fs::remove_file(&unfinished);
        // A lost token costs a request, but a lost sign-in costs a person's time.
        let sync = ends_in(path, SIGN_IN);
        files::replace_private(path, &unfinished, content, sync)
            .inspect_err(|error| {
                log::warn!("cannot write to {}: {error}", self.directory.display())
            })
            .is_ok()
    }
}

fn read_file(path: &Path) -> Option<SecretBytes> {
    let file = sys::open_private(path, File::options().read(true)).ok()?;
    // The directory may have been open to others once, or swapped since it was checked.
    file.metadata().ok().filter(|it| it.is_file() && sys::only_we_can_write(it))?;
    files::read_limited(file).ok()
}

fn ends_in(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|it| it == ending)
}

fn digest(values: &[&[u8]]) -> String {
    short_hex(values.iter().fold(&mut Fingerprinter::default(), |digest, value| digest.add(value)))
}

pub(crate) fn short_hex(digest: &mut Fingerprinter) -> String {
    digest.finish().as_bytes()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
