//! Scopes that refresh without a caller.

use aztoken::ErrorKind;

use crate::support::*;

#[test]
fn listed_scopes_are_fetched_and_refreshed_without_a_call() {
    let rig = Rig::scripted();
    let credential = rig.credential(secret().keep_warm([SCOPE]));
    rig.client.settle();
    assert_eq!(at_once(&credential, SCOPE).unwrap().value(), "T1");
    credential.token(OTHER_SCOPE).unwrap();
    for _ in 0..10 {
        rig.pass(1800);
    }
    assert_eq!(rig.script.count(), 12);
    assert_eq!(at_once(&credential, SCOPE).unwrap().value(), "T12");
}

#[test]
fn settle_returns_only_when_the_work_of_a_due_timer_is_done() {
    let rig = Rig::scripted();
    let _credential = rig.credential(secret().keep_warm([SCOPE]));
    rig.client.settle();
    for count in 2..500 {
        rig.pass(1800);
        assert_eq!(rig.script.count(), count);
    }
}

#[test]
fn warming_outlasts_an_outage() {
    let rig = Rig::scripted();
    rig.script.always(503, "");
    let credential = rig.credential(secret().keep_warm([SCOPE]));
    (0..300).for_each(|_| rig.pass(1));
    assert!((15..80).contains(&rig.script.count()), "{} requests", rig.script.count());
    rig.script.recover();
    (0..35).for_each(|_| rig.pass(1));
    assert!(at_once(&credential, SCOPE).is_ok());
}

#[test]
fn a_rejection_stops_the_warming_until_a_call_succeeds() {
    let rig = Rig::scripted();
    rig.script.reject();
    let credential = rig.credential(secret().keep_warm([SCOPE]));
    rig.client.settle();
    (0..10).for_each(|_| rig.pass(600));
    assert_eq!(rig.script.count(), 1);
    rig.script.recover();
    assert_eq!(rig.value(&credential), "T2");
    rig.pass(1800);
    assert_eq!(at_once(&credential, SCOPE).unwrap().value(), "T3");
}

#[test]
fn warming_ends_with_the_last_clone_of_the_credential() {
    let rig = Rig::scripted();
    let clone = rig.credential(secret().keep_warm([SCOPE])).clone();
    let _cold_twin = rig.credential(secret());
    rig.client.settle();
    rig.pass(1800);
    assert_eq!(rig.script.count(), 2);
    drop(clone);
    rig.pass(1800);
    assert_eq!(rig.script.count(), 2);
}

#[test]
fn equal_credentials_warm_a_scope_once() {
    let rig = Rig::scripted();
    let mut credentials = Vec::from([(); 5].map(|()| rig.credential(secret().keep_warm([SCOPE]))));
    rig.client.settle();
    rig.pass(1800);
    assert_eq!(rig.script.count(), 2);
    credentials.truncate(1);
    rig.pass(1800);
    assert_eq!(rig.script.count(), 3);
}

#[test]
fn warming_goes_on_after_invalidate_and_eviction() {
    let rig = Rig::with_max_entries(2);
    let credential = rig.credential(secret().keep_warm([SCOPE]));
    rig.client.settle();
    assert!(credential.invalidate("T1"));
    for number in 0..30 {
        credential.token(&numbered_scope(number)).unwrap();
    }
    for _ in 0..3 {
        rig.pass(1800);
    }
    assert!(at_once(&credential, SCOPE).is_ok());
}

#[test]
fn a_scope_that_cannot_be_sent_is_refused_when_the_credential_is_built() {
    let rig = Rig::scripted();
    failure(rig.client.credential(secret().keep_warm(["two words"])), ErrorKind::Config);
}
