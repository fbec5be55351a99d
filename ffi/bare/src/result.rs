//! Result codes and failures.

use aztoken_core::{ErrorKind, Failure};

use crate::handle::checked;
use crate::text::aztoken_bare_text;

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

/// Why there is no token. It holds no secret and no text from a server.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct aztoken_bare_failure {
    /// Its kind.
    pub code: aztoken_bare_result,
    /// The reply's status, or 0.
    pub http_status: u32,
    /// Entra's error number, or 0.
    pub aadsts: u32,
    /// How long the server asked to be left alone, or 0.
    pub retry_after_ms: u32,
    /// With `AZTOKEN_BARE_BUFFER_TOO_SMALL`, the least size that gets further.
    pub needed: usize,
    /// What happened. It is static, and is empty for a bad argument or handle.
    pub message: aztoken_bare_text,
    /// What to change.
    pub hint: aztoken_bare_text,
}

impl aztoken_bare_failure {
    #[inline(never)]
    pub(crate) fn new(failure: &Failure) -> Self {
        let code = match failure.kind() {
            _ if failure.needed().is_some() => AZTOKEN_BARE_BUFFER_TOO_SMALL,
            ErrorKind::Config => AZTOKEN_BARE_CONFIG,
            ErrorKind::Rejected => AZTOKEN_BARE_REJECTED,
            ErrorKind::InteractionRequired => AZTOKEN_BARE_INTERACTION_REQUIRED,
            ErrorKind::Expired => AZTOKEN_BARE_EXPIRED,
            ErrorKind::Unavailable => AZTOKEN_BARE_UNAVAILABLE,
            ErrorKind::Timeout => AZTOKEN_BARE_TIMEOUT,
            ErrorKind::Cancelled => AZTOKEN_BARE_CANCELLED,
            ErrorKind::TooLarge => AZTOKEN_BARE_TOO_LARGE,
            _ => AZTOKEN_BARE_PROTOCOL,
        };
        Self {
            code,
            http_status: failure.status().unwrap_or(0).into(),
            aadsts: failure.aadsts().unwrap_or(0),
            retry_after_ms: failure.retry_after_millis().unwrap_or(0),
            needed: failure.needed().unwrap_or(0),
            message: failure.message().into(),
            hint: failure.hint().into(),
        }
    }
}

pub(crate) type Checked<T = ()> = Result<T, aztoken_bare_result>;

pub(crate) fn run(body: impl FnOnce() -> Checked) -> aztoken_bare_result {
    body().err().unwrap_or(AZTOKEN_BARE_OK)
}

/// Like `run`, for a body that may describe its failure.
pub(crate) unsafe fn explained(
    out: *mut aztoken_bare_failure,
    body: impl FnOnce(&mut aztoken_bare_failure) -> Checked,
) -> aztoken_bare_result {
    let mut failure = aztoken_bare_failure::default();
    let Err(code) = body(&mut failure) else { return AZTOKEN_BARE_OK };
    if let Ok(out) = checked(out) {
        out.write(aztoken_bare_failure { code, ..failure });
    }
    code
}

/// Keeps `failure` for `explained`, and gives its code.
pub(crate) fn note(place: &mut aztoken_bare_failure, failure: &Failure) -> aztoken_bare_result {
    *place = aztoken_bare_failure::new(failure);
    place.code
}
