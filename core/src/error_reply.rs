//! Refusals, in the spellings of Entra, AD FS and every managed-identity host.

use core::fmt;

use serde::Deserialize;

use crate::cursor::Cursor;
use crate::json::{self, Field, Text, Value};

/// The first AADSTS number in `words`.
pub(crate) fn aadsts_in(words: &[u8]) -> Option<u32> {
    let mut words = Cursor(words);
    while !words.0.starts_with(b"AADSTS") {
        words.take(1).first()?;
    }
    words.eat(b"AADSTS");
    json::whole_part(words.digits()?)?.try_into().ok()
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Members<'a> {
    #[serde(borrow)]
    error: Field<Value<'a>>,
    code: Field<Text<'a>>,
    error_description: Field<Text<'a>>,
    message: Field<Text<'a>>,
    correlation_id: Field<Text<'a>>,
    #[serde(rename = "correlationId")]
    correlation_id_in_camel_case: Field<Text<'a>>,
    claims: Field<Text<'a>>,
    error_codes: Field<Value<'a>>,
}

/// The body of a refusal. Its texts are the server's: they may echo a secret or hold control
/// characters.
#[derive(Clone, Copy)]
pub struct ErrorReply<'a>(Members<'a>);

impl<'a> ErrorReply<'a> {
    /// `None` unless `body` is a JSON object.
    pub fn parse(body: &'a [u8]) -> Option<Self> {
        let outer = json::parse_object(body)?;
        let inner = outer.get("error").filter(|error| error.is_object());
        Some(Self(json::read(inner.unwrap_or(outer))))
    }

    /// The error's name, such as `invalid_client`.
    pub fn code(&self) -> Option<impl fmt::Display + use<'a>> {
        self.name()
    }

    /// The server's own words.
    pub fn description(&self) -> Option<impl fmt::Display + use<'a>> {
        self.words()
    }

    /// The id that finds this request in the sign-in log.
    pub fn correlation_id(&self) -> Option<impl fmt::Display + use<'a>> {
        self.0.correlation_id.get().or(self.0.correlation_id_in_camel_case.get())
    }

    /// The JSON claims that Conditional Access demands.
    pub fn claims(&self) -> Option<impl fmt::Display + use<'a>> {
        self.0.claims.get()
    }

    /// Entra's error number, from `error_codes` or, where a host dropped that, the description.
    pub fn aadsts(&self) -> Option<u32> {
        let listed = || self.0.error_codes.get()?.elements().next()?.as_integer();
        let quoted = || aadsts_in(self.words()?.escaped().as_bytes());
        listed().and_then(|code| code.try_into().ok()).or_else(quoted)
    }

    pub(crate) fn is(&self, code: &str) -> bool {
        self.name().is_some_and(|text| text.is(code))
    }

    fn words(&self) -> Option<Text<'a>> {
        self.0.error_description.get().or(self.0.message.get())
    }

    fn name(&self) -> Option<Text<'a>> {
        self.0.error.get().and_then(Value::as_text).or(self.0.code.get())
    }
}
