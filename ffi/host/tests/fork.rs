//! A forked child. Other tests' threads must not be forked with it, so this is a binary of its own.
#![cfg(unix)]
#![expect(unsafe_code, reason = "fork has no safe wrapper")]

use std::panic::{AssertUnwindSafe, catch_unwind};

use aztoken::{Client, Credential, Settings};
use aztoken_emulator::{CLIENT_ID, CLIENT_SECRET, Emulator, Fault, TENANT_ID};

/// Runs `work` in a child, which is killed if it hangs.
fn succeeds_in_a_child(work: impl FnOnce()) -> bool {
    let mut status = 0;
    // SAFETY: the child ends in `_exit`, so it never returns into the test harness.
    unsafe {
        let child = libc::fork();
        assert!(child >= 0, "fork failed");
        if child == 0 {
            libc::alarm(30);
            libc::_exit(catch_unwind(AssertUnwindSafe(work)).is_err().into());
        }
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
    }
    status == 0
}

#[test]
fn a_child_inherits_no_running_fetch_and_no_connection() {
    const SLOW: &str = "api://slow/.default";
    let emulator = Emulator::start();
    let settings = Settings::new().environment([("", ""); 0]).allowed_hosts(["127.0.0.1"]);
    let settings = settings.authority_host(emulator.https_url()).ca_file(emulator.ca_file());
    let settings = settings.tenant_id(TENANT_ID).client_id(CLIENT_ID).client_secret(CLIENT_SECRET);
    let credential = Credential::new(settings.clone()).unwrap();

    emulator.fail_next(1, Fault::Hang);
    std::thread::scope(|threads| {
        let slow = threads.spawn(|| credential.token(SLOW));
        emulator.wait_for_requests(1);
        credential.token("api://idle-connection/.default").unwrap();
        assert_eq!(emulator.connection_count(), 2);

        let succeeded = succeeds_in_a_child(|| {
            let token = credential.token(SLOW).unwrap();
            let rebuilt = Credential::new(settings).unwrap();
            assert_eq!(rebuilt.token(SLOW).unwrap().value(), token.value());
            Client::shared().settle();
        });
        emulator.release();
        assert!(succeeded);
        assert!(slow.join().unwrap().is_ok());
    });
    assert_eq!((emulator.request_count(), emulator.connection_count()), (3, 3));

    credential.token("api://afterwards/.default").unwrap();
    assert_eq!(emulator.connection_count(), 3, "the child spoiled the parent's connections");
}
