//! Locks between processes. A forked child holds none of its parent's.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use aztoken_engine::{Lock, LockFile, Outcome};

use crate::sys::{self, CloseOnFork};

const POLL: Duration = Duration::from_millis(2);

struct OpenFile {
    file: CloseOnFork<File>,
    /// A forked child has closed `file`, and recognises it by these.
    path: PathBuf,
    metadata: Metadata,
}

struct Guard(Arc<OpenFile>);

pub(super) fn lock_file(path: &Path) -> io::Result<Outcome> {
    let open = || sys::open_private(path, File::options().write(true).create(true));
    let guard = try_lock(path, open)?.filter(|guard| !guard.0.was_removed());
    // So that it is not taken for a leftover.
    let _ =
        guard.as_ref().and_then(|it| it.0.file.get()).map(|it| it.set_modified(SystemTime::now()));
    Ok(outcome(guard))
}

pub(super) fn lock_directory(path: &Path, patience: Duration) -> io::Result<Outcome> {
    let began = Instant::now();
    loop {
        match try_lock(path, || File::open(path))? {
            None if began.elapsed() <= patience => std::thread::sleep(POLL),
            guard => return Ok(outcome(guard)),
        }
    }
}

pub(super) fn was_removed(file: &LockFile) -> bool {
    file.downcast_ref().is_some_and(OpenFile::was_removed)
}

/// `None` while another has it.
fn try_lock(path: &Path, open: impl Fn() -> io::Result<File>) -> io::Result<Option<Guard>> {
    let file = CloseOnFork::open(open)?;
    let opened = file.get().ok_or(io::ErrorKind::NotFound)?;
    let metadata = opened.metadata()?;
    match sys::try_lock(opened) {
        Ok(()) => Ok(Some(Guard(Arc::new(OpenFile { file, path: path.into(), metadata })))),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
        Err(error) => Err(error),
    }
}

fn outcome(guard: Option<Guard>) -> Outcome {
    guard.map_or(Outcome::Busy, |it| {
        Outcome::Locked(Lock { file: it.0.clone(), guard: Box::new(it) })
    })
}

impl OpenFile {
    fn was_removed(&self) -> bool {
        match self.file.get() {
            Some(file) => sys::is_removed(file),
            None => !self.path.metadata().is_ok_and(|now| sys::is_same_file(&now, &self.metadata)),
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // Closing is not enough: a `LockFile`, or a child that is being forked, may keep it open.
        self.0.file.get().into_iter().for_each(sys::unlock);
    }
}
