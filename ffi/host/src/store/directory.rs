//! The directory itself: who may write to it, and the locks in it.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use super::{SIGN_IN, TOKEN, UNFINISHED};
use crate::{Error, Result, sys};

/// A process holds the directory for one write, so one that takes longer has been stopped.
const LONGEST_DIRECTORY_WAIT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(2);

/// Makes the directory if it is missing, and refuses one in which others could plant a token.
pub(super) fn open(directory: &Path) -> Result<()> {
    if !sys::HAS_PRIVATE_FILES {
        let message = "cache_dir needs Unix: here its files cannot be kept from other users";
        return Err(Error::config(message, "remove cache_dir"));
    }
    if let Err(error) = sys::create_private_directory(directory) {
        log::warn!("cannot make {}: {error}", directory.display());
    }
    match directory.metadata() {
        Ok(metadata) if !metadata.is_dir() || !sys::only_we_can_write(&metadata) => {
            let shown = directory.display();
            Err(Error::config(
                format!("cache_dir {shown} is not a directory that only this user can write"),
                "name a directory of your own, with mode 700",
            ))
        }
        _ => Ok(()),
    }
}

/// Inside a repository, `git add .` would commit the tokens. Only our own names are ignored, since
/// the directory may hold the user's files too.
pub(super) fn hide_from_git(directory: &Path) {
    if !directory.ancestors().any(|folder| folder.join(".git").exists()) {
        return;
    }
    let digest = "[0-9a-f]".repeat(32);
    let patterns = [TOKEN, SIGN_IN, UNFINISHED, super::LOCK].map(|it| format!("/{digest}*.{it}\n"));
    let _ = sys::open_private(
        &directory.join(".gitignore"),
        File::options().write(true).create_new(true),
    )
    .and_then(|mut file| writeln!(file, "{}/.gitignore", patterns.concat()));
}

/// Keeps other processes out until it is dropped.
///
/// It has no file where none can be made or locked, and then keeps nobody from anything.
pub(crate) struct Lock(Option<File>);

impl Lock {
    /// For one fetch. `None` while another has it.
    pub(super) fn try_on_file(path: &Path) -> Option<Self> {
        let file = sys::open_private(path, File::options().write(true).create(true));
        let lock = Self::try_on(file)?;
        // So that it is not taken for a leftover.
        lock.0.iter().for_each(|file| _ = file.set_modified(SystemTime::now()));
        (!lock.was_cleared()).then_some(lock)
    }

    /// For one change to the sign-ins, which a sign-out must make without waiting for a fetch.
    pub(super) fn on_directory(directory: &Path) -> Self {
        let began = Instant::now();
        loop {
            match Self::try_on(File::open(directory)) {
                Some(lock) => return lock,
                None if began.elapsed() > LONGEST_DIRECTORY_WAIT => return Self(None),
                None => std::thread::sleep(POLL),
            }
        }
    }

    /// Clearing removes the locks too, which tells a fetch under way to leave nothing behind.
    pub(crate) fn was_cleared(&self) -> bool {
        self.0.as_ref().is_some_and(sys::is_removed)
    }

    /// A handle for [`was_cleared`](Self::was_cleared) that outlives the lock, and holds up nobody.
    pub(crate) fn watch(&self) -> Self {
        Self(self.0.as_ref().and_then(|file| file.try_clone().ok()))
    }

    fn try_on(file: io::Result<File>) -> Option<Self> {
        match file.and_then(|file| sys::try_lock(&file).map(|()| file)) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => None,
            file => Some(Self(file.ok())),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a forked child may have the file too.
        self.0.iter().for_each(sys::unlock);
    }
}
