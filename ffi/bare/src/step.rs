//! What a flow asks for.

use aztoken_core::http::{Peer, Request};
use aztoken_core::{Need, Signature, Step, Token};

use crate::failure::aztoken_bare_failure;
use crate::result::{AZTOKEN_BARE_CONFIG, Checked};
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
/// As `AZTOKEN_BARE_STEP_READ_FILE`, for a file that a server named. Refuse a link, and anything
/// but a regular file, with `AZTOKEN_BARE_FAULT_MALFORMED`.
pub const AZTOKEN_BARE_STEP_READ_KEY_FILE: aztoken_bare_step_kind = 6;
/// Call `aztoken_bare_flow_bytes` with a fresh JWT for the audience `input`.
pub const AZTOKEN_BARE_STEP_ASSERTION: aztoken_bare_step_kind = 7;
/// Call `aztoken_bare_flow_bytes` with DER certificates, back to back, the leaf first.
pub const AZTOKEN_BARE_STEP_CERTIFICATE: aztoken_bare_step_kind = 8;
/// Hash and sign `input` as `signature` says, and call `aztoken_bare_flow_bytes`.
pub const AZTOKEN_BARE_STEP_SIGN: aztoken_bare_step_kind = 9;
/// Run the program `input` without a shell, and call `aztoken_bare_flow_exit`. Its name and each
/// argument end with a NUL.
pub const AZTOKEN_BARE_STEP_RUN: aztoken_bare_step_kind = 10;

/// A signature scheme, by its JWT name.
pub type aztoken_bare_signature = u32;
/// RSASSA-PSS with SHA-256 and a 32-byte salt.
pub const AZTOKEN_BARE_SIGNATURE_PS256: aztoken_bare_signature = 1;
/// RSASSA-PKCS1-v1_5 with SHA-256, for AD FS.
pub const AZTOKEN_BARE_SIGNATURE_RS256: aztoken_bare_signature = 2;

/// Whom a request is for, which says how to reach it and whom to trust.
pub type aztoken_bare_peer = u32;
/// Entra, or another service with a certificate from your usual roots.
pub const AZTOKEN_BARE_PEER_SERVICE: aztoken_bare_peer = 1;
/// This machine's managed-identity endpoint, which no proxy may see.
pub const AZTOKEN_BARE_PEER_MANAGED_IDENTITY: aztoken_bare_peer = 2;
/// The Kubernetes API server, with a certificate from the cluster's own CA.
pub const AZTOKEN_BARE_PEER_KUBERNETES: aztoken_bare_peer = 3;

/// A step. The fields that its kind does not name are zero. Its texts lie in the flow's buffer,
/// and last until the flow is answered or ended.
#[repr(C)]
#[derive(Default)]
pub struct aztoken_bare_step {
    /// Which step it is.
    pub kind: aztoken_bare_step_kind,
    /// The scheme to sign with.
    pub signature: aztoken_bare_signature,
    /// The request to send.
    pub http: aztoken_bare_http,
    /// What to work on.
    pub input: aztoken_bare_text,
    /// What to add to a program's environment. Each `NAME=value` ends with a NUL.
    pub variables: aztoken_bare_text,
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
    /// Whom it is for.
    pub peer: aztoken_bare_peer,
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
            peer: match request.peer {
                Peer::ManagedIdentity => AZTOKEN_BARE_PEER_MANAGED_IDENTITY,
                Peer::Kubernetes => AZTOKEN_BARE_PEER_KUBERNETES,
                _ => AZTOKEN_BARE_PEER_SERVICE,
            },
            port: request.url.port(),
            tls: request.url.is_https(),
        }
    }
}

impl aztoken_bare_step {
    /// Sets the fields that `step` names.
    #[inline(never)]
    pub(crate) fn describe(&mut self, step: &Step<'_>) -> Checked {
        match *step {
            Step::Http(request) => {
                (self.kind, self.http) = (AZTOKEN_BARE_STEP_HTTP, request.into())
            }
            Step::ReadFile(path) => {
                (self.kind, self.input) = (AZTOKEN_BARE_STEP_READ_FILE, path.into())
            }
            Step::ReadKeyFile(path) => {
                (self.kind, self.input) = (AZTOKEN_BARE_STEP_READ_KEY_FILE, path.into())
            }
            Step::Supply(Need::Assertion { audience, .. }) => {
                (self.kind, self.input) = (AZTOKEN_BARE_STEP_ASSERTION, audience.into())
            }
            Step::Supply(Need::Certificate) => self.kind = AZTOKEN_BARE_STEP_CERTIFICATE,
            Step::Sign(scheme, message) => {
                (self.kind, self.input) = (AZTOKEN_BARE_STEP_SIGN, message.into());
                self.signature = match scheme {
                    Signature::Ps256 => AZTOKEN_BARE_SIGNATURE_PS256,
                    Signature::Rs256 => AZTOKEN_BARE_SIGNATURE_RS256,
                    _ => return Err(AZTOKEN_BARE_CONFIG),
                };
            }
            Step::Run(program) => {
                let (arguments, variables) = program.packed();
                self.kind = AZTOKEN_BARE_STEP_RUN;
                (self.input, self.variables) = (arguments.into(), variables.into());
            }
            Step::Wait(at) => {
                (self.kind, self.wait_until_ms) = (AZTOKEN_BARE_STEP_WAIT, at.as_millis())
            }
            Step::Done(token) => (self.kind, self.token) = (AZTOKEN_BARE_STEP_DONE, token.into()),
            Step::Failed(ref report) => {
                self.kind = AZTOKEN_BARE_STEP_FAILED;
                self.failure = aztoken_bare_failure::new(&report.failure);
            }
            // No source of this library takes another step.
            _ => return Err(AZTOKEN_BARE_CONFIG),
        }
        Ok(())
    }
}
