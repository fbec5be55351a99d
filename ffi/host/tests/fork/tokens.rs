//! A child keeps what its parent had cached.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use aztoken::{Client, Credential, ErrorKind};
use aztoken_emulator::{Fault, Identity, SYSTEM_ASSIGNED_CLIENT_ID};

use crate::support::*;

#[test]
fn a_credential_built_anew_in_a_child_or_grandchild_gets_the_parents_tokens() {
    let scene = Scene::new();
    for settings in [scene.secret(), scene.managed_identity()] {
        let parents = value(&scene.credential(settings.clone()), SCOPE);
        let check = || assert_eq!(value(&scene.credential(settings.clone()), SCOPE), parents);
        assert!(succeeds_in_a_child(|| {
            assert!(succeeds_in_a_child(check), "while its parent has not used the library");
            check();
            assert!(succeeds_in_a_child(check));
        }));
    }
    assert_eq!(scene.emulator.request_count(), 2);
}

#[test]
fn a_child_stays_bound_to_its_parents_principal() {
    let scene = Scene::new();
    let credential = scene.credential(scene.managed_identity());
    value(&credential, SCOPE);
    // Now only the credential knows who answered.
    credential.forget();
    scene.emulator.remove_identity(SYSTEM_ASSIGNED_CLIENT_ID);
    scene.emulator.add_identity(Identity::system_assigned("another-client", "another-object"));
    assert!(succeeds_in_a_child(|| {
        let error = scene.credential(scene.managed_identity()).token(SCOPE).unwrap_err();
        assert!(error.message().contains("another tenant or identity"), "{error}");
    }));
}

#[test]
fn a_child_does_not_read_a_custom_cloud_again() {
    let scene = Scene::new();
    let settings = scene.secret_over_tls().metadata_host(scene.emulator.https_url());
    let parents = value(&scene.credential(settings.clone()), SCOPE);
    let before = scene.emulator.request_count();
    assert!(succeeds_in_a_child(|| assert_eq!(value(&scene.credential(settings), SCOPE), parents)));
    assert_eq!(scene.emulator.request_count(), before);
}

#[test]
fn a_child_waits_out_its_parents_back_off() {
    let scene = Scene::new();
    let credential = scene.credential(scene.secret());
    scene.emulator.fail_next(1, Fault::throttled(600));
    credential.token(SCOPE).unwrap_err();
    assert!(succeeds_in_a_child(|| {
        let error = credential.token(SCOPE).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert_eq!(error.retry_after(), Some(Duration::from_secs(600)));
        scene.pass(600);
        value(&credential, SCOPE);
    }));
    assert_eq!(scene.emulator.request_count(), 2);
}

#[test]
fn a_child_serves_and_refreshes_a_token_that_its_parent_was_refreshing() {
    let scene = Scene::new();
    let credential = scene.credential(scene.secret());
    let parents = value(&credential, SCOPE);
    scene.pass(2000);
    scene.emulator.fail_next(1, Fault::Hang);
    value(&credential, SCOPE);
    scene.emulator.wait_for_requests(2);
    assert!(succeeds_in_a_child(|| {
        assert_eq!(value(&credential, SCOPE), parents);
        scene.client.settle();
        assert_ne!(value(&credential, SCOPE), parents);
    }));
    scene.emulator.release();
    scene.client.settle();
}

#[test]
fn a_child_drops_inherited_tokens_if_the_uptime_goes_back() {
    let scene = Scene::new();
    let credential = scene.credential(scene.secret());
    let parents = value(&credential, SCOPE);
    assert!(succeeds_in_a_child(|| {
        scene.clock.0.store(5, Ordering::SeqCst);
        assert_ne!(value(&credential, SCOPE), parents);
    }));
}

#[test]
fn keep_warm_resumes_with_a_childs_first_hit_and_ends_with_its_credential() {
    let scene = Scene::new();
    let credential = scene.credential(scene.secret().keep_warm([SCOPE]));
    let parents = value(&credential, OTHER_SCOPE);
    scene.client.settle();
    let refreshes_after_a_hit = |credential: &Credential| {
        assert_eq!(value(credential, OTHER_SCOPE), parents);
        scene.client.settle();
        assert_eq!(scene.client.stats().fetches, 0);
        scene.pass(2000);
        assert_eq!(scene.client.stats().fetches, 1);
    };
    assert!(succeeds_in_a_child(|| {
        value(&credential, OTHER_SCOPE);
        assert!(succeeds_in_a_child(|| refreshes_after_a_hit(&credential)));
        refreshes_after_a_hit(&credential);
        drop(credential);
        scene.pass(2000);
        assert_eq!(scene.client.stats().fetches, 1);
    }));
}

#[test]
fn what_a_child_forgets_its_parent_keeps() {
    let scene = Scene::new();
    let credential = scene.credential(scene.secret());
    let parents = value(&credential, SCOPE);
    assert!(succeeds_in_a_child(|| {
        assert_eq!(scene.client.stats().entries, 1);
        credential.forget();
        assert_eq!(scene.client.stats().entries, 0);
        assert!(succeeds_in_a_child(|| assert_ne!(value(&credential, SCOPE), parents)));
    }));
    assert_eq!(value(&credential, SCOPE), parents);
}

#[test]
fn a_fork_can_come_at_any_moment_of_a_busy_loop_of_fetches() {
    let scene = Scene::new();
    let directory = tempfile::tempdir().unwrap();
    let client = Client::new();
    let steady = scene.managed_identity();
    let parents = value(&client.credential(steady.clone()).unwrap(), SCOPE);
    let busy = [
        scene.secret().keep_warm([OTHER_SCOPE]),
        scene.secret().cache_dir(directory.path()),
        steady.clone().msi_endpoint(scene.emulator.imds_url().replace("127.0.0.1", "localhost")),
    ];
    let is_over = AtomicBool::new(false);
    let fetch_anew = |settings: &aztoken::Settings| {
        let credential = client.credential(settings.clone()).unwrap();
        credential.forget();
        value(&credential, SCOPE);
    };
    let in_child = || {
        #[cfg(target_os = "linux")]
        assert_eq!(crate::descriptors::locks_held(), 0);
        assert_eq!(value(&client.credential(steady.clone()).unwrap(), SCOPE), parents);
        busy.iter().for_each(fetch_anew);
    };
    // What the process sets up only once is not under test.
    busy.iter().for_each(fetch_anew);
    let all_succeeded = std::thread::scope(|threads| {
        for settings in &busy {
            threads.spawn(|| {
                while !is_over.load(Ordering::SeqCst) {
                    fetch_anew(settings);
                }
            });
        }
        let all_succeeded = (0..50).all(|_| succeeds_in_a_child(in_child));
        is_over.store(true, Ordering::SeqCst);
        all_succeeded
    });
    client.settle();
    assert!(all_succeeded);
}
