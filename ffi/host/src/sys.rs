//! All that depends on the operating system, and all of this crate's unsafe code.
#![allow(unsafe_code)]

use std::io;
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

mod private_files;
#[cfg(unix)]
pub mod signals;

pub(crate) use os::{
    PROGRAM_ENDINGS, from_local_time, is_runnable, kill_group, spawn_group, uptime_millis,
};
pub(crate) use private_files::*;

static FORKS: AtomicUsize = AtomicUsize::new(0);

/// Differs in the child after a `fork`.
#[inline]
pub(crate) fn generation() -> usize {
    FORKS.load(Ordering::Relaxed)
}

/// A value that is made on first use, and made again after a `fork`.
///
/// The inherited one is abandoned, not dropped: its locks may be held by threads that did not
/// survive, and its sockets still belong to the parent.
pub struct PerProcess<T> {
    current: AtomicPtr<(usize, T)>,
    owns: PhantomData<std::sync::OnceLock<T>>,
}

impl<T> PerProcess<T> {
    /// Holds nothing yet.
    #[expect(clippy::new_without_default, reason = "it is made in constants")]
    pub const fn new() -> Self {
        Self { current: AtomicPtr::new(ptr::null_mut()), owns: PhantomData }
    }

    /// This process's value. Threads that race may each call `make`, and one wins.
    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        let seen = self.current.load(Ordering::Acquire);
        // SAFETY: the pointer is null or from `Box::into_raw`, and only `drop` frees it.
        match unsafe { seen.as_ref() } {
            Some((born, value)) if *born == generation() => value,
            _ => self.replace(seen, make),
        }
    }

    #[cold]
    fn replace(&self, stale: *mut (usize, T), make: impl FnOnce() -> T) -> &T {
        os::count_forks();
        let fresh = Box::into_raw(Box::new((generation(), make())));
        let swap = self.current.compare_exchange(stale, fresh, Ordering::AcqRel, Ordering::Acquire);
        let winner = swap.map(|_| fresh).unwrap_or_else(|winner| {
            // SAFETY: `fresh` lost the race, so nothing else has seen it.
            drop(unsafe { Box::from_raw(fresh) });
            winner
        });
        // SAFETY: the winner is from `Box::into_raw`, and only `drop` frees it.
        unsafe { &(*winner).1 }
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        let current = *self.current.get_mut();
        // SAFETY: the pointer is null or from `Box::into_raw`, and no borrow of it is left.
        unsafe {
            if current.as_ref().is_some_and(|(born, _)| *born == generation()) {
                drop(Box::from_raw(current));
            }
        }
    }
}

/// Starts a detached thread that takes none of the program's signals.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    // Boxed, so that the code that starts a thread is there once.
    let work: Box<dyn FnOnce() + Send> = Box::new(work);
    os::with_signals_blocked(|| std::thread::Builder::new().name(name.into()).spawn(work)).map(drop)
}

/// Random bytes, for jitter and for ids that must not repeat.
pub(crate) fn random<const N: usize>() -> [u8; N] {
    use std::hash::BuildHasher;
    let mut bytes = [0; N];
    if getrandom::getrandom(&mut bytes).is_err() {
        // Nothing secret is made from these, so a lesser source beats an error.
        bytes.fill_with(|| std::hash::RandomState::new().hash_one(uptime_millis()) as u8);
    }
    bytes
}

#[cfg(unix)]
mod os {
    use std::io;
    use std::mem::MaybeUninit;
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::{Child, Command};
    use std::ptr;
    use std::sync::atomic::{AtomicBool, Ordering};

    #[cfg(any(target_os = "linux", target_os = "android"))]
    const COUNTS_SUSPEND: libc::clockid_t = libc::CLOCK_BOOTTIME;
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    const COUNTS_SUSPEND: libc::clockid_t = libc::CLOCK_MONOTONIC;

    #[inline]
    pub(crate) fn uptime_millis() -> u64 {
        let mut time = MaybeUninit::<libc::timespec>::zeroed();
        // SAFETY: the call writes only to `time`, for which zeroes are valid too.
        let time = unsafe {
            libc::clock_gettime(COUNTS_SUSPEND, time.as_mut_ptr());
            time.assume_init()
        };
        time.tv_sec as u64 * 1000 + u64::from(time.tv_nsec as u32 / 1_000_000)
    }

    /// The real time of `seconds` since 1970 on the local calendar.
    pub(crate) fn from_local_time(seconds: i64) -> Option<i64> {
        let (seconds, mut calendar) = (seconds as libc::time_t, MaybeUninit::<libc::tm>::zeroed());
        // SAFETY: both calls touch only `calendar`, for which zeroes are valid.
        let time = unsafe {
            let calendar = libc::gmtime_r(&seconds, calendar.as_mut_ptr()).as_mut()?;
            calendar.tm_isdst = -1;
            libc::mktime(calendar)
        };
        u64::try_from(time).ok()?.try_into().ok()
    }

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

    pub(super) fn count_forks() {
        extern "C" fn in_child() {
            super::FORKS.fetch_add(1, Ordering::Relaxed);
        }
        // Not a `Once`, which a fork could catch half done. Counting a fork twice is harmless.
        static HOOKED: AtomicBool = AtomicBool::new(false);
        if !HOOKED.load(Ordering::Acquire) {
            // SAFETY: the handler only adds to an atomic, which is safe after a fork.
            let hooked = unsafe { libc::pthread_atfork(None, None, Some(in_child)) } == 0;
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
}

#[cfg(windows)]
mod os {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetTickCount64() -> u64;
    }

    pub(crate) fn uptime_millis() -> u64 {
        GetTickCount64()
    }

    pub(crate) fn from_local_time(_: i64) -> Option<i64> {
        None
    }

    pub(crate) const PROGRAM_ENDINGS: &[&str] = &[".exe", ".cmd", ""];

    pub(crate) fn is_runnable(path: &std::path::Path) -> bool {
        path.is_file()
    }

    pub(crate) fn spawn_group(
        command: &mut std::process::Command,
    ) -> std::io::Result<std::process::Child> {
        command.spawn()
    }

    pub(crate) fn kill_group(child: &mut std::process::Child) {
        let _ = child.kill();
    }

    pub(super) fn count_forks() {}

    pub(super) fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}
