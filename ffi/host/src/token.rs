//! An access token that is cheap to hand out.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use aztoken_engine::{IssuedToken, Key};
use aztoken_settings::Source;

/// An access token. Clones share it, and the last one wipes it.
#[derive(Clone)]
pub struct Token(pub(crate) Arc<TokenHandle>);

/// One of a token's reference counts. With this alignment it takes 64 bytes, so no two share a
/// cache line.
#[repr(align(32))]
pub struct TokenHandle(pub Arc<IssuedToken>);

impl Token {
    /// With a reference count of its own.
    pub(crate) fn new(issued: Arc<IssuedToken>) -> Self {
        Self(Arc::new(TokenHandle(issued)))
    }

    /// What follows `Bearer ` in an `Authorization` header. It is visible ASCII.
    pub fn value(&self) -> &str {
        self.issued().value()
    }

    /// When it expires, by this machine's wall clock as it was set when the token came.
    pub fn expires_on(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_secs(self.issued().expires_on)
    }

    /// From when a call starts its refresh.
    pub fn refresh_on(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_secs(self.issued().refresh_on)
    }

    /// Where it came from. [`Credential::reason`](crate::Credential::reason) says why.
    pub fn source(&self) -> Source {
        self.issued().source
    }

    #[inline]
    pub(crate) fn key(&self) -> &Key {
        &self.issued().key
    }

    #[inline]
    pub(crate) fn issued(&self) -> &IssuedToken {
        &self.0.0
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token")
            .field("value", &format_args!("[redacted]"))
            .field("expires_on", &self.expires_on())
            .field("source", &self.source())
            .finish()
    }
}
