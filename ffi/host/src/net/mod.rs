//! HTTP: where a request may go, by which way, and the connections that carry it.

mod connection;
mod egress;
mod pool;
mod proxy;
mod tls;
mod transport;

pub(crate) use egress::{Egress, PeerRule};
pub(crate) use tls::Anchor;
pub use transport::{HttpRequest, HttpResponse, Transport};

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use aztoken_core::Fault;
use aztoken_core::http::Request;

use pool::Pool;

pub(crate) struct Network {
    transport: Option<Arc<dyn Transport>>,
    pool: Pool,
    requests: AtomicU64,
}

impl Network {
    pub(crate) fn new(transport: Option<Arc<dyn Transport>>) -> Self {
        Self { transport, pool: Pool::default(), requests: AtomicU64::new(0) }
    }

    /// Sends `request` once. A refusal of ours is an [`Error`](crate::Error) inside the `io::Error`.
    pub(crate) fn send(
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
            return transport.send(&HttpRequest { request, timeout });
        }
        let route = egress.route(&request).map_err(io::Error::other)?;
        announce();
        self.pool.send(&request, route, timeout)
    }

    pub(crate) fn requests(&self) -> u64 {
        self.requests.load(Ordering::Relaxed)
    }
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
