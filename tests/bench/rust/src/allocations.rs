//! Counts the allocations that a call makes.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

const CALLS: u32 = 100_000;

thread_local! {
    // Not an atomic, which would slow down whichever library allocates more.
    static COUNT: Cell<u64> = const { Cell::new(0) };
}

/// The system's allocator, with a count for each thread.
pub(crate) struct Counting;

// SAFETY: every call goes unchanged to `System`, and counting neither allocates nor panics.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count();
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count();
        // SAFETY: the caller keeps the same contract, and `System` made the block.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract, and `System` made the block.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn count() {
    COUNT.set(COUNT.get().wrapping_add(1));
}

/// The mean number of allocations in a call, after the thread's first.
pub(crate) fn per_call(call: impl Fn()) -> f64 {
    call();
    let before = COUNT.get();
    (0..CALLS).for_each(|_| call());
    (COUNT.get() - before) as f64 / f64::from(CALLS)
}
