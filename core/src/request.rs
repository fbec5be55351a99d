//! What a caller asks for.

use crate::error::{Outcome, problems};
use crate::writer::Concat;
use crate::{Failure, json};

const DEFAULT_SUFFIX: &str = "/.default";
/// The longest domain name.
const LONGEST_TENANT: usize = 253;

problems! {
    NO_SCOPE: Config, "no scope was given", "ask for an audience followed by /.default";
    BAD_SCOPE: Config, "a scope is empty, or holds a space or a character outside visible ASCII",
        "pass each scope on its own";
    MANY_SCOPES: Config, "this source takes exactly one scope", "ask for each scope separately";
    BAD_CLAIMS: Config, "the claims are not a JSON object",
        "decode the challenge's claims from base64 first";
    pub(crate) BAD_TENANT: Config, "tenant_id is not a GUID, a domain name or a plain word",
        "use the directory (tenant) id, without quotes or a URL around it";
}

/// The token that a [`Flow`](crate::Flow) is to get.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct TokenRequest<'a> {
    /// Usually one: an audience followed by `/.default`.
    pub scopes: &'a [&'a str],
    /// A tenant in place of the source's own.
    pub tenant_id: Option<&'a str>,
    /// The decoded JSON of a claims challenge.
    pub claims: Option<&'a str>,
    /// Whether the caller handles claims challenges (continuous access evaluation).
    pub enable_cae: bool,
    /// The token that the challenge refused, so that it is not accepted again.
    pub challenged_token: Option<&'a str>,
}

impl<'a> TokenRequest<'a> {
    /// A plain request.
    pub const fn new(scopes: &'a [&'a str]) -> Self {
        Self { scopes, tenant_id: None, claims: None, enable_cae: false, challenged_token: None }
    }

    /// Refuses what no source could send. A flow does this too; a cache does it first, so that
    /// a bad call leaves no trace.
    pub fn check(&self) -> Result<(), Failure> {
        self.validate().map_err(Failure::new)
    }

    pub(crate) fn validate(&self) -> Outcome<()> {
        let is_object = |text: &str| json::parse_object(text.as_bytes()).is_some();
        if self.scopes.is_empty() {
            Err(&NO_SCOPE)
        } else if !self.scopes.iter().all(|scope| is_visible(scope.as_bytes())) {
            Err(&BAD_SCOPE)
        } else if !self.tenant_id.is_none_or(is_tenant) {
            Err(&BAD_TENANT)
        } else if !self.claims.is_none_or(is_object) {
            Err(&BAD_CLAIMS)
        } else {
            Ok(())
        }
    }

    /// The one scope without its `/.default`. Nothing else is trimmed: a slash is significant.
    pub(crate) fn resource(&self) -> Outcome<&'a str> {
        match self.scopes {
            [scope] => Ok(scope.strip_suffix(DEFAULT_SUFFIX).unwrap_or(scope)),
            _ => Err(&MANY_SCOPES),
        }
    }
}

/// Whether `text` is a GUID, a domain name or a plain word, and so safe as a path segment.
pub fn is_tenant(text: &str) -> bool {
    let is_label = |label: &[u8]| {
        label.first().is_some_and(u8::is_ascii_alphanumeric)
            && label.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    text.len() <= LONGEST_TENANT && text.as_bytes().split(|&byte| byte == b'.').all(is_label)
}

/// Whether `text` is one or more visible ASCII characters, and so safe in a header.
pub(crate) fn is_visible(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_graphic)
}

/// The scope for a resource (an audience): it ends in one `/.default`. A final slash is part of an
/// audience, so it stays.
pub fn scope_of(resource: &str) -> impl core::fmt::Display {
    Concat(scope_parts(resource))
}

pub(crate) fn scope_parts(resource: &str) -> [&str; 2] {
    [resource.strip_suffix(DEFAULT_SUFFIX).unwrap_or(resource), DEFAULT_SUFFIX]
}
