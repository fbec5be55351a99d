//! What `az` and `azd` have in common.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use aztoken::{Cloud, Credential};

use crate::{options, sys};

pub(super) struct Tool {
    /// The variable that moves its directory.
    pub(super) variable: &'static str,
    /// That directory's name in the home directory.
    pub(super) default_directory: &'static str,
    /// Variables that give it an identity even when nobody is signed in.
    pub(super) other_logins: &'static [&'static str],
    /// Makes its private directory inside `parent`, sets its variables, and returns that directory.
    pub(super) prepare: fn(parent: &Path, &Credential, &mut Command) -> io::Result<PathBuf>,
}

impl Tool {
    /// The directory that the tool uses outside `exec`. It may not exist.
    pub(super) fn user_directory(&self) -> Option<PathBuf> {
        let moved = env::var_os(self.variable).and_then(|it| options::locate(it.as_ref()).ok());
        moved.or_else(|| Some(env::home_dir()?.join(self.default_directory)))
    }

    /// A file of that directory. One that cannot be read counts as missing.
    pub(super) fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.user_directory()?.join(name)).ok()
    }

    /// Links those of the user's subdirectories that exist into `private`.
    pub(super) fn share(&self, names: &[&str], private: &Path) {
        for name in names {
            let target = self.user_directory().map(|it| it.join(name)).filter(|it| it.is_dir());
            // Windows needs a privilege for this, and the tool has its uses without the link.
            if let Some(Err(error)) = target.map(|it| sys::link_directory(it, private.join(name))) {
                log::warn!("cannot link {name} into {}: {error}", private.display());
            }
        }
    }
}

/// The name that both tools have for the cloud, unless it is unknown to them.
pub(super) fn cloud_name(cloud: &Cloud<'_>) -> Option<&'static str> {
    cloud.names_in_tools().into_iter().find(|(tool, _)| *tool == "az")?.1
}
