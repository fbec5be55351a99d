//! Signals, which a library must leave to its program, and the directories of `exec`. All else that
//! depends on the operating system is in the library's `sys`.
//!
//! `unix` and `windows` offer the same names, and `unix` documents them.

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

use std::io;
use std::sync::Arc;

pub(crate) use os::{
    ENCRYPTS_IN_KEYCHAIN, NULL_DEVICE, StopRequest, act_as_witness, create_private_directory,
    exit_as, link_directory, private_temp_directory, run_program,
};

/// Makes Ctrl-C do nothing here. Unlike an ignored signal, that is not passed on to a child.
pub(crate) fn outlive_ctrl_c() -> io::Result<()> {
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default()).map(drop)
}
