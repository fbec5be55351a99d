//! Finding, starting and ending other programs.

use std::io;
use std::mem::MaybeUninit;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::ptr;

pub(crate) const PROGRAM_ENDINGS: &[&str] = &[""];

pub(crate) fn is_runnable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Starts a program in a process group of its own, with the signals that our threads block.
pub(crate) fn spawn_group(command: &mut Command) -> io::Result<Child> {
    // SAFETY: the hook makes only system calls, which are safe between fork and exec.
    unsafe {
        command.process_group(0).pre_exec(|| {
            let mut none = MaybeUninit::zeroed();
            libc::sigemptyset(none.as_mut_ptr());
            libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), ptr::null_mut());
            // The terminal's Ctrl-C no longer reaches it, so it ends with the thread that waits for it.
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    command.spawn()
}

pub(crate) fn kill_group(child: &mut Child) {
    // SAFETY: the child has not been waited for, so its id still names its group.
    unsafe { libc::killpg(child.id() as libc::pid_t, libc::SIGKILL) };
}
