//! One connection, through a proxy and TLS where the route says so, under the core's HTTP client.

use std::io::{self, ErrorKind, Write};
use std::net::ToSocketAddrs;
use std::sync::Arc;
use std::time::{Duration, Instant};

use aztoken_core::Fault;
use aztoken_core::http::{MAX_BODY, MAX_HEAD, ReceiveError, Receiver, Request};
use aztoken_engine::HttpResponse;
use aztoken_settings::egress::{Roots, Route, Server};
use aztoken_settings::secret::{SecretBytes, grow};

use super::embedded::Embedded;
use super::proxy;
use super::roots::RootCache;
use super::socket::{Socket, time_left};
use super::tls::{self, Stream};
use crate::sys;

/// An address that stays silent this long is given up, so that the next one gets its turn.
const LONGEST_CONNECT: Duration = Duration::from_secs(5);
/// Room for a head and a body at their limits, and for one line of chunk framing.
const LARGEST_BUFFER: usize = MAX_BODY + 2 * MAX_HEAD + 2;

pub(super) struct Connection {
    socket: Socket,
    stream: Box<dyn Stream>,
}

impl Connection {
    pub(super) fn open(
        route: &Route,
        cache: &Arc<RootCache>,
        deadline: Instant,
    ) -> io::Result<Self> {
        // Before anything is sent, so that a bad `ca_file` is reported even in an outage.
        let securer = |server: &Server, roots: &Roots| {
            let config = server
                .tls
                .then(|| tls::config(roots, cache))
                .transpose()
                .map_err(io::Error::other)?;
            let name = roots.server_name.as_ref().unwrap_or(&server.host).clone();
            io::Result::Ok(move |stream: Box<dyn Stream>| match &config {
                Some(config) => tls::wrap(stream, config, &name),
                None => Ok(stream),
            })
        };
        let secure = securer(&route.server, &route.roots)?;
        let Some(proxy) = &route.proxy else {
            let socket = connect(&route.server, deadline)?;
            return Ok(Self { stream: secure(Box::new(socket.clone()))?, socket });
        };
        let secure_proxy = securer(&proxy.server, &route.proxy_roots())?;
        let tunnel = connect(&proxy.server, deadline).and_then(|socket| {
            let mut connection = Self { stream: secure_proxy(Box::new(socket.clone()))?, socket };
            proxy::tunnel(proxy, &mut connection.stream, &route.server).map(|()| connection)
        });
        let Self { socket, stream } = tunnel.map_err(|error| proxy::blame(proxy, error))?;
        Ok(Self { socket, stream: secure(stream)? })
    }

    pub(super) fn is_open(&self) -> bool {
        self.socket.is_open()
    }

    /// Returns the reply, and whether the connection can be used again.
    pub(super) fn exchange(
        &mut self,
        request: &Request<'_>,
        deadline: Instant,
    ) -> io::Result<(HttpResponse, bool)> {
        self.socket.set_deadline(deadline);
        // One write, so that the request is one TLS record and one packet.
        let variable =
            2 * request.url.as_str().len() + request.headers.as_bytes().len() + request.body.len();
        let mut buffer = SecretBytes::new(Vec::with_capacity((variable + 128).max(8192)));
        request.send(&mut Embedded(&mut *buffer)).map_err(|error| error.0)?;
        self.stream.write_all(&buffer)?;
        self.stream.flush()?;

        let capacity = buffer.capacity();
        buffer.resize(capacity, 0);
        let mut receiver = Receiver::default();
        loop {
            match receiver.receive(&mut Embedded(&mut self.stream), &mut buffer) {
                Ok(response) => {
                    return Ok((response.into(), receiver.keep_alive()));
                }
                Err(ReceiveError::TooSmall(needed)) if needed <= LARGEST_BUFFER => {
                    let len = needed.max(buffer.len() * 2).min(LARGEST_BUFFER);
                    grow(&mut buffer, len);
                }
                Err(ReceiveError::Stream(error)) => return Err(error.0),
                Err(ReceiveError::Reply(Fault::Unreachable)) => {
                    return Err(ErrorKind::UnexpectedEof.into());
                }
                Err(ReceiveError::Reply(Fault::Malformed)) => {
                    return Err(ErrorKind::InvalidData.into());
                }
                Err(_) => {
                    return Err(io::Error::new(ErrorKind::FileTooLarge, "the rest was not read"));
                }
            }
        }
    }
}

fn connect(server: &Server, deadline: Instant) -> io::Result<Socket> {
    let mut last = io::Error::new(ErrorKind::NotFound, "the name has no address");
    let addresses = (server.host.as_str(), server.port).to_socket_addrs().map_err(|error| {
        let words = format!("neither DNS nor the hosts file gave an address for it: {error}");
        io::Error::new(error.kind(), words)
    })?;
    for address in addresses.filter(|address| !server.stays_local() || address.ip().is_loopback()) {
        match sys::connect(address, time_left(deadline)?.min(LONGEST_CONNECT)) {
            Ok(tcp) => return Socket::new(tcp, deadline),
            Err(error) => last = error,
        }
    }
    Err(last)
}
