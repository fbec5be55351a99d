//! All that depends on the operating system, and all of this crate's unsafe code.
#![allow(unsafe_code)]

use std::io;
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

pub(crate) use os::uptime_millis;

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
    use std::mem::MaybeUninit;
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

    pub(super) fn count_forks() {}

    pub(super) fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}
