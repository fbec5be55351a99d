//! The JSON that a session sends, and that the command shares with it.

use aztoken_core::cloud::{Cloud, Service};
use aztoken_core::{ResourceId, Uptime, json as scanner};
use aztoken_engine::{CallbackRequest, FetchReport};
use aztoken_settings::secret::Secret;
use aztoken_settings::{Error, Result, ids, json};
use log::{Level, Record};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::remote::CallbackQuestion;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Message<'a> {
    #[serde(rename = "result")]
    Value {
        id: u64,
        value: &'a RawValue,
    },
    #[serde(rename = "result")]
    Failure {
        id: u64,
        error: &'a Error,
    },
    Callback {
        request: u64,
        callback: &'a str,
        audience: &'a str,
        timeout_ms: u32,
    },
    Prompt {
        request: u64,
        callback: &'a str,
        url: &'a str,
        user_code: &'a str,
        timeout_ms: u32,
    },
    Log(&'a LogRecord),
    Fetched(&'a FetchReport<'a>),
    Released {
        callback: &'a str,
    },
    Error {
        error: &'a Error,
    },
}

/// A record of the log, with the ids of the credential that it is about.
#[derive(Clone, Serialize)]
pub struct LogRecord {
    /// `warn`, `info` or `debug`.
    pub level: &'static str,
    /// Its text.
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    client_id: Option<String>,
}

impl LogRecord {
    /// A copy of `record`.
    pub fn of(record: &Record<'_>) -> Self {
        let id = |name: &str| Some(record.key_values().get(name.into())?.to_borrowed_str()?.into());
        let (level, message) = (level_name(record.level()), record.args().to_string());
        Self { level, message, tenant_id: id("tenant_id"), client_id: id("client_id") }
    }

    /// A warning about no credential.
    pub fn warning(message: String) -> Self {
        Self { level: level_name(Level::Warn), message, tenant_id: None, client_id: None }
    }
}

/// Checks that a message is JSON, and does not nest too deeply.
pub fn parse(message: &[u8]) -> Result<scanner::Value<'_>> {
    scanner::parse(message).map_err(|error| {
        let message = format!("the message {}", json::describe(error));
        Error::config(message, "send one JSON object, in UTF-8")
    })
}

/// The `result` of the operation with this id. It may hold a token.
pub fn result(id: u64, result: &Result<Secret>) -> Secret {
    json::write(&match result {
        Ok(value) => {
            Message::Value { id, value: serde_json::from_str(value).unwrap_or(RawValue::NULL) }
        }
        Err(error) => Message::Failure { id, error },
    })
}

/// The `callback` or `prompt` that asks `question` of the callback with this name.
pub fn question(request: u64, callback: &str, question: &CallbackQuestion, now: Uptime) -> Secret {
    let timeout_ms = now.millis_until(question.deadline);
    json::write(&match &question.request {
        CallbackRequest::Prompt { url, user_code } => {
            Message::Prompt { request, callback, url, user_code, timeout_ms }
        }
        CallbackRequest::Assertion { audience, .. } => {
            Message::Callback { request, callback, audience, timeout_ms }
        }
        CallbackRequest::Signature { .. } => unreachable!("a session has no signers"),
    })
}

/// A `log` record.
pub fn log(record: &LogRecord) -> Secret {
    json::write(&Message::Log(record))
}

/// The `fetched` that tells how a fetch ended.
pub fn fetched(report: &FetchReport<'_>) -> Secret {
    json::write(&Message::Fetched(report))
}

/// The `released` that says that this callback will not be asked again.
pub(crate) fn released(callback: &str) -> Secret {
    json::write(&Message::Released { callback })
}

/// The `error` for a line that began no operation.
pub fn error(error: &Error) -> Secret {
    json::write(&Message::Error { error })
}

/// A session has three levels.
pub fn level_name(level: Level) -> &'static str {
    match level {
        Level::Error | Level::Warn => "warn",
        Level::Info => "info",
        Level::Debug | Level::Trace => "debug",
    }
}

/// The level that a caller names.
pub fn level_filter(name: &str) -> Result<log::LevelFilter> {
    let known = ["off", "warn", "info", "debug"].contains(&name).then(|| name.parse().ok());
    let unknown = || Error::config("there is no such level", "use off, warn, info or debug");
    known.flatten().ok_or_else(unknown)
}

/// A cloud. Its tables list only the services that are known there.
pub fn cloud<'a>(cloud: &Cloud<'a>) -> impl Serialize + use<'a> {
    #[derive(Serialize)]
    struct Shown<'a> {
        name: &'a str,
        authority_host: &'a str,
        resource_manager: Object<Option<&'a str>>,
        exchange_audience: Option<&'a str>,
        audiences: Object<&'a str>,
        suffixes: Object<&'a str>,
    }
    let row = |(service, text): (Service, &'a str)| (service.name(), text);
    Shown {
        name: cloud.name(),
        authority_host: cloud.authority_host(),
        resource_manager: Object(vec![
            ("endpoint", cloud.resource_manager_endpoint()),
            ("audience", cloud.audience(Service::ResourceManager)),
        ]),
        exchange_audience: cloud.exchange_audience(),
        audiences: Object(cloud.audiences().map(row).collect()),
        suffixes: Object(cloud.suffixes().map(row).collect()),
    }
}

/// The parts of an ARM id.
pub fn id(id: ResourceId<'_>) -> impl Serialize + use<> {
    Object(ids::parts(id).into())
}

/// An object with one member. It may hold a token.
pub(crate) fn single(key: &'static str, value: impl Serialize) -> Result<Secret> {
    Ok(json::write(&Object(vec![(key, value)])))
}

pub(crate) fn empty() -> Result<Secret> {
    Ok("{}".into())
}

/// Members that keep their order.
struct Object<T>(Vec<(&'static str, T)>);

impl<T: Serialize> Serialize for Object<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}
