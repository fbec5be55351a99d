//! A program of its own, since a session installs the process's logger.

use std::time::Duration;

use aztoken::binding::Session;
use serde_json::{Value, json};

#[test]
fn only_our_own_records_reach_a_session_that_asked_for_them() {
    let (listening, deaf) = (Session::new(), Session::new());
    listening.submit(1, r#"{"op":"log","args":{"level":"info"}}"#).unwrap();
    listening.next(None).unwrap();
    log::warn!(target: "rustls", "theirs");
    log::warn!(target: "aztoken_lookalike", "theirs");
    log::debug!(target: "aztoken::engine", "too fine");
    log::info!(target: "aztoken::engine", "ours");
    let record = r#"{"type":"log","level":"info","message":"ours"}"#;
    assert_eq!(listening.next(Some(Duration::ZERO)).unwrap(), record);
    assert_eq!([listening, deaf].map(|session| session.next(Some(Duration::ZERO))), [None, None]);
    assert_eq!(log::max_level(), log::LevelFilter::Off);
}

#[test]
fn a_single_call_returns_its_result() {
    let result = Session::call(r#"{"op":"scope","args":{"resource":"api://a"}}"#);
    let expected = json!({"type": "result", "id": 0, "value": {"scope": "api://a/.default"}});
    assert_eq!(serde_json::from_str::<Value>(&result).unwrap(), expected);
}
