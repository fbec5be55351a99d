//! The content of the store's files, version 1: one JSON object and a line with its checksum.

use aztoken_core::json::{self, Value};
use aztoken_core::{ErrorKind, Fingerprinter, Lifetime, Now, Schedule, UnixTime, Uptime};

use super::short_hex;
use crate::binding::json::{self as write, Object};
use crate::secret::Secret;
use crate::{Error, sys};

const VERSION: u64 = 1;

/// One entry, as the last process that fetched it left it.
#[derive(Default)]
pub(crate) struct Record {
    pub(crate) schedule: Schedule,
    pub(crate) token: Option<Secret>,
    pub(crate) failure: Option<Error>,
}

impl Record {
    /// `None` for a damaged file, another version, other credential files, or times that no longer
    /// mean anything.
    pub(super) fn parse(bytes: &[u8], files: &str, now: Now) -> Option<Self> {
        let record = open(bytes)?;
        let uptime = |object: Value<'_>, key| {
            Some(Uptime::from_millis(object.get(key)?.as_integer()?.try_into().ok()?))
        };
        let text = |object: Value<'_>, key| Some(object.text(key)?.to_string());
        let written = Now::new(
            uptime(record, "uptime_ms")?,
            Some(UnixTime::from_seconds(record.get("wall")?.as_integer()?)),
        );
        let same_boot = text(record, "boot") == sys::boot_id() && now.continues(written);
        if !same_boot || text(record, "files")? != files {
            return None;
        }
        let token = record.get("token").and_then(|token| {
            let deadlines =
                ["refresh_at_ms", "serve_until_ms", "expires_at_ms"].map(|key| uptime(token, key));
            let [Some(refresh_at), Some(serve_until), Some(expires_at)] = deadlines else {
                return None;
            };
            Some((
                secret(token, "value")?,
                Lifetime::restored(refresh_at, serve_until, expires_at)?,
            ))
        });
        let failure = record.get("failure");
        let backoff = failure.and_then(|it| {
            Some((it.get("count")?.as_integer()?.try_into().ok()?, uptime(it, "retry_at_ms")?))
        });
        let (backoff, failure) = backoff.zip(failure.and_then(parse_error)).unzip();
        let (token, lifetime) = token.unzip();
        Some(Self {
            schedule: Schedule::restored(lifetime, backoff.unwrap_or_default()),
            token,
            failure,
        })
    }

    pub(super) fn to_json(&self, files: &str, now: Now) -> Secret {
        let token = self.schedule.lifetime().zip(self.token.as_deref()).map(|(lifetime, value)| {
            Object::new()
                .with("value", value)
                .with("refresh_at_ms", lifetime.refresh_at().as_millis())
                .with("serve_until_ms", lifetime.serve_until().as_millis())
                .with("expires_at_ms", lifetime.expires_at().as_millis())
        });
        let (count, retry_at) = self.schedule.backoff();
        let failure = self.failure.as_ref().map(|error| {
            Object::new()
                .with("count", u64::from(count))
                .with("retry_at_ms", retry_at.as_millis())
                .with("error", write::error(error))
        });
        let wall = now.wall_at(now.uptime()).map_or(0, UnixTime::as_seconds);
        let record = Object::new()
            .with("version", VERSION)
            .with_known("boot", sys::boot_id().as_deref())
            .with("uptime_ms", now.uptime().as_millis())
            .with("wall", wall.unsigned_abs())
            .with("files", files);
        seal(&record.with_known("token", token).with_known("failure", failure))
    }
}

pub(super) fn holds(bytes: &[u8], token: &str) -> bool {
    let stored = open(bytes).and_then(|record| secret(record.get("token")?, "value"));
    stored.as_deref() == Some(token)
}

pub(super) fn parse_sign_in(bytes: &[u8]) -> Option<Secret> {
    secret(open(bytes)?, "refresh_token")
}

pub(super) fn sign_in_json(refresh_token: &str) -> Secret {
    seal(&Object::new().with("version", VERSION).with("refresh_token", refresh_token))
}

/// A flipped bit can leave valid JSON with a wrong token, so the second line is a checksum.
fn seal(record: &Object) -> Secret {
    [record.as_str(), "\n", &checksum(record.as_str().as_bytes()), "\n"].concat().into()
}

fn open(bytes: &[u8]) -> Option<Value<'_>> {
    let (json, sum) = str::from_utf8(bytes).ok()?.split_once('\n')?;
    let record = json::parse(json.as_bytes())
        .ok()
        .filter(|_| sum.trim_end() == checksum(json.as_bytes()))?;
    (record.get("version")?.as_integer()?.try_into() == Ok(VERSION)).then_some(record)
}

fn checksum(bytes: &[u8]) -> String {
    short_hex(Fingerprinter::default().add(bytes))
}

fn secret(object: Value<'_>, key: &str) -> Option<Secret> {
    let text =
        object.text(key).filter(|text| text.chars().all(|letter| letter.is_ascii_graphic()))?;
    Some(Secret::collect(text.escaped().len(), text.chars()))
}

fn parse_error(failure: Value<'_>) -> Option<Error> {
    let object = failure.get("error")?;
    let text = |key| object.text(key).map(|text| text.to_string());
    let number = |key| object.get(key)?.as_integer();
    let mut error =
        Error::new(ErrorKind::from_name(&text("kind")?)?, text("message")?, text("hint")?);
    let facts = error.facts_mut();
    facts.aadsts = number("aadsts").and_then(|it| it.try_into().ok());
    facts.status = number("status").and_then(|it| it.try_into().ok());
    (facts.correlation_id, facts.claims) = (text("correlation_id"), text("claims"));
    Some(error)
}
