//! A child has none of its parent's connections and locks.

use std::fs::File;
use std::io::Read;
use std::net::TcpListener;
use std::os::fd::AsRawFd;
use std::time::Duration;

use aztoken::{Client, Credential};
use aztoken_emulator::Fault;

use crate::support::*;

/// How many of this process's descriptors hold a lock.
#[cfg(target_os = "linux")]
pub(crate) fn locks_held() -> usize {
    let descriptors = std::fs::read_dir("/proc/self/fdinfo").unwrap();
    let reports = descriptors.filter_map(|it| std::fs::read_to_string(it.ok()?.path()).ok());
    reports.filter(|report| report.contains("FLOCK")).count()
}

/// Starts a process that runs `start`, and kills it once `has_started` has returned and the process
/// has forked. Its child, which never calls the library, lives on while `afterwards` runs.
fn daemonise<T, U>(
    start: impl FnOnce() -> T,
    has_started: impl FnOnce() -> U,
    afterwards: impl FnOnce(U),
) {
    let (ours, theirs) = Line::pair();
    let (_silent, never) = Line::pair();
    let parent = Child::fork(|| {
        let _started = start();
        theirs.wait();
        Child::fork(|| {
            theirs.tell();
            theirs.wait();
            theirs.tell();
        });
        never.wait();
    });
    let started = has_started();
    ours.tell();
    ours.wait();
    parent.kill();
    afterwards(started);
    // The answer shows that the child was alive all along.
    ours.tell();
    ours.wait();
}

#[test]
fn a_lock_ends_with_a_holder_that_forked_and_was_killed() {
    let scene = Scene::new();
    let directory = tempfile::tempdir().unwrap();
    let settings = scene.secret().cache_dir(directory.path());
    let is_locked = || {
        let lock = directory.path().read_dir().unwrap().next().unwrap().unwrap();
        let file = File::open(lock.path()).unwrap();
        // SAFETY: the descriptor is open.
        unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) != 0 }
    };
    scene.emulator.fail_next(1, Fault::Hang);
    daemonise(
        || scene.credential(settings.clone()).token_async(SCOPE),
        || {
            scene.emulator.wait_for_requests(1);
            assert!(is_locked());
        },
        |()| {
            assert!(!is_locked());
            value(&scene.credential(settings.clone()), SCOPE);
        },
    );
    scene.emulator.release();
}

#[test]
fn a_connection_ends_with_a_process_that_forked_and_was_killed() {
    let scene = Scene::new();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let settings =
        scene.secret().authority_host(format!("http://{}", server.local_addr().unwrap()));
    daemonise(
        || scene.credential(settings).token_async(SCOPE),
        || server.accept().unwrap().0,
        |mut connection| {
            connection.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
            connection.read_to_end(&mut Vec::new()).expect("the connection is still open");
        },
    );
}

#[test]
fn a_child_leaves_its_parent_the_lock_and_touches_no_descriptor_that_it_reuses() {
    let scene = Scene::new();
    let directory = tempfile::tempdir().unwrap();
    let client = Client::new();
    let credential = client.credential(scene.secret().cache_dir(directory.path())).unwrap();
    scene.emulator.fail_next(1, Fault::Hang);
    let mut call = Some(credential.token_async(SCOPE));
    scene.emulator.wait_for_requests(1);
    value(&credential, OTHER_SCOPE);
    let mut handles = Some((credential, client.clone()));
    assert!(succeeds_in_a_child(|| {
        // These take the lowest numbers, which the parent's lock and sockets have left free.
        let own: Vec<_> = (0..32).map(|_| File::open("/dev/null").unwrap()).collect();
        let check = || own.iter().for_each(|file| assert!(file.metadata().is_ok()));
        value(&handles.as_ref().unwrap().0, "api://third/.default");
        drop((call.take(), handles.take()));
        assert!(succeeds_in_a_child(check));
        check();
    }));
    #[cfg(target_os = "linux")]
    assert_eq!(locks_held(), 1);
    scene.emulator.release();
    client.settle();
}

#[test]
fn a_child_inherits_no_running_fetch_and_no_connection() {
    const SLOW: &str = "api://slow/.default";
    let scene = Scene::new();
    let (emulator, settings) = (&scene.emulator, scene.secret_over_tls());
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
