//! One connection, which carries one request. Nothing here blocks.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use zeroize::Zeroizing;

use super::counters::Counters;
use super::http::{self, Answer, Handler, MAX_HEAD_BYTES, Response};

/// For sending the whole head, and again for taking the reply. Progress does not extend it.
const PATIENCE: Duration = Duration::from_secs(5);
/// How much is read and thrown away after the reply.
const MAX_SURPLUS_BYTES: usize = 64 * 1024;

pub(super) struct Connection {
    stream: TcpStream,
    state: State,
    since: Instant,
}

enum State {
    Reading(Zeroizing<Vec<u8>>),
    /// The credential's own timeout bounds this.
    Waiting(Pin<Box<dyn Future<Output = Response>>>),
    Writing {
        reply: Zeroizing<Vec<u8>>,
        sent: usize,
        is_trusted: bool,
    },
    /// Closing with input unread would reset the connection, and could lose the reply.
    Draining {
        surplus: usize,
    },
}

/// What a connection may use to get on.
pub(super) struct Services<'a> {
    pub(super) handler: &'a Handler,
    pub(super) counters: &'a Counters,
    pub(super) waker: &'a Waker,
}

impl Connection {
    pub(super) fn new(stream: TcpStream) -> Self {
        Self { stream, state: State::Reading(Zeroizing::default()), since: Instant::now() }
    }

    pub(super) fn is_reading(&self) -> bool {
        matches!(self.state, State::Reading(_))
    }

    pub(super) fn is_waiting(&self) -> bool {
        matches!(self.state, State::Waiting(_))
    }

    /// Whether a client that has shown its secret still lacks its reply.
    pub(super) fn is_owed_a_reply(&self) -> bool {
        matches!(self.state, State::Waiting(_) | State::Writing { is_trusted: true, .. })
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        (!self.is_waiting()).then(|| self.since + PATIENCE)
    }

    /// Goes as far as it can, and returns whether the connection is still of use.
    pub(super) fn advance(&mut self, services: &Services<'_>) -> bool {
        loop {
            match self.step(services).map_err(|error| error.kind()) {
                Ok(()) | Err(io::ErrorKind::Interrupted) => {}
                Err(kind) => return kind == io::ErrorKind::WouldBlock,
            }
        }
    }

    fn step(&mut self, services: &Services<'_>) -> io::Result<()> {
        let mut chunk = [0; 4096];
        match &mut self.state {
            State::Reading(head) => {
                let room = chunk.len().min(MAX_HEAD_BYTES - head.len());
                let count = some(self.stream.read(&mut chunk[..room])?)?;
                head.reserve_exact(count);
                head.extend_from_slice(&chunk[..count]);
                match http::answer(head, services.handler) {
                    Some(Answer::Now(response)) => self.reply(&response, services.counters),
                    Some(Answer::Later(response)) => self.state = State::Waiting(response),
                    None => {}
                }
            }
            State::Waiting(response) => {
                match response.as_mut().poll(&mut Context::from_waker(services.waker)) {
                    Poll::Ready(response) => self.reply(&response, services.counters),
                    Poll::Pending => return Err(io::ErrorKind::WouldBlock.into()),
                }
            }
            State::Writing { reply, sent, .. } => {
                *sent += some(self.stream.write(&reply[*sent..])?)?;
                if *sent == reply.len() {
                    self.stream.shutdown(Shutdown::Write)?;
                    self.state = State::Draining { surplus: 0 };
                }
            }
            State::Draining { surplus } => {
                *surplus += some(self.stream.read(&mut chunk)?)?;
                if *surplus > MAX_SURPLUS_BYTES {
                    return Err(io::ErrorKind::InvalidData.into());
                }
            }
        }
        Ok(())
    }

    fn reply(&mut self, response: &Response, counters: &Counters) {
        counters.add(response.outcome);
        self.state =
            State::Writing { reply: response.to_bytes(), sent: 0, is_trusted: self.is_waiting() };
        self.since = Instant::now();
    }
}

/// No bytes means that the client has closed.
fn some(count: usize) -> io::Result<usize> {
    if count == 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(count) }
}
