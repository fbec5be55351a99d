//! Private, empty logins for `az` and `azd`, so that the program cannot act as whoever is signed in.
//!
//! Each tool keeps its login and its settings in one directory, which a variable can move. The
//! program gets a temporary one, with a copy of the settings and nothing of the login.

mod az;
mod azd;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use aztoken::{Cloud, Credential, Settings, Source};
use tempfile::TempDir;

use crate::sys;

struct Tool {
    /// The variable that moves its directory.
    variable: &'static str,
    /// That directory's name in the home directory.
    default_directory: &'static str,
    /// Variables that give it an identity even when nobody is signed in.
    other_logins: &'static [&'static str],
    /// Makes its private directory inside `parent`, sets its variables, and returns that directory.
    prepare: fn(parent: &Path, &Credential, &mut Command) -> io::Result<PathBuf>,
}

impl Tool {
    /// The directory that the tool uses outside `exec`. It may not exist.
    fn user_directory(&self) -> Option<PathBuf> {
        let moved =
            env::var_os(self.variable).and_then(|it| Settings::new().locate(it.as_ref()).ok());
        moved.or_else(|| Some(env::home_dir()?.join(self.default_directory)))
    }

    /// A file of that directory. One that cannot be read counts as missing.
    fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.user_directory()?.join(name)).ok()
    }

    /// Links those of the user's subdirectories that exist into `private`.
    fn share(&self, names: &[&str], private: &Path) {
        for name in names {
            let target = self.user_directory().map(|it| it.join(name)).filter(|it| it.is_dir());
            // Windows needs a privilege for this, and the tool has its uses without the link.
            if let Some(Err(error)) = target.map(|it| sys::link_directory(it, private.join(name))) {
                log::warn!("cannot link {name} into {}: {error}", private.display());
            }
        }
    }
}

/// Points `command` at private logins, which last until the result is dropped.
///
/// If they cannot be made, as on a read-only file system, the tools get a directory that cannot
/// exist. They then fail, and a program that does not use them still runs.
pub(crate) fn hide(command: &mut Command, credential: &Credential) -> Option<TempDir> {
    let tools: &[Tool] = match credential.source() {
        Source::AzureCli => &[azd::TOOL],
        Source::AzureDeveloperCli if azd::delegates_to_az() => &[],
        Source::AzureDeveloperCli => &[az::TOOL],
        _ => &[az::TOOL, azd::TOOL],
    };
    let parent = sys::private_temp_directory("aztoken-exec-");
    for tool in tools {
        let prepared = parent.as_ref().map_err(ToString::to_string).and_then(|parent| {
            (tool.prepare)(parent.path(), credential, command).map_err(|error| error.to_string())
        });
        let directory = prepared.unwrap_or_else(|error| {
            log::warn!("cannot make a private directory for {}: {error}", tool.variable);
            Path::new(sys::NULL_DEVICE).join("aztoken-needs-a-writable-TMPDIR")
        });
        command.env(tool.variable, directory);
        for variable in tool.other_logins {
            command.env_remove(variable);
        }
    }
    parent.ok()
}

/// The name that both tools have for the cloud, unless it is unknown to them.
fn cloud_name(cloud: &Cloud<'_>) -> Option<&'static str> {
    cloud.names_in_tools().into_iter().find(|(tool, _)| *tool == "az")?.1
}
