//! A socket with one deadline for a whole exchange, which a dripping server cannot stretch.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::blocking::lock;
use crate::sys::CloseOnFork;

/// TLS owns one clone, and the connection keeps another to move the deadline.
#[derive(Clone)]
pub(super) struct Socket(Arc<Shared>);

struct Shared {
    tcp: CloseOnFork<TcpStream>,
    deadline: Mutex<Instant>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        // Closing is not enough: a child that is being forked just now may keep the descriptor.
        let _ = self.tcp.get().map(|tcp| tcp.shutdown(Shutdown::Both));
    }
}

impl Socket {
    pub(super) fn new(tcp: CloseOnFork<TcpStream>, deadline: Instant) -> io::Result<Self> {
        let socket = Self(Arc::new(Shared { tcp, deadline: Mutex::new(deadline) }));
        socket.tcp()?.set_nodelay(true)?;
        Ok(socket)
    }

    pub(super) fn set_deadline(&self, deadline: Instant) {
        *lock(&self.0.deadline) = deadline;
    }

    /// An idle socket has nothing to read, unless the server has closed it.
    pub(super) fn is_open(&self) -> bool {
        let Ok(tcp) = self.tcp() else { return false };
        tcp.set_nonblocking(true).is_ok()
            && tcp.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
            && tcp.set_nonblocking(false).is_ok()
    }

    fn tcp(&self) -> io::Result<&TcpStream> {
        self.0.tcp.get().ok_or_else(|| ErrorKind::NotConnected.into())
    }

    fn until_deadline(
        &self,
        mut io: impl FnMut(&TcpStream, Duration) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            let left = time_left(*lock(&self.0.deadline))?;
            match io(self.tcp()?, left) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => {}
                result => return result,
            }
        }
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.until_deadline(|mut tcp, left| {
            tcp.set_read_timeout(Some(left)).and_then(|()| tcp.read(buffer))
        })
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.until_deadline(|mut tcp, left| {
            tcp.set_write_timeout(Some(left)).and_then(|()| tcp.write(bytes))
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn time_left(deadline: Instant) -> io::Result<Duration> {
    let left = deadline.saturating_duration_since(Instant::now());
    if left.is_zero() { Err(ErrorKind::TimedOut.into()) } else { Ok(left) }
}
