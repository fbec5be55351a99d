//! The stdio protocol: its lines, its messages, and the operations that stay inside the process.

#![cfg_attr(feature = "libfuzzer", no_main)]

#[path = "../../../bindings/cli/src/stdio/lines.rs"]
mod lines;
#[path = "../../../bindings/cli/src/stdio/messages.rs"]
mod messages;

use std::time::Duration;

use aztoken::Settings;
use aztoken::binding::{Received, Session};
use aztoken_core::json::{self, Value};
use aztoken_fuzz::{CANARY, Trickle, plant_canary, reference_json};

/// With `access_token`, these lead to no file, program or host.
const INERT_SETTINGS: [&str; 6] = [
    "access_token",
    "expires_on",
    "tenant_id",
    "client_id",
    "additional_tenants",
    "timeout_seconds",
];

aztoken_fuzz::target!(|bytes| {
    let mut lines = lines::Lines::new(Trickle::unevenly(bytes));
    let session = Session::new();
    for line in bytes.split_inclusive(|&byte| byte == b'\n').filter_map(|it| it.strip_suffix(b"\n"))
    {
        assert_eq!(lines.next().unwrap().unwrap(), line);
        check_line(line, &session);
    }
    assert!(lines.next().is_none());
});

fn check_line(line: &[u8], session: &Session) {
    let reference = reference_json(line);
    if let (Ok(()), Ok(hello)) = (messages::check_hello(line), &reference) {
        assert!(hello["type"] == "hello" && hello["version"] == messages::VERSION);
    }
    match json::parse(line) {
        Ok(message) if !is_inert(message) => {
            named(message, "settings").for_each(|it| _ = Settings::from_json(it.raw()));
        }
        _ => {
            exchange(line, session);
            if let Some(message) = reference.ok().filter(|it| !it.to_string().contains(CANARY)) {
                let complaints = exchange(plant_canary(message).to_string().as_bytes(), session);
                assert!(!complaints.contains(CANARY));
            }
        }
    }
}

/// Checks that a submission gets exactly one result, and returns the errors and log records.
fn exchange(line: &[u8], session: &Session) -> String {
    if let Err(error) = messages::obey(line, session) {
        return error.to_string();
    }
    let message = json::parse(line).unwrap();
    let id: u64 = message.get("id").unwrap().raw().parse().unwrap();
    let is = |key, word| message.text(key).is_some_and(|text| text.is(word));
    if is("op", "keep_warm") {
        session.cancel(id);
    }
    let (mut is_awaited, mut complaints) = (is("type", "submit"), String::new());
    while let Received::Message(reply) = session.receive((!is_awaited).then_some(Duration::ZERO)) {
        assert!(!reply.contains('\n'));
        let reply = reference_json(reply.as_bytes()).unwrap();
        if reply["type"] == "result" {
            assert!(std::mem::take(&mut is_awaited) && reply["id"] == id);
            assert_ne!(reply["value"].is_object(), reply["error"].is_object());
        }
        complaints += &format!("{}{}", reply["error"], reply["message"]);
    }
    complaints
}

fn is_inert(message: Value<'_>) -> bool {
    let is_inert_key = |key: json::Text<'_>| INERT_SETTINGS.iter().any(|name| key.is(name));
    let has_inert_settings = named(message, "settings").all(|settings| {
        settings.text("access_token").is_some()
            && settings.members().all(|(key, _)| is_inert_key(key))
    });
    let leaves_the_document = |args| named(args, "path").chain(named(args, "allow")).count() > 0;
    // A handle was opened with settings that passed this check.
    // Variables can name files, and a tenant's `data` or `keys` cannot: see the config target.
    has_inert_settings
        && named(message, "callback").chain(named(message, "prompt")).count() == 0
        && !named(message, "args").any(leaves_the_document)
        && named(message, "environment").flat_map(Value::members).all(|(name, _)| name.is("UNUSED"))
}

fn named<'a>(object: Value<'a>, name: &str) -> impl Iterator<Item = Value<'a>> {
    object.members().filter(move |(key, _)| key.is(name)).map(|(_, value)| value)
}
