//! HTTP: where a request may go, by which way, and the connections that carry it.

mod connection;
mod describe;
mod egress;
mod embedded;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod pool;
mod proxy;
mod socket;
mod tls;
mod transport;
mod trust;
mod verifier;

pub(crate) use egress::{Egress, PeerRule, permit_scheme};
pub use transport::{HttpRequest, HttpResponse, Transport};
pub(crate) use trust::Anchor;

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use aztoken_core::Fault;
use aztoken_core::http::{Peer, Request};

use pool::Pool;

/// Stands around every request, for a diagnosis. The request goes out only if it calls `send`.
pub(crate) trait Watcher: Send + Sync {
    fn watch(
        &self,
        request: &Request<'_>,
        egress: &Egress,
        send: &dyn Fn() -> io::Result<HttpResponse>,
    ) -> io::Result<HttpResponse>;
}

pub(crate) struct Network {
    watcher: Option<Arc<dyn Watcher>>,
    transport: Option<Arc<dyn Transport>>,
    pool: Pool,
    requests: AtomicU64,
}

impl Network {
    pub(crate) fn new(transport: Option<Arc<dyn Transport>>) -> Self {
        Self { watcher: None, transport, pool: Pool::default(), requests: AtomicU64::new(0) }
    }

    pub(crate) fn watched_by(self, watcher: Option<Arc<dyn Watcher>>) -> Self {
        Self { watcher, ..self }
    }

    /// Sends `request` once. A refusal of ours is an [`Error`](crate::Error) inside the `io::Error`.
    pub(crate) fn send(
        &self,
        request: Request<'_>,
        egress: &Egress,
        timeout: Duration,
    ) -> io::Result<HttpResponse> {
        let send = || self.deliver(request, egress, timeout);
        self.watcher.as_ref().map_or_else(send, |watcher| watcher.watch(&request, egress, &send))
    }

    fn deliver(
        &self,
        request: Request<'_>,
        egress: &Egress,
        timeout: Duration,
    ) -> io::Result<HttpResponse> {
        egress.permit(&request).map_err(io::Error::other)?;
        if timeout.is_zero() {
            return Err(ErrorKind::TimedOut.into());
        }
        let announce = || {
            // A broker's secret may be in the path, so only the host is logged.
            log::debug!("{} to {}", request.method, request.url.authority());
            self.requests.fetch_add(1, Ordering::Relaxed);
        };
        if let Some(transport) = &self.transport {
            announce();
            return transport.send(&HttpRequest { request, timeout })?.within_limits();
        }
        let route = egress.route(&request).map_err(io::Error::other)?;
        announce();
        let has_own_ca = matches!(route.trust.anchor, Some(Anchor::File(_) | Anchor::Pem(_)));
        self.pool.send(&request, route, timeout).map_err(|error| match fault(&error) {
            Fault::Untrusted if has_own_ca => io::Error::other(not_the_cluster(&request, &error)),
            _ => error,
        })
    }

    pub(crate) fn requests(&self) -> u64 {
        self.requests.load(Ordering::Relaxed)
    }
}

/// The usual advice, to set `ca_file`, would not help: a cluster is trusted by its own CA alone.
fn not_the_cluster(request: &Request<'_>, error: &io::Error) -> crate::Error {
    let host = request.url.authority();
    let hint = match request.peer {
        Peer::Kubernetes => {
            "check kubernetes_api, and that kubernetes_ca_file is that cluster's CA"
        }
        _ => {
            "check AZURE_KUBERNETES_SNI_NAME, and AZURE_KUBERNETES_CA_FILE or AZURE_KUBERNETES_CA_DATA"
        }
    };
    crate::Error::config(format!("the server's certificate is not trusted ({host}): {error}"), hint)
}

/// What a failed request means to a flow.
pub(crate) fn fault(error: &io::Error) -> Fault {
    match (error.get_ref().and_then(|inner| inner.downcast_ref()), error.kind()) {
        (Some(rustls::Error::InvalidCertificate(_)), _) => Fault::Untrusted,
        (Some(rustls::Error::InvalidMessage(_)), _) | (None, ErrorKind::InvalidData) => {
            Fault::Malformed
        }
        (_, ErrorKind::TimedOut | ErrorKind::WouldBlock) => Fault::TimedOut,
        (_, ErrorKind::FileTooLarge) => Fault::TooLarge,
        _ => Fault::Unreachable,
    }
}
