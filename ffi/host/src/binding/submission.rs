//! Reads what a caller submits. No error here quotes it, since it may hold a secret.

use std::sync::Arc;

use aztoken_core::json::{self, Text, Value};

use super::callbacks;
use super::questions::Role;
use super::session::Outbox;
use crate::settings::Purpose;
use crate::{Client, Credential, Error, Result, Settings, join};

const KEYS: &[&str] =
    &["type", "id", "op", "settings", "environment", "directory", "callback", "prompt", "args"];

/// One operation, with all that it needs.
pub(super) struct Submission<'a> {
    fields: Fields<'a>,
    args: Option<Value<'a>>,
    outbox: &'a Arc<Outbox>,
    thread: Thread,
    /// In place of the settings.
    held: Option<Credential>,
}

/// Where an operation is started.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Thread {
    /// The submitter's, which must not wait for the network.
    Shared,
    Own,
}

impl<'a> Submission<'a> {
    pub(super) fn read(text: &'a str, outbox: &'a Arc<Outbox>, thread: Thread) -> Result<Self> {
        let fields = Fields::new(Some(parse(text.as_bytes())?), "the submission", KEYS)?;
        Ok(Self { args: fields.get("args"), fields, outbox, thread, held: None })
    }

    pub(super) fn of(held: Credential, args: &'a str, outbox: &'a Arc<Outbox>) -> Result<Self> {
        let (fields, args) = (Fields(Vec::new()), Some(parse(args.as_bytes())?));
        Ok(Self { fields, args, outbox, thread: Thread::Shared, held: Some(held) })
    }

    pub(super) fn operation(&self) -> Result<String> {
        self.fields.required_text("op")
    }

    pub(super) fn args(&self, keys: &[&str]) -> Result<Fields<'a>> {
        Fields::new(self.args, "args", keys)
    }

    fn settings(&self) -> Result<Settings> {
        let document = self.fields.get("settings").ok_or_else(|| missing("settings"))?;
        let mut settings = Settings::from_json(document.raw())?;
        if let Some(variables) = self.fields.pairs("environment")? {
            settings = settings.environment(variables);
        }
        if let Some(directory) = self.fields.text("directory")? {
            settings = settings.directory(directory);
        }
        settings.purpose =
            if self.operation()? == "describe" { Purpose::FirstCall } else { Purpose::Call };
        settings.must_not_wait = self.thread == Thread::Shared;
        Ok(settings)
    }

    /// Settings to resolve and never fetch with: a callback counts only for the choice of source.
    pub(super) fn idle_settings(&self) -> Result<Settings> {
        let settings = self.settings()?;
        Ok(match self.fields.text("callback")? {
            Some(_) => settings.assertion_callback(|_| Err(missing("the callback"))),
            None => settings,
        })
    }

    pub(super) fn client(&self) -> Client {
        self.held.as_ref().map_or_else(Client::shared, |held| held.client().clone())
    }

    /// A credential for this one call: it keeps nothing warm, and its choice is not logged.
    pub(super) fn credential(&self) -> Result<Credential> {
        self.build(Credential::transient)
    }

    /// A credential that keeps its scopes warm. `describe` has logged its choice already.
    pub(super) fn warm_credential(&self) -> Result<Credential> {
        let credential = self.build(Credential::idle)?;
        credential.engine();
        Ok(credential)
    }

    fn build(&self, build: fn(Client, &Settings) -> Result<Credential>) -> Result<Credential> {
        if let Some(held) = &self.held {
            return Ok(held.clone());
        }
        // With an assertion callback the source is not one that prompts.
        let (role, name) = match (self.fields.text("callback")?, self.fields.text("prompt")?) {
            (Some(name), _) => (Role::Assertion, name),
            (None, Some(name)) => (Role::Prompt, name),
            (None, None) => return build(Client::shared(), &self.settings()?),
        };
        callbacks::credential(self.outbox, (role, &name), self.settings()?, build)
    }
}

/// Checks that a message is JSON.
pub fn parse(message: &[u8]) -> Result<Value<'_>> {
    json::parse(message).map_err(|error| {
        let problem = match error {
            json::Error::Syntax(offset) => format!("stops being JSON at byte {offset}"),
            json::Error::TooDeep => format!("nests deeper than {} levels", json::MAX_DEPTH),
        };
        Error::config(format!("the message {problem}"), "send one JSON object, in UTF-8")
    })
}

/// An object's members. `null` is absent, and an absent object has none.
///
/// They are listed once, since each walk over a submission reads the caller's whole environment.
pub(super) struct Fields<'a>(Vec<(Text<'a>, Value<'a>)>);

impl<'a> Fields<'a> {
    /// An unknown key is refused, since to ignore it could mean another identity or tenant.
    fn new(object: Option<Value<'a>>, name: &str, keys: &[&str]) -> Result<Self> {
        let Some(value) = object else { return Ok(Self(Vec::new())) };
        if !value.is_object() {
            return Err(wrong_type(name, "an object"));
        }
        let mut members = vec![None; keys.len()];
        for (key, value) in value.members() {
            let Some(at) = keys.iter().position(|known| key.is(known)) else {
                let hint = match keys {
                    [] => "this operation takes none".into(),
                    _ => format!("use only {}", join(keys, ", ")),
                };
                return Err(Error::config(format!("{name} has an unknown key"), hint));
            };
            members[at] = Some((key, value));
        }
        Ok(Self(members.into_iter().flatten().collect()))
    }

    pub(super) fn text(&self, key: &str) -> Result<Option<String>> {
        self.read(key, "a string", text)
    }

    pub(super) fn required_text(&self, key: &str) -> Result<String> {
        self.text(key)?.ok_or_else(|| missing(key))
    }

    pub(super) fn texts(&self, key: &str) -> Result<Option<Vec<String>>> {
        let texts =
            |list: Value<'_>| list.is_array().then(|| list.elements().map(text).collect())?;
        self.read(key, "a list of strings", texts)
    }

    pub(super) fn pairs(&self, key: &str) -> Result<Option<Vec<(String, String)>>> {
        self.read(key, "an object of strings", pairs)
    }

    pub(super) fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.read(key, "true or false", Value::as_bool)
    }

    pub(super) fn count(&self, key: &str) -> Result<Option<u64>> {
        self.read(key, "a whole number, 0 or more", |number| number.raw().parse().ok())
    }

    fn read<T>(
        &self,
        key: &str,
        kind: &str,
        convert: impl FnOnce(Value<'a>) -> Option<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(|value| convert(value).ok_or_else(|| wrong_type(key, kind))).transpose()
    }

    /// Unlike [`Value::get`], this keeps an empty string, so that an empty id is refused.
    fn get(&self, key: &str) -> Option<Value<'a>> {
        let (_, value) = self.0.iter().find(|(name, _)| name.is(key))?;
        (!value.is_null()).then_some(*value)
    }
}

fn text(value: Value<'_>) -> Option<String> {
    value.as_text().map(unescaped)
}

/// It never grows, so it leaves no copy of a secret behind.
fn unescaped(text: Text<'_>) -> String {
    if !text.escaped().contains('\\') {
        return text.escaped().into();
    }
    let mut unescaped = String::with_capacity(text.escaped().len());
    unescaped.extend(text.chars());
    unescaped
}

fn pairs(object: Value<'_>) -> Option<Vec<(String, String)>> {
    let pairs = object.members().map(|(name, value)| Some((unescaped(name), text(value)?)));
    object.is_object().then(|| pairs.collect())?
}

fn missing(key: &str) -> Error {
    Error::config(format!("{key} is missing"), "add it to the submission")
}

fn wrong_type(key: &str, kind: &str) -> Error {
    Error::config(format!("{key} has the wrong type"), format!("give {kind}"))
}
