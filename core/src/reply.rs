//! Successful replies, in the spellings of Entra, AD FS and every managed-identity host.

use serde::Deserialize;

use crate::error::{Outcome, problems};
use crate::json::{self, Field, Text, Value};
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

/// What a reply says about its token's life.
#[derive(Clone, Copy, Default)]
pub(crate) struct Expiry {
    pub(crate) in_millis: Option<u32>,
    pub(crate) on: Option<UnixTime>,
    pub(crate) refresh_in_millis: Option<u32>,
}

impl Expiry {
    /// The shortest life that the reply or the token's own `exp` allows.
    pub(crate) fn life_millis(self, token: &mut [u8], reference: Option<UnixTime>) -> Outcome<u32> {
        let left = |time: Option<UnixTime>| Some(reference?.millis_until(time?));
        let life = least(least(self.in_millis, left(self.on)), left(crate::jwt::expiry(token)));
        life.ok_or(if self.on.is_some() { &NO_CLOCK } else { &NO_EXPIRY })
    }
}

/// The smaller of those that are present.
pub(crate) fn least<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
    one.into_iter().chain(other).min()
}

#[derive(Default, Deserialize)]
struct TokenReply<'a> {
    #[serde(borrow)]
    access_token: Field<Text<'a>>,
    token_type: Field<Text<'a>>,
    expires_in: Field<Value<'a>>,
    expires_on: Field<Value<'a>>,
    refresh_in: Field<Value<'a>>,
}

/// The token of an OAuth-style reply, still escaped, and its expiry.
pub(crate) fn token(reply: Value<'_>) -> Outcome<(Text<'_>, Expiry)> {
    let reply: TokenReply<'_> = json::read(reply);
    let bearer = reply.token_type.get().is_none_or(|kind| kind.is_ignoring_case("bearer"));
    let token = reply.access_token.get().filter(|_| bearer).ok_or(&NO_TOKEN)?;
    let refresh_in_millis = reply.refresh_in.get().and_then(Value::as_integer).map(millis);
    let mut expiry = Expiry { refresh_in_millis, ..Expiry::default() };
    // A field that is there but unreadable might have been the shortest, so it is an error.
    if let Some(seconds) = reply.expires_in.get() {
        expiry.in_millis = Some(millis(seconds.as_integer().ok_or(&NO_EXPIRY)?));
    }
    if let Some(time) = reply.expires_on.get() {
        match time.as_integer() {
            Some(seconds @ ..EARLIEST_TIMESTAMP) => {
                expiry.in_millis = least(expiry.in_millis, Some(millis(seconds)));
            }
            _ => expiry.on = Some(timestamp(time).ok_or(&NO_EXPIRY)?),
        }
    }
    Ok((token, expiry))
}

/// A time that is written as Unix seconds or as a date.
pub(crate) fn timestamp(value: Value<'_>) -> Option<UnixTime> {
    let date = || date::parse_timestamp(&value.as_text()?.short()?);
    value.as_integer().or_else(date).map(UnixTime::from_seconds)
}
