//! What a flow asks for.

use aztoken_core::http::Request;
use aztoken_core::{Step, Token};

use crate::result::{AZTOKEN_BARE_CONFIG, Checked, aztoken_bare_failure};
use crate::text::aztoken_bare_text;

/// What a flow needs next. A later source may bring a new kind, which only its users meet.
pub type aztoken_bare_step_kind = u32;
/// Send `http` once, by `aztoken_bare_flow_exchange`, or call `aztoken_bare_flow_reply`.
pub const AZTOKEN_BARE_STEP_HTTP: aztoken_bare_step_kind = 1;
/// Read the file that `input` names, and call `aztoken_bare_flow_bytes`.
pub const AZTOKEN_BARE_STEP_READ_FILE: aztoken_bare_step_kind = 2;
/// Poll again at `wait_until_ms`. Polling earlier is harmless.
pub const AZTOKEN_BARE_STEP_WAIT: aztoken_bare_step_kind = 3;
/// The flow is over, with `token`.
pub const AZTOKEN_BARE_STEP_DONE: aztoken_bare_step_kind = 4;
/// The flow is over, with `failure`.
pub const AZTOKEN_BARE_STEP_FAILED: aztoken_bare_step_kind = 5;

/// A step. The fields that its kind does not name are zero. Its texts lie in the flow's buffer,
/// and last until the flow is answered or ended.
#[repr(C)]
#[derive(Default)]
pub struct aztoken_bare_step {
    /// Which step it is.
    pub kind: aztoken_bare_step_kind,
    /// The request to send.
    pub http: aztoken_bare_http,
    /// What to work on.
    pub input: aztoken_bare_text,
    /// An uptime.
    pub wait_until_ms: u64,
    /// The result.
    pub token: aztoken_bare_token,
    /// Why there is none.
    pub failure: aztoken_bare_failure,
}

/// An HTTP request. Its headers and body hold secrets. Follow no redirect.
#[repr(C)]
#[derive(Default)]
pub struct aztoken_bare_http {
    /// `GET` or `POST`.
    pub method: aztoken_bare_text,
    /// The whole URL.
    pub url: aztoken_bare_text,
    /// The name to connect to, and to check the certificate against.
    pub host: aztoken_bare_text,
    /// The path and query.
    pub target: aztoken_bare_text,
    /// Lines that each end in CRLF: all but `Host` and `Content-Length`.
    pub headers: aztoken_bare_text,
    /// The body, which may be empty.
    pub body: aztoken_bare_text,
    /// The port to connect to.
    pub port: u16,
    /// Whether the connection must be TLS.
    pub tls: bool,
}

/// An access token and its deadlines, as uptimes.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct aztoken_bare_token {
    /// Visible ASCII, so safe in a header.
    pub value: aztoken_bare_text,
    /// When a refresh is due.
    pub refresh_at_ms: u64,
    /// When it expires.
    pub expires_at_ms: u64,
}

impl From<Token<'_>> for aztoken_bare_token {
    fn from(token: Token<'_>) -> Self {
        Self {
            value: token.value.into(),
            refresh_at_ms: token.lifetime.refresh_at().as_millis(),
            expires_at_ms: token.lifetime.expires_at().as_millis(),
        }
    }
}

impl From<Request<'_>> for aztoken_bare_http {
    fn from(request: Request<'_>) -> Self {
        Self {
            method: request.method.into(),
            url: request.url.as_str().into(),
            host: request.url.host().into(),
            target: request.url.target().into(),
            headers: request.headers.as_bytes().into(),
            body: request.body.into(),
            port: request.url.port(),
            tls: request.url.is_https(),
        }
    }
}

impl aztoken_bare_step {
    pub(crate) fn new(step: Step<'_>) -> Checked<Self> {
        let mut out = Self::default();
        match step {
            Step::Http(request) => (out.kind, out.http) = (AZTOKEN_BARE_STEP_HTTP, request.into()),
            Step::ReadFile(path) => {
                (out.kind, out.input) = (AZTOKEN_BARE_STEP_READ_FILE, path.into())
            }
            Step::Wait(at) => {
                (out.kind, out.wait_until_ms) = (AZTOKEN_BARE_STEP_WAIT, at.as_millis())
            }
            Step::Done(token) => (out.kind, out.token) = (AZTOKEN_BARE_STEP_DONE, token.into()),
            Step::Failed(report) => {
                out.kind = AZTOKEN_BARE_STEP_FAILED;
                out.failure = aztoken_bare_failure::new(&report.failure);
            }
            // No source of this library takes another step.
            _ => return Err(AZTOKEN_BARE_CONFIG),
        }
        Ok(out)
    }
}
