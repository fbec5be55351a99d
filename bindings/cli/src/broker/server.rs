//! One thread that polls a listener and its connections, so a client costs no stack.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Wake, Waker};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{io, net};

use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Token};

use super::connection::{Connection, Services};
use super::counters::{Counters, Outcome};
use super::http::{Answer, Handler, Request};

const LISTENER: Token = Token(usize::MAX - 1);
const SIGNAL: Token = Token(usize::MAX - 2);
/// The standard library's 128 would make a burst of clients wait a second.
const BACKLOG: i32 = 1024;
/// Between two such batches, the open connections get their turn.
const ACCEPTS_PER_TURN: usize = 16;
/// How soon to look at the listener again when there was no room.
const ACCEPT_RETRY: Duration = Duration::from_millis(20);
/// How long a stop waits for tokens that are on their way.
const GRACE: Duration = Duration::from_secs(2);

/// Serves until it is dropped.
pub(super) struct Server {
    signal: Arc<Signal>,
    thread: Option<JoinHandle<()>>,
}

/// Tells the thread that a token has come, or that it is to stop.
struct Signal {
    waker: mio::Waker,
    is_stopping: AtomicBool,
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        if let Err(error) = self.waker.wake() {
            log::warn!("cannot wake the broker: {error}");
        }
    }
}

impl Server {
    pub(super) fn start(
        listener: net::TcpListener,
        capacity: usize,
        counters: Arc<Counters>,
        handler: impl Fn(&Request<'_>) -> Answer + Send + 'static,
    ) -> io::Result<Self> {
        socket2::SockRef::from(&listener).listen(BACKLOG)?;
        listener.set_nonblocking(true)?;
        let mut listener = TcpListener::from_std(listener);
        let poll = Poll::new()?;
        poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
        let waker = mio::Waker::new(poll.registry(), SIGNAL)?;
        let signal = Arc::new(Signal { waker, is_stopping: AtomicBool::new(false) });
        let shared = signal.clone();
        let thread = thread::Builder::new().name("broker".into()).spawn(move || {
            let (handler, waker): (&Handler, _) = (&handler, Waker::from(shared.clone()));
            let services = Services { handler, counters: &counters, waker: &waker };
            let events = Events::with_capacity(capacity);
            let mut pool = Pool {
                poll,
                events,
                services,
                limit: capacity,
                capacity,
                open: HashMap::new(),
                accepted: 0,
            };
            pool.serve(listener, &shared.is_stopping);
            pool.finish();
        })?;
        Ok(Self { signal, thread: Some(thread) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.signal.is_stopping.store(true, Ordering::Release);
        self.signal.wake_by_ref();
        // A panic there has been reported already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Pool<'a> {
    poll: Poll,
    events: Events,
    services: Services<'a>,
    limit: usize,
    /// Less than `limit` from when files run out until all connections have ended.
    capacity: usize,
    open: HashMap<Token, Connection>,
    accepted: u32,
}

impl Pool<'_> {
    fn serve(&mut self, listener: TcpListener, is_stopping: &AtomicBool) {
        while !is_stopping.load(Ordering::Acquire) {
            let retry = self.accept(&listener).map(|wait| Instant::now() + wait);
            self.turn(retry);
        }
    }

    fn finish(&mut self) {
        let end = Instant::now() + GRACE;
        while self.open.values().any(Connection::is_owed_a_reply) && Instant::now() < end {
            self.turn(Some(end));
        }
    }

    /// Waits for something to do, at most until `latest`, and does it.
    fn turn(&mut self, latest: Option<Instant>) {
        let next = self.open.values().filter_map(Connection::deadline).chain(latest).min();
        let wait = next.map(|next| next.saturating_duration_since(Instant::now()));
        // Only a signal can make this fail, and then there are no events.
        let _ = self.poll.poll(&mut self.events, wait);
        let mut ready: Vec<Token> = self.events.iter().map(|event| event.token()).collect();
        if ready.contains(&SIGNAL) {
            let waiting = self.open.iter().filter(|(_, connection)| connection.is_waiting());
            ready.extend(waiting.map(|(token, _)| *token));
        }
        ready.into_iter().for_each(|token| self.advance(token));

        let now = Instant::now();
        self.open.retain(|_, connection| {
            let is_late = connection.deadline().is_some_and(|deadline| deadline <= now);
            if is_late && connection.is_reading() {
                self.services.counters.add(Outcome::TimedOut);
            }
            !is_late
        });
    }

    fn advance(&mut self, token: Token) {
        if self.open.get_mut(&token).is_some_and(|connection| !connection.advance(&self.services)) {
            self.open.remove(&token);
        }
    }

    /// Takes new connections, and returns how soon to do so again if some may be left.
    fn accept(&mut self, listener: &TcpListener) -> Option<Duration> {
        if self.open.is_empty() {
            self.capacity = self.limit;
        }
        for _ in 0..ACCEPTS_PER_TURN {
            if self.open.len() >= self.capacity && self.most_expendable().is_none() {
                return Some(ACCEPT_RETRY);
            }
            match listener.accept() {
                Ok((stream, _)) => self.admit(stream),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return None,
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                // The process is out of files. Leave some for fetching tokens.
                Err(error) => {
                    log::warn!("the broker cannot take a connection: {error}");
                    self.capacity =
                        self.capacity.min(self.open.len() * 3 / 4).max(ACCEPTS_PER_TURN);
                    self.shed_down_to(self.capacity);
                    return Some(ACCEPT_RETRY);
                }
            }
        }
        Some(Duration::ZERO)
    }

    fn admit(&mut self, mut stream: TcpStream) {
        self.shed_down_to(self.capacity - 1);
        self.accepted = self.accepted.wrapping_add(1);
        let token = Token(self.accepted as usize);
        let interest = Interest::READABLE | Interest::WRITABLE;
        if self.poll.registry().register(&mut stream, token, interest).is_ok() {
            self.open.insert(token, Connection::new(stream));
            self.advance(token);
        }
    }

    fn shed_down_to(&mut self, count: usize) {
        while self.open.len() > count {
            let Some(token) = self.most_expendable() else { return };
            // Its request may have come since the last turn.
            self.advance(token);
            if self.open.get(&token).is_some_and(|connection| !connection.is_owed_a_reply())
                && self.open.remove(&token).is_some_and(|connection| connection.is_reading())
            {
                self.services.counters.add(Outcome::Shed);
            }
        }
    }

    /// One that has had its answer, or else the one that has been silent or slow the longest.
    fn most_expendable(&self) -> Option<Token> {
        let expendable = self.open.iter().filter(|(_, connection)| !connection.is_owed_a_reply());
        let first = expendable
            .min_by_key(|(_, connection)| (connection.is_reading(), connection.deadline()));
        first.map(|(token, _)| *token)
    }
}
