//! Token and error replies, in the spellings of Entra, AD FS and every managed-identity host.

use core::fmt;

use crate::error::{Outcome, problems};
use crate::http::Headers;
use crate::json::{self, Text, Value};
use crate::time::millis;
use crate::{UnixTime, date};

/// A numeric `expires_on` before 2001 is a duration, as some managed-identity hosts send it.
const EARLIEST_TIMESTAMP: i64 = 978_307_200;

problems! {
    NOT_JSON: Protocol, "the reply is not a complete JSON object",
        "check that the address is a token endpoint, and that no proxy answers for it";
    TOO_DEEP: Protocol, "the reply nests deeper than 32 levels",
        "check that the address is a token endpoint";
    pub(crate) NO_TOKEN: Protocol, "the reply holds no usable bearer token",
        "check that the address is a token endpoint";
    NO_EXPIRY: Protocol, "the reply has no readable expiry",
        "the endpoint must send expires_in or expires_on";
    NO_CLOCK: Protocol, "the reply's expiry cannot be measured without a clock",
        "set the wall clock, or have the endpoint send a Date header";
}

/// A successful reply's body.
pub(crate) fn document(body: &[u8]) -> Outcome<Value<'_>> {
    match json::parse(body) {
        Ok(value) if value.is_object() => Ok(value),
        Err(json::Error::TooDeep) => Err(&TOO_DEEP),
        _ => Err(&NOT_JSON),
    }
}

/// The time that a reply's absolute times are measured against.
pub(crate) fn reference_time(headers: Headers<'_>, wall: Option<UnixTime>) -> Option<UnixTime> {
    // `Date` is rounded down, so the server's clock may be up to a second further.
    date_of(headers).map(|date| UnixTime::from_seconds(date.saturating_add(1))).or(wall)
}

fn date_of(headers: Headers<'_>) -> Option<i64> {
    headers.get("date").and_then(date::parse_http_date)
}

/// How long the server asks to be left alone.
pub(crate) fn retry_after_millis(headers: Headers<'_>, wall: Option<UnixTime>) -> Option<u32> {
    let value = headers.get("retry-after")?;
    match date::parse_http_date(value).map(UnixTime::from_seconds) {
        // Here the earliest that the server's clock can be is the safe guess.
        Some(until) => {
            Some(date_of(headers).map(UnixTime::from_seconds).or(wall)?.millis_until(until))
        }
        None => json::whole_part(value).map(millis),
    }
}

/// What a reply says about its token's life.
#[derive(Clone, Copy, Default)]
pub(crate) struct Expiry {
    pub(crate) in_millis: Option<u32>,
    pub(crate) on: Option<UnixTime>,
    pub(crate) refresh_in_millis: Option<u32>,
}

impl Expiry {
    /// The shortest life that the reply or the token's own `exp` allows.
    pub(crate) fn life_millis(self, token: &[u8], reference: Option<UnixTime>) -> Outcome<u32> {
        let left = |time: Option<UnixTime>| Some(reference?.millis_until(time?));
        let lives = [self.in_millis, left(self.on), left(crate::jwt::expiry(token))];
        let unknown = if self.on.is_some() { &NO_CLOCK } else { &NO_EXPIRY };
        lives.into_iter().flatten().min().ok_or(unknown)
    }
}

/// The token of an OAuth-style reply, still escaped, and its expiry.
pub(crate) fn token(reply: Value<'_>) -> Outcome<(Text<'_>, Expiry)> {
    let bearer = reply.text("token_type").is_none_or(|kind| kind.is_ignoring_case("bearer"));
    let token = reply.text("access_token").filter(|_| bearer).ok_or(&NO_TOKEN)?;
    // A field that is there but unreadable might have been the shortest, so it is an error.
    let expires_in =
        reply.get("expires_in").map(|it| it.as_integer().ok_or(&NO_EXPIRY)).transpose()?;
    let expires_on =
        reply.get("expires_on").map(|it| timestamp(it).ok_or(&NO_EXPIRY)).transpose()?;
    let is_number = reply.get("expires_on").and_then(Value::as_integer).is_some();
    let is_duration = |seconds: &i64| is_number && *seconds < EARLIEST_TIMESTAMP;
    let expiry = Expiry {
        in_millis: expires_in.into_iter().chain(expires_on.filter(is_duration)).min().map(millis),
        on: expires_on.filter(|seconds| !is_duration(seconds)).map(UnixTime::from_seconds),
        refresh_in_millis: reply.get("refresh_in").and_then(Value::as_integer).map(millis),
    };
    Ok((token, expiry))
}

/// Unix seconds, written as a number or as a date.
pub(crate) fn timestamp(value: Value<'_>) -> Option<i64> {
    value.as_integer().or_else(|| date::parse_timestamp(&value.as_text()?.short()?))
}

/// The first AADSTS number in `words`.
pub(crate) fn aadsts_in(words: &[u8]) -> Option<u32> {
    let after = words.get(words.windows(6).position(|word| word == b"AADSTS")?..)?.get(6..)?;
    json::whole_part(after.split(|byte| !byte.is_ascii_digit()).next()?)?.try_into().ok()
}

/// The body of a refusal. Its texts are the server's: they may echo a secret or hold control
/// characters.
#[derive(Clone, Copy)]
pub struct ErrorReply<'a>(Value<'a>);

impl<'a> ErrorReply<'a> {
    /// `None` unless `body` is a JSON object.
    pub fn parse(body: &'a [u8]) -> Option<Self> {
        let outer = document(body).ok()?;
        Some(Self(outer.get("error").filter(|error| error.is_object()).unwrap_or(outer)))
    }

    /// The error's name, such as `invalid_client`.
    pub fn code(&self) -> Option<impl fmt::Display + use<'a>> {
        self.first_of(&["error", "code"])
    }

    /// The server's own words.
    pub fn description(&self) -> Option<impl fmt::Display + use<'a>> {
        self.words()
    }

    /// The id that finds this request in the sign-in log.
    pub fn correlation_id(&self) -> Option<impl fmt::Display + use<'a>> {
        self.first_of(&["correlation_id", "correlationId"])
    }

    /// The JSON claims that Conditional Access demands.
    pub fn claims(&self) -> Option<impl fmt::Display + use<'a>> {
        self.0.text("claims")
    }

    /// Entra's error number, from `error_codes` or, where a host dropped that, the description.
    pub fn aadsts(&self) -> Option<u32> {
        let listed = || self.0.get("error_codes")?.elements().next()?.as_integer();
        let quoted = || aadsts_in(self.words()?.escaped().as_bytes());
        listed().and_then(|code| code.try_into().ok()).or_else(quoted)
    }

    pub(crate) fn is(&self, code: &str) -> bool {
        self.first_of(&["error", "code"]).is_some_and(|text| text.is(code))
    }

    fn words(&self) -> Option<Text<'a>> {
        self.first_of(&["error_description", "message"])
    }

    fn first_of(&self, names: &[&str]) -> Option<Text<'a>> {
        names.iter().find_map(|name| self.0.text(name))
    }
}
