//! One connection, through a proxy and TLS where the route says so, under the core's HTTP client.

use std::io::{self, ErrorKind, Read, Write};
use std::net::ToSocketAddrs;
use std::time::{Duration, Instant};

use aztoken_core::Fault;
use aztoken_core::http::{MAX_BODY, MAX_HEAD, ReceiveError, Receiver, Request};

use super::HttpResponse;
use super::egress::{Origin, Route};
use super::embedded::Embedded;
use super::socket::{Socket, time_left};
use super::tls::Tls;
use super::trust::Trust;
use crate::secret::{SecretBytes, grow};
use crate::sys;

/// An address that stays silent this long is given up, so that the next one gets its turn.
const LONGEST_CONNECT: Duration = Duration::from_secs(5);
/// Room for a head and a body at their limits, and for one line of chunk framing.
const LARGEST_BUFFER: usize = MAX_BODY + 2 * MAX_HEAD + 2;

pub(super) trait Stream: Read + Write + Send {}

impl<T: Read + Write + Send> Stream for T {}

pub(super) struct Connection {
    socket: Socket,
    stream: Box<dyn Stream>,
}

impl Connection {
    pub(super) fn open(route: &Route, tls: &Tls, deadline: Instant) -> io::Result<Self> {
        // Before anything is sent, so that a bad `ca_file` is reported even in an outage.
        let securer = |origin: &Origin, trust: &Trust| {
            let config = origin.tls.then(|| tls.config(trust)).transpose()?;
            let name = trust.server_name.as_ref().unwrap_or(&origin.host).clone();
            io::Result::Ok(move |stream: Box<dyn Stream>| match &config {
                Some(config) => super::tls::wrap(stream, config, &name),
                None => Ok(stream),
            })
        };
        let secure = securer(&route.origin, &route.trust)?;
        let Some(proxy) = &route.proxy else {
            let socket = connect(&route.origin, deadline)?;
            return Ok(Self { stream: secure(Box::new(socket.clone()))?, socket });
        };
        // What vouches for one server alone says nothing of the proxy on the way to it.
        let usual_trust = Trust { anchor: None, server_name: None, ..route.trust.clone() };
        let secure_proxy = securer(&proxy.origin, &usual_trust)?;
        let tunnel = connect(&proxy.origin, deadline).and_then(|socket| {
            let mut connection = Self { stream: secure_proxy(Box::new(socket.clone()))?, socket };
            proxy.tunnel(&mut connection.stream, &route.origin).map(|()| connection)
        });
        let Self { socket, stream } = tunnel.map_err(|error| proxy.blame(error))?;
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
                    return Ok((HttpResponse::copy_of(response), receiver.keep_alive()));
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

fn connect(origin: &Origin, deadline: Instant) -> io::Result<Socket> {
    let mut last = io::Error::new(ErrorKind::NotFound, "the name has no address");
    // Plain http is allowed to this name, so no resolver may take it off the machine.
    let stays_local = origin.host == "localhost";
    let addresses = (origin.host.as_str(), origin.port).to_socket_addrs().map_err(|error| {
        let words = format!("neither DNS nor the hosts file gave an address for it: {error}");
        io::Error::new(error.kind(), words)
    })?;
    for address in addresses.filter(|address| !stays_local || address.ip().is_loopback()) {
        match sys::connect(address, time_left(deadline)?.min(LONGEST_CONNECT)) {
            Ok(tcp) => return Socket::new(tcp, deadline),
            Err(error) => last = error,
        }
    }
    Err(last)
}
