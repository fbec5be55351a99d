//! A session's messages as JSON.

use std::time::Duration;

use aztoken::binding::{Received, Session};
use serde_json::Value;

/// `None` if nothing comes in time.
pub(crate) fn receive(session: &Session, timeout: Duration) -> Option<Value> {
    let Received::Message(message) = session.receive(Some(timeout)) else { return None };
    Some(serde_json::from_str(&message).unwrap())
}

pub(crate) fn next(session: &Session) -> Value {
    receive(session, Duration::from_secs(60)).expect("a message")
}

/// The `result` of one operation.
pub(crate) fn call(session: &Session, submission: &Value) -> Value {
    session.submit(0, &submission.to_string()).unwrap();
    next(session)
}
