//! A managed-identity endpoint on loopback, for any credential. `docs/broker.md` has its limits.

mod connection;
mod counters;
mod gate;
mod http;
mod pool;
mod resources;
mod secret;
pub(crate) mod secret_file;
mod server;
mod status;
mod tokens;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use self::counters::Counters;
use self::gate::TOKEN_PATH;
pub(crate) use self::resources::{Resources, USUAL_SERVICES};
pub(crate) use self::secret::Secret;
use self::server::Server;
pub(crate) use self::tokens::Route;
use self::tokens::{Identity, MAX_CONNECTIONS};
use crate::failure::Failure;

const MAX_STATUS_CONNECTIONS: usize = 32;

/// Serves on its own threads until it is dropped.
pub(crate) struct Broker {
    // First, so that health ends before the last tokens go out.
    status: Option<Server>,
    _tokens: Server,
    address: SocketAddr,
    counters: Arc<Counters>,
}

impl Broker {
    pub(crate) fn start(listener: TcpListener, routes: Vec<Route>) -> Result<Self, Failure> {
        let address = listener.local_addr().map_err(cannot_start)?;
        require_loopback(address)?;
        let identities = routes.into_iter().map(|route| Identity::new(route).map(Arc::new));
        let identities: Vec<_> = identities.collect::<Result<_, _>>()?;
        let counters = Arc::new(Counters::default());
        let tokens = Server::start(listener, MAX_CONNECTIONS, counters.clone(), move |request| {
            match gate::admit(request, &identities) {
                Ok(identity) => identity.answer(request),
                Err(refusal) => refusal.into(),
            }
        });
        Ok(Self { status: None, _tokens: tokens.map_err(cannot_start)?, address, counters })
    }

    /// Offers health and counters, on a thread of their own: a flood there displaces no client.
    pub(crate) fn offer_status(&mut self, listener: TcpListener) -> Result<(), Failure> {
        let counters = self.counters.clone();
        let server =
            Server::start(listener, MAX_STATUS_CONNECTIONS, Arc::default(), move |request| {
                status::answer(request, &counters).into()
            });
        self.status = Some(server.map_err(cannot_start)?);
        Ok(())
    }

    /// For `ARM_MSI_ENDPOINT`. It holds the secret.
    pub(crate) fn terraform_url(&self, secret: &Secret) -> String {
        format!("{}/{}", self.sdk_url(), secret.expose())
    }

    /// For `IDENTITY_ENDPOINT` and `MSI_ENDPOINT`. The secret goes in `IDENTITY_HEADER` or `MSI_SECRET`.
    pub(crate) fn sdk_url(&self) -> String {
        format!("http://{}{TOKEN_PATH}", self.address)
    }
}

pub(crate) fn require_loopback(address: SocketAddr) -> Result<(), Failure> {
    if address.ip().is_loopback() {
        return Ok(());
    }
    Err(Failure::usage(
        format!("tokens are served on loopback only, not on {address}"),
        format!("use --listen 127.0.0.1:{0} or --listen [::1]:{0}", address.port()),
    ))
}

fn cannot_start(error: io::Error) -> Failure {
    Failure::usage(
        format!("cannot start the broker: {error}"),
        "check the limits on open files and threads",
    )
}
