//! Connections that no child of a `fork` shares.

use std::io;
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use socket2::{Domain, SockRef, Socket, Type};

use super::CloseOnFork;

pub(crate) fn connect(
    address: SocketAddr,
    timeout: Duration,
) -> io::Result<CloseOnFork<TcpStream>> {
    let open = || Socket::new(Domain::for_address(address), Type::STREAM, None).map(Into::into);
    let tcp = CloseOnFork::<TcpStream>::open(open)?;
    let unconnected = tcp.get().ok_or(io::ErrorKind::NotConnected)?;
    SockRef::from(unconnected).connect_timeout(&address.into(), timeout)?;
    Ok(tcp)
}
