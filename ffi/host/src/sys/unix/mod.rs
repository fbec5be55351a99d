//! Linux, macOS and their kin.

mod close_on_fork;
mod files;
mod fork;
mod programs;
mod readiness;
pub mod signals;
mod sockets;
mod threads;
mod time;

use std::path::PathBuf;

pub(crate) use close_on_fork::CloseOnFork;
pub use files::*;
pub(super) use fork::watch_forks;
pub(crate) use programs::*;
pub use readiness::Readiness;
pub(crate) use sockets::connect;
pub(super) use threads::start_thread;
pub(crate) use time::*;

use crate::settings::Environment;

/// Where Azure Arc's agent is, if it is installed.
pub(crate) fn arc_agent(_: &Environment) -> Option<PathBuf> {
    Some("/opt/azcmagent/bin/himds".into())
}

/// Where that agent keeps its keys, if not in the core's default directory.
pub(crate) fn arc_key_directory(_: &Environment) -> Option<String> {
    None
}
