//! The application's own fork handler, beside ours. It is a program of its own, since the handler must
//! be installed before the library is first used.
#![cfg(unix)]
#![expect(unsafe_code, reason = "fork has no safe wrapper")]

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use aztoken::{Credential, Settings};

static IS_PREPARING: AtomicBool = AtomicBool::new(false);
static HAS_TOKEN: AtomicBool = AtomicBool::new(false);

fn wait_until(flag: &AtomicBool) {
    while !flag.load(SeqCst) {
        thread::yield_now();
    }
}

/// Stands for a handler that takes a lock, which another thread holds while it gets a token.
extern "C" fn prepare() {
    IS_PREPARING.store(true, SeqCst);
    wait_until(&HAS_TOKEN);
}

#[test]
fn a_fork_whose_handler_waits_for_a_fetch_does_not_hold_that_fetch_up() {
    // SAFETY: the handler uses only atomics. The alarm ends a deadlock.
    unsafe {
        libc::pthread_atfork(Some(prepare), None, None);
        libc::alarm(60);
    }
    let settings = Settings::new().access_token("opaque").expires_on("2090-01-01T00:00:00Z");
    let credential = Credential::new(settings).unwrap();
    let fetcher = thread::spawn(move || {
        wait_until(&IS_PREPARING);
        let token = credential.token("api://a/.default");
        HAS_TOKEN.store(true, SeqCst);
        token.unwrap().value().to_owned()
    });
    // SAFETY: the child only exits.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(0),
            child => assert_eq!(libc::waitpid(child, std::ptr::null_mut(), 0), child),
        }
    }
    assert_eq!(fetcher.join().unwrap(), "opaque");
}
