//! Linux, macOS and their kin.

mod files;
mod programs;
mod readiness;
pub mod signals;
mod time;

use std::mem::MaybeUninit;
use std::path::PathBuf;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

pub use files::*;
pub(crate) use programs::*;
pub use readiness::Readiness;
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

/// Has each later child call `hook`, which must be the same every time and safe in a signal handler.
pub(super) fn call_after_fork(hook: extern "C" fn()) {
    // Not a `Once`, which a fork could catch half done. Counting a fork twice is harmless.
    static HOOKED: AtomicBool = AtomicBool::new(false);
    if !HOOKED.load(Ordering::Acquire) {
        // SAFETY: the one hook only adds to an atomic, which is safe after a fork.
        let hooked = unsafe { libc::pthread_atfork(None, None, Some(hook)) } == 0;
        HOOKED.store(hooked, Ordering::Release);
    }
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
