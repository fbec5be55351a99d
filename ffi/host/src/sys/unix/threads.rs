//! Starting threads, also in the child of a `fork`.
//!
//! In a Rust program, each `std::thread` takes one process-wide lock as it starts and ends. After a
//! fork at such a moment, no `std::thread` ever starts in the child. So ours are plain pthreads.

use std::ffi::{CStr, CString, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

/// As for a `std::thread`. The default of musl is only 128 KiB.
const STACK_BYTES: usize = 2 << 20;

struct Start {
    name: CString,
    work: Box<dyn FnOnce() + Send>,
}

pub(in crate::sys) fn start_thread(name: &str, work: Box<dyn FnOnce() + Send>) -> io::Result<()> {
    let start = Box::into_raw(Box::new(Start { name: CString::new(name)?, work }));
    let (mut thread, mut attributes) = (MaybeUninit::zeroed(), MaybeUninit::zeroed());
    let attributes = attributes.as_mut_ptr();
    // SAFETY: the attributes are initialised before they are used. `start` is `Send`, and belongs
    // to the new thread if there is one.
    let status = with_signals_blocked(|| unsafe {
        libc::pthread_attr_init(attributes);
        libc::pthread_attr_setstacksize(attributes, STACK_BYTES);
        libc::pthread_attr_setdetachstate(attributes, libc::PTHREAD_CREATE_DETACHED);
        let status = libc::pthread_create(thread.as_mut_ptr(), attributes, run, start.cast());
        libc::pthread_attr_destroy(attributes);
        status
    });
    if status != 0 {
        // SAFETY: no thread has taken it.
        drop(unsafe { Box::from_raw(start) });
        return Err(io::Error::from_raw_os_error(status));
    }
    Ok(())
}

extern "C" fn run(start: *mut c_void) -> *mut c_void {
    // SAFETY: `start_thread` gave this box to this thread alone.
    let Start { name, work } = *unsafe { Box::from_raw(start.cast()) };
    set_name(&name);
    let _ = catch_unwind(AssertUnwindSafe(work));
    ptr::null_mut()
}

/// For debuggers and `top`.
fn set_name(_name: &CStr) {
    // SAFETY: the calls only read the name, which ends in a NUL.
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    unsafe {
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_NAME, _name.as_ptr());
        #[cfg(target_vendor = "apple")]
        libc::pthread_setname_np(_name.as_ptr());
    }
}

fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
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
