//! A program of its own, since a session installs the process's logger.

#[path = "host/support/session.rs"]
mod session;

use std::time::Duration;

use aztoken::binding::Session;
use serde_json::json;
use session::{call, receive};

#[test]
fn only_our_own_records_reach_a_session_that_asked_for_them() {
    let (listening, deaf) = (Session::new(), Session::new());
    call(&listening, &json!({"op": "log", "args": {"level": "info"}}));
    log::warn!(target: "rustls", "theirs");
    log::warn!(target: "aztoken_lookalike", "theirs");
    log::debug!(target: "aztoken::engine", "too fine");
    log::info!(target: "aztoken::engine", "ours");
    let record = json!({"type": "log", "level": "info", "message": "ours"});
    assert_eq!(receive(&listening, Duration::ZERO).unwrap(), record);
    assert_eq!([listening, deaf].map(|session| receive(&session, Duration::ZERO)), [None, None]);
    assert_eq!(log::max_level(), log::LevelFilter::Off);
}

#[test]
fn a_single_call_returns_its_result() {
    let result = call(&Session::new(), &json!({"op": "scope", "args": {"resource": "api://a"}}));
    let expected = json!({"type": "result", "id": 0, "value": {"scope": "api://a/.default"}});
    assert_eq!(result, expected);
}
