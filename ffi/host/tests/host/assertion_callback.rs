//! Assertions that the application makes.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use aztoken::{Error, ErrorKind, Settings, Source};

use crate::support::*;

fn constant(assertion: &'static str) -> Settings {
    app().assertion_callback(move |_| Ok(assertion.into()))
}

#[test]
fn every_exchange_asks_for_a_fresh_assertion_for_the_clouds_audience() {
    let (rig, asked) = (Rig::scripted(), Arc::new(Mutex::new(Vec::new())));
    let record = asked.clone();
    let credential =
        rig.credential(app().cloud("usgovernment").assertion_callback(move |request| {
            let mut record = record.lock().unwrap();
            record.push((request.audience().to_owned(), request.timeout()));
            Ok(format!("J{}\n", record.len()))
        }));
    assert_eq!(credential.source(), Source::AssertionCallback);
    for (seconds, assertion) in [(0, "J1"), (60, "J1"), (3700, "J2")] {
        rig.pass(seconds);
        rig.value(&credential);
        assert_eq!(rig.script.last().field("client_assertion").unwrap(), assertion);
    }
    let expected = ("api://AzureADTokenExchangeUSGov".to_owned(), Duration::from_secs(30));
    assert_eq!(*asked.lock().unwrap(), [expected.clone(), expected]);
}

#[test]
fn the_callbacks_error_reaches_the_caller_and_nothing_is_sent() {
    let rig = Rig::scripted();
    let sealed = || Error::new(ErrorKind::Rejected, "the vault is sealed", "unseal it");
    let credential = rig.credential(app().assertion_callback(move |_| Err(sealed())));
    let error = failure(rig.ask(&credential), ErrorKind::Rejected);
    assert_says(&error, "the vault is sealed");
    assert_eq!((error.hint(), rig.script.count()), ("unseal it", 0));
}

#[test]
fn an_assertion_that_is_not_one_word_is_refused_and_not_shown() {
    let rig = Rig::scripted();
    for assertion in ["", "CANARY\r\nX: y", "Bearer CANARY"] {
        let error = failure(rig.ask(&rig.credential(constant(assertion))), ErrorKind::Config);
        assert!(!format!("{error:?}").contains("CANARY"), "{error:?}");
    }
    assert_eq!(rig.script.count(), 0);
}

#[test]
fn a_callback_that_panics_fails_its_call_and_no_other() {
    let rig = Rig::scripted();
    let broken = rig.credential(app().assertion_callback(|_| panic!("a bug in the callback")));
    rig.ask(&broken).unwrap_err();
    assert_eq!(rig.value(&rig.credential(constant("J"))), "T1");
}

#[test]
fn credentials_with_callbacks_share_no_token_and_leave_none_behind() {
    let rig = Rig::scripted();
    let [one, other] = ["J1", "J2"].map(|it| rig.credential(constant(it)));
    assert_eq!([rig.value(&one), rig.value(&other), rig.value(&one.clone())], ["T1", "T2", "T1"]);
    drop((one, other));
    rig.client.settle();
    assert_eq!(rig.client.stats().entries, 0);
}

#[test]
fn a_callback_beats_the_environment_and_excludes_another_proof() {
    let rig = Rig::scripted();
    let ambient = constant("J").environment([("AZURE_CLIENT_SECRET", "s")]).use_environment(true);
    assert_eq!(rig.credential(ambient).source(), Source::AssertionCallback);
    assert_says(&rig.refusal(constant("J").client_secret("s")), "client_secret");
    assert_says(&rig.refusal(constant("J").source(Source::AzureCli)), "callback");
    assert_says(&rig.refusal(app().source(Source::AssertionCallback)), "needs a callback");
}

#[test]
fn equal_settings_and_keys_share_tokens_that_outlive_their_credentials() {
    let rig = Rig::scripted();
    let once = |settings: Settings, key| rig.value(&rig.credential(settings.callback_key(key)));
    assert_eq!([once(constant("J1"), "a"), once(constant("J2"), "a")], ["T1", "T1"]);
    assert_eq!(once(constant("J1"), "b"), "T2");
    assert_eq!(once(constant("J1").client_id("app-b"), "a"), "T3");
    assert_eq!(rig.value(&rig.credential(constant("J1"))), "T4");
    assert_says(&rig.refusal(constant("J1").callback_key("")), "callback_key is empty");
}

#[test]
fn a_refresh_keeps_the_callback_of_a_dropped_credential_until_it_ends() {
    let (rig, captured) = (Rig::scripted(), Arc::new("J"));
    let keyed = || {
        let assertion = captured.clone();
        let settings = app().assertion_callback(move |_| Ok((*assertion).into()));
        rig.credential(settings.callback_key("a"))
    };
    assert_eq!(rig.value(&keyed()), "T1");
    rig.pass(1800);
    // The refresh's first try fails, so the callback is asked again after its credential is gone.
    rig.script.always(503, "");
    assert_eq!(at_once(&keyed(), SCOPE).unwrap().value(), "T1");
    rig.client.settle();
    rig.script.recover();
    rig.pass(10);
    assert_eq!(at_once(&keyed(), SCOPE).unwrap().value(), "T3");
    assert_eq!((rig.client.stats().fetches, rig.client.stats().failures), (2, 0));
    assert_eq!(Arc::strong_count(&captured), 1);
}
