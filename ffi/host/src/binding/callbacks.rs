//! Callbacks that live in a session's parent: a fetch asks, and an operation answers.

use std::collections::HashMap;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::{Duration, Instant};

use aztoken_core::Fingerprint;

use super::json::Object;
use super::questions::{self, Answer, Question, Role};
use super::session::Outbox;
use crate::{Client, Credential, Error, Result, Settings, Source, lock, sys};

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
    question: Question,
    made: Instant,
    timeout: Duration,
}

impl Request {
    pub(super) fn message(&self) -> Object {
        let begin = |kind| {
            let message = Object::new().with("type", kind);
            message.with("request", self.number).with("callback", &*self.callback)
        };
        let message = match &self.question {
            Question::Assertion { audience } => begin("callback").with("audience", audience),
            Question::Prompt { url, user_code } => {
                begin("prompt").with("url", url).with("user_code", user_code)
            }
        };
        message.with("timeout_ms", self.timeout.saturating_sub(self.made.elapsed()).as_millis())
    }
}

/// What `build` makes of `settings` with the callback `name`. It must start no fetch.
pub(super) fn credential(
    outbox: &Arc<Outbox>,
    (role, name): (Role, &str),
    settings: Settings,
    build: fn(Client, &Settings) -> Result<Credential>,
) -> Result<Credential> {
    if name.is_empty() {
        return Err(Error::config("callback is empty", "give each credential's its own name"));
    }
    let salt = outbox.callbacks.salt.get_or_init(|| u128::from_ne_bytes(sys::random()));
    let identity = Arc::new(OnceLock::new());
    let (session, callback, own) = (Arc::downgrade(outbox), Arc::from(name), identity.clone());
    let settings = settings.callback_identity(&format!("{salt} {name}"));
    let settings = questions::answered_by(settings, role, move |question, timeout| {
        ask(&session, &callback, own.get(), question, timeout)
    });
    let credential = build(Client::shared(), &settings)?;
    let identity = identity.get_or_init(|| credential.plan().fingerprint);
    // A sign-in that comes from cache_dir asks nothing, and must be wiped all the same.
    if credential.source() == Source::DeviceCode {
        lock(&outbox.callbacks.state).note(&name.into(), Some(identity));
    }
    Ok(credential)
}

/// Blocks the fetch's thread. It holds the session only to ask, so that one can be dropped.
fn ask(
    session: &Weak<Outbox>,
    callback: &Arc<str>,
    identity: Option<&Fingerprint>,
    question: Question,
    timeout: Duration,
) -> Result<String> {
    let role = question.role();
    let (sender, answer) = mpsc::channel();
    let number = session.upgrade().and_then(move |outbox| {
        let number = lock(&outbox.callbacks.state).admit(callback, identity, sender)?;
        let callback = callback.clone();
        outbox.ask(Request { number, callback, question, made: Instant::now(), timeout });
        Some(number)
    });
    if number.is_none() {
        forget(identity);
    }
    let answer = questions::wait_for(&answer, role, timeout);
    if let Some((outbox, number)) = session.upgrade().zip(number) {
        lock(&outbox.callbacks.state).waiting.remove(&number);
    }
    answer
}

impl State {
    fn note(&mut self, callback: &Arc<str>, identity: Option<&Fingerprint>) {
        let known = self.identities.entry(callback.clone()).or_default();
        let new = identity.filter(|identity| !known.contains(identity));
        known.extend(new);
    }

    fn admit(
        &mut self,
        callback: &Arc<str>,
        identity: Option<&Fingerprint>,
        sender: Sender<Answer>,
    ) -> Option<u64> {
        if self.closed {
            return None;
        }
        self.note(callback, identity);
        self.last_request += 1;
        self.waiting.insert(self.last_request, (callback.clone(), sender));
        Some(self.last_request)
    }
}

impl Callbacks {
    /// Returns whether a fetch was still waiting.
    pub(super) fn answer(&self, request: u64, answer: Answer) -> bool {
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
