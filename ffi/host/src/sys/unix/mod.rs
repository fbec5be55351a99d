//! Linux, macOS and their kin.

mod close_on_fork;
mod files;
mod fork;
mod programs;
mod readiness;
pub mod signals;
mod sockets;
mod time;

use std::mem::MaybeUninit;
use std::path::PathBuf;
use std::ptr;

pub(crate) use close_on_fork::CloseOnFork;
pub use files::*;
pub(super) use fork::watch_forks;
pub(crate) use programs::*;
pub use readiness::Readiness;
pub(crate) use sockets::connect;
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

pub(super) fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    let (mut all, mut before) = (MaybeUninit::zeroed(), MaybeUninit::zeroed());
    // SAFETY: both sets are valid memory, and each is filled before it is read.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE] {
            libc::sigdelset(all.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), before.as_mut_ptr());
    }
    let result = work();
    // SAFETY: `before` was filled above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut()) };
    result
}
