//! Files that are this user's alone, and locks between processes.

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

/// Whether a file can be kept from other users. If not, what would write a secret must refuse.
pub const HAS_PRIVATE_FILES: bool = true;

/// Makes its parents too, and leaves one that exists as it is.
pub fn create_private_directory(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(path)
}

/// Follows no link and waits for no pipe. A new file is this user's alone.
pub(crate) fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
}

/// The group may read, since that is how Kubernetes hands a Secret to a user other than root.
pub fn is_open_to_others(metadata: &Metadata) -> bool {
    metadata.mode() & 0o027 != 0
}

pub(crate) fn is_removed(file: &File) -> bool {
    file.metadata().is_ok_and(|it| it.nlink() == 0)
}

/// Tells a file from a later one of the same name, even if that reuses its inode.
pub(crate) fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    let identity = |file: &Metadata| (file.dev(), file.ino(), file.created().ok());
    identity(one) == identity(other)
}

pub(crate) fn only_we_can_write(metadata: &Metadata) -> bool {
    // SAFETY: the call has no arguments and cannot fail.
    metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & 0o022 == 0
}

/// Fails with `WouldBlock` while another has the lock. It ends with its process at the latest.
pub(crate) fn try_lock(file: &File) -> io::Result<()> {
    flock(file, libc::LOCK_EX | libc::LOCK_NB)
}

pub(crate) fn unlock(file: &File) {
    let _ = flock(file, libc::LOCK_UN);
}

fn flock(file: &File, operation: libc::c_int) -> io::Result<()> {
    // SAFETY: the descriptor is open for as long as `file` is borrowed.
    let status = unsafe { libc::flock(file.as_raw_fd(), operation) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
