//! What the parent's lines mean.

use aztoken::Error;
use aztoken::binding::Session;
use aztoken_core::json::Value;
use aztoken_session::messages::parse;

pub(super) const VERSION: u64 = 1;

pub(super) fn check_hello(line: &[u8]) -> Result<(), Error> {
    let message = parse(line)?;
    match number(message, "version").filter(|_| has_type(message, "hello")) {
        Some(VERSION) => Ok(()),
        Some(other) => Err(Error::config(
            format!("this aztoken speaks protocol version {VERSION}, not {other}"),
            "install an aztoken that is as new as the program that starts it",
        )),
        None => Err(Error::config(
            "the first line is not a hello",
            format!(r#"begin with {{"type":"hello","version":{VERSION}}}"#),
        )),
    }
}

pub(super) fn obey(line: &[u8], session: &Session) -> Result<(), Error> {
    let message = parse(line)?;
    let id = number(message, "id")
        .ok_or_else(|| Error::config("the message has no id", "give a whole number, 0 or more"));
    if has_type(message, "submit") {
        let id = id?;
        // The session is never closed, so that is the only refusal.
        let in_use = |_| Error::config(format!("id {id} is in use"), "wait for its result first");
        session.submit(id, message.raw()).map_err(in_use)
    } else if has_type(message, "cancel") {
        // An unknown id is no mistake: its result may be in the pipe.
        session.cancel(id?);
        Ok(())
    } else {
        Err(Error::config("the message has no known type", "use submit or cancel"))
    }
}

fn has_type(message: Value<'_>, name: &str) -> bool {
    message.text("type").is_some_and(|text| text.is(name))
}

fn number(message: Value<'_>, key: &str) -> Option<u64> {
    message.get(key)?.raw().parse().ok()
}
