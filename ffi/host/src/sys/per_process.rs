//! State that must not be shared with the child of a `fork`.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

static FORKS: AtomicUsize = AtomicUsize::new(0);

/// Differs in the child after a `fork`.
#[inline]
pub(crate) fn generation() -> usize {
    FORKS.load(Ordering::Relaxed)
}

/// For the child's fork handler.
#[cfg(unix)]
pub(super) fn start_generation() {
    FORKS.fetch_add(1, Ordering::Relaxed);
}

/// A value that is made on first use, and made again after a `fork`.
///
/// The inherited one is abandoned, not dropped: its locks may be held by threads that did not
/// survive.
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

    /// This process's value, if it has been made.
    #[inline]
    pub(crate) fn get(&self) -> Option<&T> {
        self.latest().filter(|(born, _)| *born == generation()).map(|(_, value)| value)
    }

    #[inline]
    fn latest(&self) -> Option<&(usize, T)> {
        // SAFETY: the pointer is null or from `Box::into_raw`, and only `drop` frees it.
        unsafe { self.current.load(Ordering::Acquire).as_ref() }
    }

    #[cold]
    fn replace(&self, stale: *mut (usize, T), make: impl FnOnce() -> T) -> &T {
        super::os::watch_forks();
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
