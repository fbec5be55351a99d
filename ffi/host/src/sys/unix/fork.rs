//! The handlers that run around a `fork`. They wait only for threads that are inside an engine, where
//! none of the application's code runs except its `Clock`. To wait for other threads could deadlock:
//! Python forks while it holds the GIL, and those may be waiting for it.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use super::descriptors;
use crate::sys::per_process;

static FORKS_BEGUN: AtomicUsize = AtomicUsize::new(0);
static FORKS_ENDED: AtomicUsize = AtomicUsize::new(0);
/// `FORKS_BEGUN` as it was when a thread last gave up waiting for a fork.
static STALLED_AT: AtomicUsize = AtomicUsize::new(0);
static HOLDERS: AtomicUsize = AtomicUsize::new(0);

const POLL: Duration = Duration::from_micros(50);

/// A process that forks without a pause, or whose fork is stuck, must still get its tokens.
pub(super) const LONGEST_FORK_WAIT: Duration = Duration::from_secs(1);

/// The handlers that were installed first are the last to prepare a fork. Ours must be, or a handler of
/// the application's could wait for a lock whose holder is waiting for that fork to end.
#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static AT_LOAD: extern "C" fn() = {
    extern "C" fn at_load() {
        watch_forks();
    }
    at_load
};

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
    let mut waiting_for = None;
    loop {
        HOLDERS.fetch_add(1, SeqCst);
        let (holder, ended, begun) = (Holder, FORKS_ENDED.load(SeqCst), FORKS_BEGUN.load(SeqCst));
        if begun == ended || begun == STALLED_AT.load(SeqCst) {
            return holder;
        }
        drop(holder);
        match waiting_for {
            Some((fork, until)) if fork == begun && until < Instant::now() => {
                STALLED_AT.store(fork, SeqCst)
            }
            Some((fork, _)) if fork == begun => {}
            _ => waiting_for = Some((begun, Instant::now() + LONGEST_FORK_WAIT)),
        }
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
