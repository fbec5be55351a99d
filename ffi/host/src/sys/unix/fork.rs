//! The handlers that run around a `fork`. They wait only for threads that are inside an engine, where
//! none of the application's code runs: Python forks while it holds the GIL, for which any other thread
//! of ours may be waiting.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use super::descriptors;
use crate::sys::per_process;

static FORKS_BEGUN: AtomicUsize = AtomicUsize::new(0);
static FORKS_ENDED: AtomicUsize = AtomicUsize::new(0);
static HOLDERS: AtomicUsize = AtomicUsize::new(0);

const POLL: Duration = Duration::from_micros(50);

/// Installs the handlers, unless that has been done.
pub(in crate::sys) fn watch_forks() {
    // Not a `Once`, which a fork could catch half done. Running the handlers twice is harmless.
    static INSTALLED: AtomicBool = AtomicBool::new(false);
    if !INSTALLED.load(SeqCst) {
        // SAFETY: the handlers use only atomics and async-signal-safe calls.
        let status = unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
        INSTALLED.store(status == 0, SeqCst);
    }
}

/// Runs `work`, and also returns whether any thread was in `fork` meanwhile.
pub(super) fn noticing_forks<T>(work: impl FnOnce() -> T) -> (T, bool) {
    watch_forks();
    let ended_before = FORKS_ENDED.load(SeqCst);
    let result = work();
    (result, FORKS_BEGUN.load(SeqCst) != ended_before)
}

/// Waits for any `fork` under way to end, and delays the next until the result is dropped. So a child
/// finds no lock held that was taken and released in between.
pub(crate) fn hold_off_forks() -> impl Sized {
    struct Holder;
    impl Drop for Holder {
        fn drop(&mut self) {
            HOLDERS.fetch_sub(1, SeqCst);
        }
    }
    loop {
        HOLDERS.fetch_add(1, SeqCst);
        let holder = Holder;
        if FORKS_ENDED.load(SeqCst) == FORKS_BEGUN.load(SeqCst) {
            return holder;
        }
        drop(holder);
        std::thread::sleep(POLL);
    }
}

extern "C" fn before() {
    FORKS_BEGUN.fetch_add(1, SeqCst);
    while HOLDERS.load(SeqCst) > 0 {
        std::thread::sleep(POLL);
    }
}

extern "C" fn in_parent() {
    FORKS_ENDED.fetch_add(1, SeqCst);
}

extern "C" fn in_child() {
    // Forks that other threads had begun never end here.
    FORKS_ENDED.store(FORKS_BEGUN.load(SeqCst), SeqCst);
    // A thread may have been about to give way to this fork.
    HOLDERS.store(0, SeqCst);
    per_process::start_generation();
    descriptors::close_all();
}
