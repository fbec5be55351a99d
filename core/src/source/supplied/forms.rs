//! The forms that supplied tokens come in.

use crate::error::{Outcome, problems};
use crate::request::is_visible;
use crate::{Failure, UnixTime, date, json, reply};

problems! {
    pub(super) NONE_GIVEN: Config, "no access token was supplied: the text is empty",
        "check whatever writes or prints it";
    MALFORMED: Config, "the supplied text holds something that is no access token",
        "give one token a line, bare or after Bearer, or the JSON of az account get-access-token";
}

/// One token of a text.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Entry<'a> {
    /// The token as it was written.
    pub token: &'a [u8],
    pub(super) is_escaped: bool,
    pub(super) expires_on: Option<UnixTime>,
}

/// The tokens in `text`, up to the first thing that is none. An empty text is a failure too.
pub fn entries(text: &[u8]) -> impl Iterator<Item = Result<Entry<'_>, Failure>> {
    let empty = read(text).next().is_none().then_some(Err(&NONE_GIVEN));
    read(text).chain(empty).map(|entry| entry.map_err(Failure::new))
}

/// Unix seconds, or a date such as `2030-01-01T12:00:00Z`.
pub fn parse_time(text: &str) -> Option<UnixTime> {
    let text = text.as_bytes();
    json::whole_part(text).or_else(|| date::parse_timestamp(text)).map(UnixTime::from_seconds)
}

pub(super) fn read(mut rest: &[u8]) -> impl Iterator<Item = Outcome<Entry<'_>>> {
    // Checked once, and not again for each object.
    let whole = core::str::from_utf8(rest).unwrap_or_default();
    core::iter::from_fn(move || {
        // Files that were joined have a byte order mark each.
        let text = json::without_byte_order_mark(rest.trim_ascii_start()).trim_ascii_start();
        let found = match text.first()? {
            // `text` is always an end of `whole`.
            b'{' => whole.get(whole.len().saturating_sub(text.len())..).and_then(object),
            _ => line(text),
        };
        rest = found.map(|(_, rest)| rest).unwrap_or_default();
        Some(found.map(|(entry, _)| entry).ok_or(&MALFORMED))
    })
}

fn object(text: &str) -> Option<(Entry<'_>, &[u8])> {
    let object = json::parse_start(text)?;
    let token = object.text("accessToken").or_else(|| object.text("access_token"))?;
    // `expiresOn` is left alone: it is in the local time of wherever `az` ran.
    let expires_on = match object.get("expires_on") {
        Some(time) => Some(reply::timestamp(time)?),
        None => None,
    };
    let entry = Entry { token: token.escaped().as_bytes(), is_escaped: true, expires_on };
    Some((entry, text.as_bytes().get(object.raw().len()..)?))
}

fn line(text: &[u8]) -> Option<(Entry<'_>, &[u8])> {
    let line = text.split(|byte| matches!(byte, b'\n' | b'\r')).next()?;
    let token = match line.split_at_checked(b"Bearer ".len()) {
        Some((scheme, token)) if scheme.trim_ascii_end().eq_ignore_ascii_case(b"Bearer") => token,
        _ => line,
    };
    // `az --query accessToken` prints it in quotes.
    let token = match token.trim_ascii() {
        [b'"', token @ .., b'"'] => token,
        token => token,
    };
    let is_token = is_visible(token) && !token.contains(&b'"');
    is_token
        .then_some((Entry { token, is_escaped: false, expires_on: None }, text.get(line.len()..)?))
}
