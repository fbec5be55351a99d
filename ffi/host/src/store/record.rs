//! The content of an entry's file, which is the same in versions 1 and 2.

use aztoken_core::json::Value;
use aztoken_core::{ErrorKind, Lifetime, Now, Schedule, UnixTime, Uptime};

use super::envelope::{self, VERSION, secret};
use crate::binding::json::{self as write, Object};
use crate::secret::Secret;
use crate::{Error, sys};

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
        let record = envelope::open(bytes, 1..=VERSION)?;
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
        let record = envelope::begin()
            .with_known("boot", sys::boot_id().as_deref())
            .with("uptime_ms", now.uptime().as_millis())
            .with("wall", wall.unsigned_abs())
            .with("files", files);
        envelope::seal(&record.with_known("token", token).with_known("failure", failure))
    }
}

pub(super) fn holds(bytes: &[u8], token: &str) -> bool {
    let stored =
        envelope::open(bytes, 1..=VERSION).and_then(|record| secret(record.get("token")?, "value"));
    stored.as_deref() == Some(token)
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
