//! `cache_dir`: tokens, back-off and sign-ins that outlive a process. docs/cache.md has the format.
//!
//! Whatever goes wrong with a file costs a fetch and nothing more, so only an unsafe directory
//! is an error.

mod record;

pub(crate) use record::{Record, Setback};

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use aztoken_core::{Fingerprint, Fingerprinter, Now};

use crate::engine::Key;
use crate::secret::{Secret, SecretBytes};
use crate::{Error, Result, files, sys};

const TOKEN: &str = "token";
const SIGN_IN: &str = "signin";
const LOCK: &str = "lock";
const UNFINISHED: &str = "new";
/// Longer than any token is believed to live.
const LEFTOVER_AGE: Duration = Duration::from_secs(3 * 86_400);

/// One identity's files.
pub(crate) struct Store {
    directory: PathBuf,
    identity: String,
}

/// Keeps other processes from fetching the same thing until it is dropped.
pub(crate) struct Lock(Option<File>);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a forked child may have the file too.
        self.0.iter().for_each(sys::unlock);
    }
}

impl Store {
    pub(crate) fn new(directory: &str, identity: &Fingerprint) -> Self {
        Self {
            directory: directory.into(),
            identity: short_hex(Fingerprinter::default().add(identity.as_bytes())),
        }
    }

    /// Makes the directory if it is missing, and refuses one in which others could plant a token.
    pub(crate) fn open(&self) -> Result<()> {
        if let Err(error) = sys::create_private_directory(&self.directory) {
            log::warn!("cannot make {}: {error}", self.directory.display());
        }
        match self.directory.metadata() {
            Ok(metadata) if !metadata.is_dir() || !sys::only_we_can_write(&metadata) => {
                Err(Error::config(
                    format!(
                        "cache_dir {} is not a directory that only this user can write",
                        self.directory.display()
                    ),
                    "name a directory of your own, with mode 700",
                ))
            }
            _ => Ok(()),
        }
    }

    /// The lock of one entry, or of the whole sign-in. `None` while another has it.
    pub(crate) fn try_lock(&self, key: Option<&Key>) -> Option<Lock> {
        let file = sys::private_file().create(true).truncate(false).open(self.path(key, LOCK));
        match file.and_then(|file| sys::try_lock(&file).map(|()| file)) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => None,
            locked => Some(Lock(locked.ok())),
        }
    }

    pub(crate) fn read(&self, key: &Key, now: Now) -> Record {
        self.read_file(Some(key), TOKEN)
            .and_then(|bytes| Record::parse(&bytes, now))
            .unwrap_or_default()
    }

    pub(crate) fn write(&self, key: &Key, record: &Record, now: Now) {
        self.replace(&self.path(Some(key), TOKEN), &record.to_json(now));
        if sys::random::<1>()[0] < 4 {
            let is_old = |path: &Path| {
                path.metadata()
                    .and_then(|it| it.modified())
                    .is_ok_and(|it| it.elapsed().is_ok_and(|age| age > LEFTOVER_AGE))
            };
            let _ = remove_where(&self.directory, |path| {
                path.extension().is_some_and(|it| it != SIGN_IN) && is_old(path)
            });
        }
    }

    pub(crate) fn remove(&self, key: &Key) {
        let _ = fs::remove_file(self.path(Some(key), TOKEN));
    }

    pub(crate) fn read_sign_in(&self) -> Option<Secret> {
        record::parse_sign_in(&self.read_file(None, SIGN_IN)?)
    }

    pub(crate) fn write_sign_in(&self, refresh_token: &str) {
        self.replace(&self.path(None, SIGN_IN), &record::sign_in_json(refresh_token));
    }

    /// Removes this identity's files.
    pub(crate) fn forget(&self) {
        let ours = |path: &Path| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&self.identity))
        };
        let _ = remove_where(&self.directory, ours);
    }

    fn path(&self, key: Option<&Key>, ending: &str) -> PathBuf {
        let entry =
            key.map(|key| format!("-{}", short_hex(key.add_to(&mut Fingerprinter::default()))));
        self.directory.join(format!("{}{}.{ending}", self.identity, entry.unwrap_or_default()))
    }

    fn read_file(&self, key: Option<&Key>, ending: &str) -> Option<SecretBytes> {
        files::read_plain(self.path(key, ending).to_str()?).ok()
    }

    /// A reader sees the old content or the new, whenever this is interrupted.
    fn replace(&self, path: &Path, content: &str) {
        let unfinished = self.directory.join(format!(
            "{}-{:016x}.{UNFINISHED}",
            self.identity,
            u64::from_ne_bytes(sys::random())
        ));
        let written =
            sys::private_file().create_new(true).open(&unfinished).and_then(|mut file| {
                file.write_all(content.as_bytes())?;
                // A lost token costs a request, but a lost sign-in costs a person's time.
                if path.extension().is_some_and(|it| it == SIGN_IN) {
                    file.sync_all()?;
                }
                fs::rename(&unfinished, path)
            });
        if let Err(error) = written {
            let _ = fs::remove_file(&unfinished);
            log::warn!("cannot write to {}: {error}", self.directory.display());
        }
    }
}

/// Removes every token and sign-in from a `cache_dir`, and returns how many files that was.
/// Other files stay.
pub fn clear_cache_dir(directory: impl AsRef<Path>) -> Result<usize> {
    match remove_where(directory.as_ref(), |_| true) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(0),
        result => result.map_err(|error| {
            Error::config(
                format!("cannot clear {}: {error}", directory.as_ref().display()),
                "check cache_dir and its permissions",
            )
        }),
    }
}

fn remove_where(directory: &Path, unwanted: impl Fn(&Path) -> bool) -> io::Result<usize> {
    let is_ours = |name: &str| {
        name.split_once('.').is_some_and(|(stem, ending)| {
            [TOKEN, SIGN_IN, LOCK, UNFINISHED].contains(&ending)
                && stem.len() >= 32
                && stem.bytes().all(|it| it.is_ascii_hexdigit() || it == b'-')
        })
    };
    let mut count = 0;
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(is_ours) && unwanted(&entry.path()) {
            match fs::remove_file(entry.path()) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                removed => count += usize::from(removed.is_ok()),
            }
        }
    }
    Ok(count)
}

pub(crate) fn short_hex(digest: &mut Fingerprinter) -> String {
    digest.finish().as_bytes()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
