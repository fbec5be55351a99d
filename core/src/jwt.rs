//! A JWT's claims, **unverified**: good for shortening a life or explaining an error, never for
//! trusting the token.

use core::fmt;

use base64ct::{Base64UrlUnpadded, Encoding};

use crate::cursor::Cursor;
use crate::error::problems;
use crate::{Failure, UnixTime, json};

problems! {
    NOT_A_JWT: Protocol, "the token is not a JWT", "an opaque token has no claims to read";
}

/// The claims of a JWT whose signature nobody has checked.
#[derive(Clone, Copy)]
pub struct Claims<'a>(json::Value<'a>);

impl<'a> Claims<'a> {
    /// Decodes the claims of `token` into `scratch`, for which the token's length is enough.
    pub fn decode(token: &[u8], scratch: &'a mut [u8]) -> Result<Self, Failure> {
        Self::decode_segment(payload(token).ok_or(Failure::new(&NOT_A_JWT))?, scratch)
    }

    /// The same for one JSON object in base64url, such as a
    /// [`client_info`](crate::Flow::client_info).
    pub fn decode_segment(segment: &[u8], scratch: &'a mut [u8]) -> Result<Self, Failure> {
        let not_a_jwt = Failure::new(&NOT_A_JWT);
        let payload = unpadded(segment);
        let needed = payload.len().saturating_mul(3) / 4;
        let scratch = scratch.get_mut(..needed).ok_or(Failure::too_small(needed))?;
        let decoded = Base64UrlUnpadded::decode(payload, scratch).map_err(|_| not_a_jwt)?;
        json::parse(decoded).ok().filter(|claims| claims.is_object()).map(Self).ok_or(not_a_jwt)
    }

    /// All claims, as a JSON object.
    pub const fn json(&self) -> &'a str {
        self.0.raw()
    }

    /// A claim that is a string, such as `iss`, `sub`, `tid` or `oid`.
    pub fn text(&self, name: &str) -> Option<impl fmt::Display + use<'a>> {
        self.0.text(name)
    }

    /// A claim that is a time, such as `exp`, `nbf` or `iat`.
    pub fn time(&self, name: &str) -> Option<UnixTime> {
        self.0.get(name)?.as_integer().map(UnixTime::from_seconds)
    }

    /// The `aud` claim, which is a string in Entra's tokens and an array in Kubernetes'.
    pub fn audiences(&self) -> impl Iterator<Item = impl fmt::Display + use<'a>> + use<'a> {
        self.audience_texts()
    }

    pub(crate) fn string(&self, name: &str) -> Option<json::Text<'a>> {
        self.0.text(name)
    }

    pub(crate) fn audience_texts(&self) -> impl Iterator<Item = json::Text<'a>> + use<'a> {
        let audience = self.0.get("aud").into_iter();
        audience
            .clone()
            .chain(audience.flat_map(json::Value::elements))
            .filter_map(json::Value::as_text)
    }
}

/// The middle one of three segments, without padding.
fn payload(token: &[u8]) -> Option<&[u8]> {
    let mut token = Cursor(token);
    token.take_through(b'.')?;
    let payload = unpadded(token.take_through(b'.')?);
    token.take_through(b'.').is_none().then_some(payload)
}

fn unpadded(segment: &[u8]) -> &[u8] {
    Cursor(segment).take_while(|&byte| byte != b'=')
}

/// The top-level `exp` claim.
///
/// It is found while decoding, because a device has no room for a decoded copy beside the token.
#[doc(hidden)]
pub fn expiry(token: &[u8]) -> Option<UnixTime> {
    let (mut depth, mut in_string, mut escaped) = (0_u32, false, false);
    // The start of the current top-level member, without white space.
    let mut member = heapless::Vec::<u8, 32>::new();
    let mut expiry = None;
    decode_each(payload(token)?, |byte| {
        let outside = !in_string;
        in_string ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        if outside && matches!(byte, b',' | b'{' | b'}' | b'[' | b']') {
            if let (1, Some(value)) = (depth, member.strip_prefix(b"\"exp\":")) {
                let mut value = Cursor(value);
                value.eat(b"\"");
                expiry = json::whole_part(value.take_while(|&byte| byte != b'"'));
            }
            member.clear();
            depth = match byte {
                b'{' | b'[' => depth.saturating_add(1),
                b',' => depth,
                _ => depth.checked_sub(1)?,
            };
        } else if !(outside && byte.is_ascii_whitespace()) && member.push(byte).is_err() {
            // A number that is cut short would be another number, so it is made none.
            *member.last_mut()? = b'?';
        }
        Some(())
    })?;
    expiry.filter(|_| depth == 0).map(UnixTime::from_seconds)
}

/// Hands over each byte of unpadded base64url as it is decoded. base64ct has no such stream for a
/// device: a call for each four letters costs 1.3 KB of flash.
fn decode_each(letters: &[u8], mut take: impl FnMut(u8) -> Option<()>) -> Option<()> {
    let (mut bits, mut count) = (0_u32, 0_u32);
    for &letter in letters {
        let value = match letter {
            b'A'..=b'Z' => letter.wrapping_sub(b'A'),
            b'a'..=b'z' => letter.wrapping_sub(b'a').wrapping_add(26),
            b'0'..=b'9' => letter.wrapping_sub(b'0').wrapping_add(52),
            b'-' => 62,
            b'_' => 63,
            _ => return None,
        };
        bits = bits << 6 | u32::from(value);
        count = count.wrapping_add(6);
        if let Some(left) = count.checked_sub(8) {
            take((bits >> left) as u8)?;
            count = left;
        }
    }
    // What is left over must be padding: less than a letter, and zero.
    (count < 6 && bits.trailing_zeros() >= count).then_some(())
}
