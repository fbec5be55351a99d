//! Directories that only their owner can enter.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;

const OWNER_ONLY: u32 = 0o700;

pub(crate) fn private_temp_directory(prefix: &str) -> io::Result<TempDir> {
    tempfile::Builder::new()
        .prefix(prefix)
        .permissions(Permissions::from_mode(OWNER_ONLY))
        .tempdir()
}
