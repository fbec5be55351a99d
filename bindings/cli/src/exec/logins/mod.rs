//! Private, empty logins for `az` and `azd`, so that the program cannot act as whoever is signed in.
//!
//! Each tool keeps its login and its settings in one directory, which a variable can move. The
//! program gets a temporary one, with a copy of the settings and nothing of the login.

mod az;
mod azd;
mod tool;

use std::path::Path;
use std::process::Command;

use aztoken::{Credential, Source};
use tempfile::TempDir;

use self::tool::Tool;
use crate::sys;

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
