//! The locks that processes take in the directory. A forked child holds none of its parent's.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crate::sys::{self, CloseOnFork};

/// A process holds the directory for one write, so one that takes longer has been stopped.
const LONGEST_DIRECTORY_WAIT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(2);

/// Keeps other processes out until it is dropped.
///
/// It has no file where none can be made or locked, and then keeps nobody from anything.
pub(crate) struct Lock(Option<Arc<LockFile>>);

/// A lock's file, which shows whether the directory has been cleared. It holds up nobody.
pub(crate) struct LockFile {
    file: CloseOnFork<File>,
    /// A forked child has closed `file`, and recognises it by these.
    path: PathBuf,
    metadata: Metadata,
}

impl Lock {
    /// For one fetch. `None` while another has it.
    pub(super) fn try_on_file(path: &Path) -> Option<Self> {
        let open = || sys::open_private(path, File::options().write(true).create(true));
        let lock = Self::try_on(path, open)?;
        // So that it is not taken for a leftover.
        let _ = lock.open_file().map(|file| file.set_modified(SystemTime::now()));
        (!lock.was_cleared()).then_some(lock)
    }

    /// For one change to the sign-ins, which a sign-out must make without waiting for a fetch.
    pub(super) fn on_directory(directory: &Path) -> Self {
        let began = Instant::now();
        loop {
            match Self::try_on(directory, || File::open(directory)) {
                Some(lock) => return lock,
                None if began.elapsed() > LONGEST_DIRECTORY_WAIT => return Self(None),
                None => std::thread::sleep(POLL),
            }
        }
    }

    /// Clearing removes the locks too, which tells a fetch under way to leave nothing behind.
    pub(crate) fn was_cleared(&self) -> bool {
        self.0.as_deref().is_some_and(LockFile::was_cleared)
    }

    /// To notice a clearing after the lock has been released.
    pub(crate) fn file(&self) -> Option<Arc<LockFile>> {
        self.0.clone()
    }

    fn try_on(path: &Path, open: impl Fn() -> io::Result<File>) -> Option<Self> {
        let locked = CloseOnFork::open(open).and_then(|file| {
            let opened = file.get().ok_or(io::ErrorKind::NotFound)?;
            let metadata = opened.metadata()?;
            sys::try_lock(opened)?;
            Ok(Arc::new(LockFile { file, path: path.into(), metadata }))
        });
        match locked {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => None,
            locked => Some(Self(locked.ok())),
        }
    }

    fn open_file(&self) -> Option<&File> {
        self.0.as_ref()?.file.get()
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a `LockFile`, or a child that is being forked, may keep it open.
        self.open_file().into_iter().for_each(sys::unlock);
    }
}

impl LockFile {
    pub(crate) fn was_cleared(&self) -> bool {
        match self.file.get() {
            Some(file) => sys::is_removed(file),
            None => !self.path.metadata().is_ok_and(|now| sys::is_same_file(&now, &self.metadata)),
        }
    }
}
