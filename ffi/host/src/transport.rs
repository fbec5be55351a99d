//! The seam at which an application can bring its own HTTP.

use std::time::Duration;
use std::{fmt, io};

use aztoken_core::Now;
use aztoken_core::http::{Peer, Request};
use aztoken_engine::HttpResponse;
use aztoken_settings::Result;

/// Sends requests in place of the built-in HTTPS client.
///
/// `allowed_hosts` is checked before it is called. Trust roots and proxies are its own business.
pub trait Transport: Send + Sync {
    /// Sends `request` once, blocking, and returns the reply whatever its status. It must not
    /// retry or follow a redirect, and reports a timeout as [`io::ErrorKind::TimedOut`].
    fn send(&self, request: &HttpRequest<'_>) -> io::Result<HttpResponse>;
}

/// A request for a [`Transport`]. Its headers and body hold secrets.
pub struct HttpRequest<'a> {
    pub(crate) request: Request<'a>,
    pub(crate) timeout: Duration,
}

impl HttpRequest<'_> {
    /// `GET`, `POST` and so on.
    pub fn method(&self) -> &str {
        self.request.method
    }

    /// The whole URL.
    pub fn url(&self) -> &str {
        self.request.url.as_str()
    }

    /// Every header but `Host` and `Content-Length`.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        let text = |bytes| str::from_utf8(bytes).unwrap_or_default();
        self.request.headers.iter().map(move |(name, value)| (text(name), text(value)))
    }

    /// The body, which may be empty.
    pub fn body(&self) -> &[u8] {
        self.request.body
    }

    /// How long the whole exchange may take.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Whether it is for this machine's managed-identity endpoint, which no proxy may see.
    pub fn bypasses_proxy(&self) -> bool {
        self.request.peer == Peer::ManagedIdentity
    }
}

impl fmt::Debug for HttpRequest<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HttpRequest({} to {})", self.method(), self.request.url.authority())
    }
}

/// Sees every request of a client, for a diagnosis.
pub trait Watcher: Send + Sync {
    /// An error keeps the request from being sent.
    fn permit(&self, request: &Request<'_>) -> Result<()>;

    /// `reply` is `None` if none came.
    fn observe(&self, request: &Request<'_>, reply: Option<&HttpResponse>, now: Now);
}
