//! The directory itself: who may write to it, and keeping it out of git.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use super::{SIGN_IN, TOKEN, UNFINISHED};
use crate::{Error, Result, sys};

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
