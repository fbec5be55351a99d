//! Files that are this user's alone, and locks between processes.

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

/// Differs after a reboot, where the system tells.
pub(crate) fn boot_id() -> Option<String> {
    Some(std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().to_owned())
}

pub(crate) fn create_private_directory(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)
}

/// For writing.
pub(crate) fn private_file() -> OpenOptions {
    let mut options = plain_file();
    options.write(true);
    options
}

/// For reading, if nobody else can have written it.
pub(crate) fn open_own_file(path: &Path) -> Option<File> {
    let file = plain_file().read(true).open(path).ok()?;
    file.metadata().is_ok_and(|it| it.is_file() && only_we_can_write(&it)).then_some(file)
}

/// Follows no link, and waits for no pipe.
fn plain_file() -> OpenOptions {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    options
}

#[cfg(unix)]
pub(crate) fn is_removed(file: &File) -> bool {
    file.metadata().is_ok_and(|it| it.nlink() == 0)
}

#[cfg(unix)]
pub(crate) fn only_we_can_write(metadata: &Metadata) -> bool {
    // SAFETY: the call has no arguments and cannot fail.
    metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & 0o022 == 0
}

/// Fails with `WouldBlock` while another has the lock. It ends with its process at the latest.
#[cfg(unix)]
pub(crate) fn try_lock(file: &File) -> io::Result<()> {
    flock(file, libc::LOCK_EX | libc::LOCK_NB)
}

#[cfg(unix)]
pub(crate) fn unlock(file: &File) {
    let _ = flock(file, libc::LOCK_UN);
}

#[cfg(unix)]
fn flock(file: &File, operation: libc::c_int) -> io::Result<()> {
    // SAFETY: the descriptor is open for as long as `file` is borrowed.
    let status = unsafe { libc::flock(std::os::fd::AsRawFd::as_raw_fd(file), operation) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Access lists are not read, so no directory is known to be safe.
#[cfg(not(unix))]
pub(crate) fn only_we_can_write(_: &Metadata) -> bool {
    false
}

#[cfg(not(unix))]
pub(crate) fn is_removed(_: &File) -> bool {
    false
}

#[cfg(not(unix))]
pub(crate) fn try_lock(_: &File) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(not(unix))]
pub(crate) fn unlock(_: &File) {}
