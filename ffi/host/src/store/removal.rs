//! Removing the store's files, and no others.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use super::{LOCK, Lock, SIGN_IN, Store, TOKEN, UNFINISHED, ends_in};
use crate::settings::{Environment, Name, Value};
use crate::{Error, Result};

/// Longer than any token is believed to live.
const LEFTOVER_AGE: Duration = Duration::from_secs(3 * 86_400);

impl Store {
    /// Removes this identity's files.
    pub(crate) fn remove_files(&self) {
        self.names().for_each(|name| remove_named(&self.directory, name));
    }

    pub(super) fn remove_leftovers(&self) {
        let is_old = |path: &Path| {
            let modified = path.metadata().and_then(|it| it.modified());
            modified.is_ok_and(|it| it.elapsed().is_ok_and(|age| age > LEFTOVER_AGE))
        };
        let _ = remove_where(&self.directory, |path| !ends_in(path, SIGN_IN) && is_old(path));
    }
}

/// Removes the files whose names start with `digest`.
pub(super) fn remove_named(directory: &Path, digest: &str) {
    let is_named =
        |path: &Path| path.file_name().is_some_and(|it| it.to_string_lossy().starts_with(digest));
    match remove_where(directory, is_named) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            log::warn!("cannot clear {}: {error}", directory.display());
        }
        _ => {}
    }
}

/// Removes every token and sign-in from a `cache_dir`, and returns how many entries and sign-ins
/// that was. Other files stay.
pub fn clear_cache_dir(directory: impl AsRef<Path>) -> Result<usize> {
    // Read as the setting is, so that both name one directory.
    let setting = Value::path(Name::CacheDir, directory.as_ref())?.checked(Name::CacheDir)?;
    let directory = Environment::default().expand_home(setting.shown(Name::CacheDir).as_ref())?;
    let _alone = Lock::on_directory(&directory);
    match remove_where(&directory, |_| true) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(0),
        result => result.map_err(|error| {
            Error::config(
                format!("cannot clear {}: {error}", directory.display()),
                "check cache_dir and its permissions",
            )
        }),
    }
}

/// Returns how many entries and sign-ins went.
fn remove_where(directory: &Path, unwanted: impl Fn(&Path) -> bool) -> io::Result<usize> {
    let mut count = 0;
    // Locks go first: a fetch that ends later writes nothing, and the second pass sees the others.
    for endings in [&[LOCK][..], &[UNFINISHED, TOKEN, SIGN_IN]] {
        for entry in fs::read_dir(directory)? {
            let path = entry?.path();
            if is_ours(&path) && endings.iter().any(|it| ends_in(&path, it)) && unwanted(&path) {
                match fs::remove_file(&path) {
                    Ok(()) if ends_in(&path, TOKEN) || ends_in(&path, SIGN_IN) => count += 1,
                    Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                    _ => {}
                }
            }
        }
    }
    Ok(count)
}

pub(super) fn is_ours(path: &Path) -> bool {
    let is_digest = |text: &str| text.len() == 32 && text.bytes().all(|it| it.is_ascii_hexdigit());
    path.file_stem().and_then(|it| it.to_str()).is_some_and(|it| it.splitn(2, '-').all(is_digest))
}
