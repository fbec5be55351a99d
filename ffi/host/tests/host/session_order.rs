//! A session's operations that overlap, or whose results are collected late or never.

use std::time::Duration;

use aztoken::Client;
use aztoken::binding::Session;
use aztoken_emulator::{CLIENT_ID, CLIENT_SECRET, Emulator, TENANT_ID};
use serde_json::{Value, json};

use crate::support::session::{call, next, receive};

fn submit(session: &Session, id: u64, submission: &Value) {
    session.submit(id, &submission.to_string()).unwrap();
}

fn open(session: &Session, submission: &Value) -> Value {
    call(session, submission)["value"]["credential"].take()
}

fn token(handle: &Value) -> Value {
    json!({"op": "token", "credential": handle, "args": {"scopes": ["api://a/.default"]}})
}

fn with_cache_dir(emulator: &Emulator, directory: &std::path::Path) -> Value {
    json!({"op": "open", "settings": {
        "tenant_id": TENANT_ID, "client_id": CLIENT_ID, "client_secret": CLIENT_SECRET,
        "authority_host": emulator.http_url(), "cache_dir": directory.join("cache"),
    }})
}

/// No test answers the callback, so nothing reaches this authority.
fn with_callback() -> Value {
    let settings =
        json!({"tenant_id": "t", "client_id": "c", "authority_host": "http://127.0.0.1:1"});
    json!({"op": "open", "settings": settings, "callback": "issuer"})
}

#[test]
fn a_forget_ends_though_its_session_is_closed_at_once() {
    let (emulator, directory, client) =
        (Emulator::start(), tempfile::tempdir().unwrap(), Client::new());
    let session = Session::on(client.clone());
    let handle = open(&session, &with_cache_dir(&emulator, directory.path()));
    call(&session, &token(&handle));
    let files = || directory.path().join("cache").read_dir().unwrap().count();
    assert!(files() > 0);
    submit(&session, 1, &json!({"op": "forget", "credential": handle}));
    drop(session);
    client.settle();
    assert_eq!((files(), client.stats().entries), (0, 0));
}

#[test]
fn a_call_right_behind_a_withdrawal_never_gets_the_stored_token_back() {
    let (emulator, directory) = (Emulator::start(), tempfile::tempdir().unwrap());
    let session = Session::on(Client::new());
    let handle = open(&session, &with_cache_dir(&emulator, directory.path()));
    for op in ["forget", "invalidate"].repeat(5) {
        let old = call(&session, &token(&handle))["value"]["access_token"].take();
        let args = if op == "forget" { json!({}) } else { json!({"token": old}) };
        submit(&session, 1, &json!({"op": op, "credential": handle, "args": args}));
        submit(&session, 2, &token(&handle));
        let results = [next(&session), next(&session)];
        let new = &results.iter().find(|it| it["id"] == 2).unwrap()["value"]["access_token"];
        assert!(new.is_string() && *new != old, "after {op}");
    }
}

#[test]
fn closing_a_handle_does_not_release_the_callback_of_one_that_is_being_opened() {
    let session = Session::on(Client::new());
    let first = open(&session, &with_callback());
    submit(&session, 1, &with_callback());
    submit(&session, 2, &json!({"op": "close", "credential": first}));
    let results = [next(&session), next(&session)];
    let second = &results.iter().find(|it| it["id"] == 1).unwrap()["value"]["credential"];
    assert_eq!(call(&session, &token(second))["type"], "callback");
}

#[test]
fn a_callback_is_released_once_when_its_last_credential_has_gone() {
    let (session, mut keyed) = (Session::on(Client::new()), with_callback());
    keyed["callback_key"] = json!("team/a");
    call(&session, &json!({"op": "watch"}));
    let handles = [open(&session, &keyed), open(&session, &keyed)];
    let released = handles.map(|handle| {
        submit(&session, 1, &json!({"op": "close", "credential": handle}));
        let messages = std::iter::from_fn(|| receive(&session, Duration::ZERO));
        messages.filter(|it| *it == json!({"type": "released", "callback": "issuer"})).count()
    });
    assert_eq!(released, [0, 1]);
}

#[test]
fn a_callback_key_is_refused_if_it_is_empty_or_beside_a_handle() {
    let (session, mut keyed) = (Session::on(Client::new()), with_callback());
    keyed["callback_key"] = json!(" ");
    assert_eq!(call(&session, &keyed)["error"]["message"], "callback_key is empty");
    let mut beside = token(&open(&session, &with_callback()));
    beside["callback_key"] = json!("team/a");
    assert_eq!(call(&session, &beside)["error"]["kind"], "config");
}
