//! A failure as C reads it.

use aztoken_core::{ErrorKind, Failure};

use crate::handle::checked;
use crate::result::*;
use crate::text::aztoken_bare_text;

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
    /// With `AZTOKEN_BARE_BUFFER_TOO_SMALL`, a size that is enough to get further.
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
