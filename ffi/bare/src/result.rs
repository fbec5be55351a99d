//! Result codes.

/// `AZTOKEN_BARE_OK`, or what went wrong. Codes are appended and never renumbered.
pub type aztoken_bare_result = u32;

/// Success.
pub const AZTOKEN_BARE_OK: aztoken_bare_result = 0;
/// A pointer is NULL or misaligned, a number is out of range, or two buffers overlap.
pub const AZTOKEN_BARE_INVALID_ARGUMENT: aztoken_bare_result = 1;
/// A text is not UTF-8.
pub const AZTOKEN_BARE_INVALID_UTF8: aztoken_bare_result = 2;
/// A handle was never initialized, has ended, or was moved or copied.
pub const AZTOKEN_BARE_NOT_INITIALIZED: aztoken_bare_result = 3;
/// The call does not fit the handle's state. Nothing has changed.
pub const AZTOKEN_BARE_OUT_OF_ORDER: aztoken_bare_result = 4;
/// A buffer is too small. The failure's `needed` has the size to lend.
pub const AZTOKEN_BARE_BUFFER_TOO_SMALL: aztoken_bare_result = 5;
/// Every slot holds a valid token, a running fetch or a wait.
pub const AZTOKEN_BARE_CACHE_FULL: aztoken_bare_result = 6;
/// The tables have no such cloud, service or value, or no reply had a date.
pub const AZTOKEN_BARE_NOT_FOUND: aztoken_bare_result = 7;
/// A setting or the request is wrong.
pub const AZTOKEN_BARE_CONFIG: aztoken_bare_result = 20;
/// The server refused this identity or this scope.
pub const AZTOKEN_BARE_REJECTED: aztoken_bare_result = 21;
/// A person must sign in or consent.
pub const AZTOKEN_BARE_INTERACTION_REQUIRED: aztoken_bare_result = 22;
/// The assertion or certificate that was supplied has run out.
pub const AZTOKEN_BARE_EXPIRED: aztoken_bare_result = 23;
/// The server is unreachable, failing or throttling.
pub const AZTOKEN_BARE_UNAVAILABLE: aztoken_bare_result = 24;
/// The deadline passed.
pub const AZTOKEN_BARE_TIMEOUT: aztoken_bare_result = 25;
/// The caller gave up.
pub const AZTOKEN_BARE_CANCELLED: aztoken_bare_result = 26;
/// The reply is not what the protocol says.
pub const AZTOKEN_BARE_PROTOCOL: aztoken_bare_result = 27;
/// The reply is over a fixed limit.
pub const AZTOKEN_BARE_TOO_LARGE: aztoken_bare_result = 28;

pub(crate) type Checked<T = ()> = Result<T, aztoken_bare_result>;

pub(crate) fn run(body: impl FnOnce() -> Checked) -> aztoken_bare_result {
    body().err().unwrap_or(AZTOKEN_BARE_OK)
}
