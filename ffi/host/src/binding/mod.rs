//! What this project's own bindings need beyond the Rust API. Any release may change it.

#[cfg(feature = "access")]
mod access;
#[cfg(feature = "access")]
mod access_json;
mod blocking;
mod callbacks;
mod challenges;
mod documents;
pub mod ids;
pub mod json;
mod opening;
mod operations;
pub mod questions;
mod queue;
mod records;
mod session;
mod submission;
pub mod variables;

pub use crate::files::{read_text, replace_private};
pub use crate::settings::{Given, set};
pub use crate::sys::{PerProcess, for_bindings as sys};
pub use crate::token::Handle as TokenHandle;
pub use crate::withdrawals::withdrawals;
pub use opening::{Opened, open, settings_in_process};
pub use operations::run_operation;
pub use queue::{Event, Queue, Refusal};
pub use records::listen;
pub use session::{Received, Session};
pub use submission::parse;

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::{
    Cloud, Config, Credential, Error, Result, Service, Settings, Source, Token, TokenRequest,
    clock, join,
};

/// The cached token, if serving it is all there is to do. Only UTF-8 can equal a cached scope, so
/// a hit need not check `scope`.
#[inline]
pub fn cached_token(credential: &Credential, scope: &[u8]) -> Option<Token> {
    credential.hit(&[scope], None, false)
}

/// The one pointer that a token is, so that handing it over allocates nothing.
#[inline]
pub fn token_into_handle(token: Token) -> Arc<TokenHandle> {
    token.0
}

/// Undoes [`token_into_handle`].
#[inline]
pub fn token_from_handle(handle: Arc<TokenHandle>) -> Token {
    Token(handle)
}

/// The token's value and a NUL. It lives as long as any clone of the token.
#[inline]
pub fn value_with_nul(token: &Token) -> &str {
    token.value_with_nul()
}

/// The source's name and a NUL.
pub fn name_with_nul(source: Source) -> &'static str {
    source.name_with_nul()
}

/// A built-in cloud, or the error that the `cloud` setting would give.
pub fn cloud_by_name(name: &str) -> Result<&'static Cloud<'static>> {
    crate::plan::cloud_by_name(name)
}

/// A service, or an error that lists them.
pub fn service_by_name(name: &str) -> Result<Service> {
    Service::from_name(name).ok_or_else(|| {
        let known = join(Cloud::PUBLIC.audiences().map(|(service, _)| service.name()), ", ");
        Error::config(format!("there is no service {name:.64}"), format!("use one of {known}"))
    })
}

/// For how long serving `token` is all there is to do, unless [`withdrawals`] changes.
pub fn time_to_deadline(credential: &Credential, token: &Token) -> Duration {
    clock::duration(token.lifetime().millis_to_deadline(credential.engine().uptime()))
}

/// A time before 1970 gives 0.
pub fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}

/// The scopes, the tenant and the claims.
pub fn request_parts(request: TokenRequest) -> (Vec<String>, Option<String>, Option<String>) {
    (request.scopes, request.tenant_id, request.claims)
}

/// Whether there was nobody to ask, so that a caller's own chain may try its next credential.
pub fn source_is_absent(error: &Error) -> bool {
    error.source_is_absent()
}

/// Each identity's name and settings. To [read](Config::read) each would parse the file each time.
pub fn read_each(config: &Config) -> Result<Vec<(String, Result<Settings>)>> {
    config.read_each()
}
