//! A session's callbacks. A program of its own, since it counts the default client's entries.

#[expect(dead_code, reason = "it is shared with other tests")]
#[path = "host/support/session.rs"]
mod session;

use std::sync::{Mutex, MutexGuard, PoisonError};

use aztoken::Client;
use aztoken::binding::Session;
use serde_json::{Value, json};
use session::next;

fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts a fetch, and returns the number of its request. No test lets it reach the authority.
fn asked(session: &Session) -> Value {
    let settings =
        json!({"tenant_id": "t", "client_id": "c", "authority_host": "http://127.0.0.1:1"});
    let args = json!({"scopes": ["api://a/.default"]});
    let submission = json!({"op": "token", "settings": settings, "callback": "same", "args": args});
    session.submit(1, &submission.to_string()).unwrap();
    let request = next(session);
    assert_eq!([&request["type"], &request["callback"]], ["callback", "same"], "{request}");
    assert_eq!(request["audience"], "api://AzureADTokenExchange");
    assert!(request["timeout_ms"].as_u64().unwrap() < 30_000);
    request["request"].clone()
}

/// The results of the fetch and of the operation.
fn conclude(session: &Session, op: &str, args: Value) -> [Value; 2] {
    session.submit(2, &json!({"op": op, "args": args}).to_string()).unwrap();
    let mut results = [next(session), next(session)];
    results.sort_by_key(|result| result["id"].as_u64());
    results
}

fn entries() -> usize {
    Client::shared().settle();
    Client::shared().stats().entries
}

#[test]
fn equal_names_in_two_sessions_share_nothing() {
    let _turn = alone();
    let sessions = [Session::new(), Session::new()];
    let requests = sessions.each_ref().map(asked);
    for ((session, request), words) in sessions.iter().zip(requests).zip(["first", "second"]) {
        let [token, answer] =
            conclude(session, "answer", json!({"request": request, "error": words}));
        assert_eq!(token["error"]["message"], format!("the assertion callback failed: {words}"));
        assert_eq!(answer["value"]["taken"], true);
    }
    assert_eq!(entries(), 2);
    drop(sessions);
    assert_eq!(entries(), 0);
}

#[test]
fn a_released_callback_fails_its_fetch_and_leaves_nothing() {
    let (_turn, session) = (alone(), Session::new());
    let request = asked(&session);
    let [token, _] = conclude(&session, "release", json!({"callback": "same"}));
    assert_eq!(token["error"]["kind"], "cancelled");
    assert_eq!(entries(), 0);

    let late = json!({"op": "answer", "args": {"request": request, "assertion": "a.b.c"}});
    session.submit(3, &late.to_string()).unwrap();
    assert_eq!(next(&session)["value"]["taken"], false);
}

#[test]
fn a_closed_session_fails_the_fetch_and_leaves_nothing() {
    let (_turn, session) = (alone(), Session::new());
    asked(&session);
    session.close();
    assert_eq!(next(&session)["error"]["kind"], "cancelled");
    assert_eq!(entries(), 0);
}
