//! The locks that processes take in the directory.

use std::path::PathBuf;
use std::time::Duration;

use crate::link::Link;
use crate::queues::Resource;
use crate::work::{Lock, LockFile, Outcome, Work};

/// A process holds the directory for one write, so one that takes longer has been stopped.
const LONGEST_DIRECTORY_WAIT: Duration = Duration::from_secs(2);

/// Keeps other processes out until it is dropped. Where no lock can be made, it keeps nobody out.
pub(crate) struct ProcessLock<'a> {
    link: &'a Link,
    lock: Option<Lock>,
}

impl<'a> ProcessLock<'a> {
    /// For one fetch. `None` while another has it.
    pub(super) async fn try_on_file(link: &'a Link, path: PathBuf) -> Option<Self> {
        match link.perform_at(Resource::CacheDir, Work::LockFile(path)).await {
            Ok(Outcome::Busy) => None,
            Ok(Outcome::Locked(lock)) => Some(Self { link, lock: Some(lock) }),
            _ => Some(Self { link, lock: None }),
        }
    }

    /// For one change to the sign-ins, which a sign-out must make without waiting for a fetch.
    pub(super) async fn on_directory(link: &'a Link, path: PathBuf) -> Self {
        match link.perform(Work::LockDirectory { path, patience: LONGEST_DIRECTORY_WAIT }).await {
            Ok(Outcome::Locked(lock)) => Self { link, lock: Some(lock) },
            _ => Self { link, lock: None },
        }
    }

    /// Clearing removes the locks too, which tells a fetch under way to leave nothing behind.
    pub(super) async fn was_cleared(&self) -> bool {
        was_removed(self.link, self.file()).await
    }

    /// To notice a clearing after the lock has been released.
    pub(crate) fn file(&self) -> Option<&LockFile> {
        self.lock.as_ref().map(|lock| &lock.file)
    }
}

pub(crate) async fn was_removed(link: &Link, file: Option<&LockFile>) -> bool {
    let Some(file) = file else { return false };
    let outcome = link.perform_at(Resource::CacheDir, Work::WasRemoved(file.clone())).await;
    matches!(outcome, Ok(Outcome::Flag(true)))
}
