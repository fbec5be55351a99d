//! Assertion callbacks that live in a session's parent: a fetch asks, and an operation answers.

use std::collections::HashMap;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::{Duration, Instant};

use aztoken_core::Fingerprint;
use zeroize::Zeroizing;

use super::json::Object;
use super::session::Outbox;
use crate::{AssertionRequest, Client, Credential, Error, ErrorKind, Result, Settings, lock, sys};

/// A request ends this long before its caller gives up, so that the caller hears why.
const MARGIN: Duration = Duration::from_millis(100);

type Answer = Result<Zeroizing<String>>;

/// One session's callbacks.
#[derive(Default)]
pub(super) struct Callbacks {
    /// Keeps equal names in two sessions apart.
    salt: OnceLock<u128>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last_request: u64,
    waiting: HashMap<u64, (Arc<str>, Sender<Answer>)>,
    /// What each callback has fetched for, and so what must be wiped with it.
    identities: HashMap<Arc<str>, Vec<Fingerprint>>,
    closed: bool,
}

/// What the parent is asked.
pub(super) struct Request {
    number: u64,
    callback: Arc<str>,
    audience: String,
    made: Instant,
    timeout: Duration,
}

impl Request {
    pub(super) fn message(&self) -> Object {
        Object::new()
            .with("type", "callback")
            .with("request", self.number)
            .with("callback", &*self.callback)
            .with("audience", &self.audience)
            .with("timeout_ms", self.timeout.saturating_sub(self.made.elapsed()).as_millis())
    }
}

/// What `build` makes of `settings` with the callback `name`. It must start no fetch.
pub(super) fn credential(
    outbox: &Arc<Outbox>,
    name: &str,
    settings: Settings,
    build: fn(Client, &Settings) -> Result<Credential>,
) -> Result<Credential> {
    if name.is_empty() {
        return Err(Error::config("callback is empty", "give each credential's its own name"));
    }
    let salt = outbox.callbacks.salt.get_or_init(|| u128::from_ne_bytes(sys::random()));
    let identity = Arc::new(OnceLock::new());
    let (session, callback, own) = (Arc::downgrade(outbox), Arc::from(name), identity.clone());
    let settings = settings
        .callback_identity(&format!("{salt} {name}"))
        .assertion_callback(move |request| ask(&session, &callback, own.get(), request));
    let credential = build(Client::shared(), &settings)?;
    identity.get_or_init(|| credential.plan().fingerprint);
    Ok(credential)
}

/// Blocks the fetch's thread. It holds the session only to ask, so that one can be dropped.
fn ask(
    session: &Weak<Outbox>,
    callback: &Arc<str>,
    identity: Option<&Fingerprint>,
    asked: &AssertionRequest<'_>,
) -> Result<String> {
    let timeout = asked.timeout() - MARGIN.min(asked.timeout() / 10);
    let (sender, answer) = mpsc::channel();
    let number = session.upgrade().and_then(|outbox| {
        let number = lock(&outbox.callbacks.state).admit(callback, identity, sender)?;
        let (callback, audience) = (callback.clone(), asked.audience().to_owned());
        outbox.ask(Request { number, callback, audience, made: Instant::now(), timeout });
        Some(number)
    });
    let Some(number) = number else {
        forget(identity);
        return Err(gone());
    };
    match answer.recv_timeout(timeout) {
        Ok(answer) => answer.map(|mut assertion| std::mem::take(&mut *assertion)),
        Err(RecvTimeoutError::Disconnected) => Err(gone()),
        Err(RecvTimeoutError::Timeout) => {
            if let Some(outbox) = session.upgrade() {
                lock(&outbox.callbacks.state).waiting.remove(&number);
            }
            let message = "the assertion callback did not answer in time";
            let hint = "make it return sooner, or raise timeout_seconds";
            Err(Error::new(ErrorKind::Timeout, message, hint))
        }
    }
}

impl State {
    fn admit(
        &mut self,
        callback: &Arc<str>,
        identity: Option<&Fingerprint>,
        sender: Sender<Answer>,
    ) -> Option<u64> {
        if self.closed {
            return None;
        }
        let known = self.identities.entry(callback.clone()).or_default();
        let new = identity.filter(|identity| !known.contains(identity));
        known.extend(new);
        self.last_request += 1;
        self.waiting.insert(self.last_request, (callback.clone(), sender));
        Some(self.last_request)
    }
}

impl Callbacks {
    /// Returns whether a fetch was still waiting. An `Err` is the parent's own words.
    pub(super) fn answer(&self, request: u64, answer: Result<Zeroizing<String>, String>) -> bool {
        let answer = answer.map_err(|words| {
            let message = format!("the assertion callback failed: {words:.500}");
            Error::new(ErrorKind::Unavailable, message, "check the callback and what it calls")
        });
        let waiting = lock(&self.state).waiting.remove(&request);
        waiting.is_some_and(|(_, sender)| sender.send(answer).is_ok())
    }

    /// Fails the callback's open requests, and wipes all that it fetched.
    pub(super) fn release(&self, callback: &str) {
        let mut state = lock(&self.state);
        let identities = state.identities.remove(callback);
        state.waiting.retain(|_, (name, _)| **name != *callback);
        drop(state);
        forget(identities.iter().flatten());
    }

    /// Releases every callback, and admits no more requests.
    pub(super) fn close(&self) {
        let closed = State { closed: true, ..State::default() };
        let State { identities, waiting, .. } = std::mem::replace(&mut *lock(&self.state), closed);
        drop(waiting);
        forget(identities.values().flatten());
    }
}

fn forget<'a>(identities: impl IntoIterator<Item = &'a Fingerprint>) {
    for identity in identities {
        Client::shared().engine().forget(identity);
    }
}

fn gone() -> Error {
    let message = "the assertion callback is gone: its credential or session was closed";
    Error::new(ErrorKind::Cancelled, message, "build a new credential")
}
