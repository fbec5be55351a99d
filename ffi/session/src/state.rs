//! What a session remembers between operations: its open credentials and its callbacks.

use std::collections::HashMap;
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use aztoken_engine::{Callback, Credential, KeepWarm, Link};
use aztoken_settings::secret::Secret;
use aztoken_settings::{Error, Result, Settings};
use log::LevelFilter;

use crate::messages;
use crate::remote::{self, CallbackQuestion, Reply};
use crate::resumption::ResumptionCodec;

/// Where a session's owner takes what is no result.
pub trait Outbox: Send + Sync {
    /// Send [`messages::question`](crate::messages::question) with these.
    fn ask(&self, request: u64, callback: &str, question: CallbackQuestion);

    /// From now on, send the log's records up to this level.
    fn set_log_level(&self, level: LevelFilter);

    /// From now on, send [`messages::fetched`](crate::messages::fetched) for each fetch that ends.
    fn watch_fetches(&self);

    /// Send this message.
    fn send(&self, message: Secret);
}

pub(crate) struct State {
    pub(crate) link: Link,
    pub(crate) outbox: Box<dyn Outbox>,
    pub(crate) codec: Option<ResumptionCodec>,
    /// Keeps equal callback names in two sessions apart.
    salt: u128,
    /// Nothing is dropped or woken while this is locked, since that could come back here.
    tables: Mutex<Tables>,
}

#[derive(Default)]
struct Tables {
    is_closed: bool,
    is_watched: bool,
    /// Holds the variables for submissions that bring none.
    environment: Settings,
    last_handle: u64,
    handles: HashMap<u64, Handle>,
    callbacks: HashMap<String, NamedCallback>,
    uses: HashMap<String, Weak<CallbackUse>>,
    last_request: u64,
    /// The open questions, each with its callback's name.
    requests: HashMap<u64, (String, Reply)>,
}

struct Handle {
    _keep_warm: Option<Box<KeepWarm>>,
    credential: Arc<Credential>,
    callback: Option<String>,
}

#[derive(Default)]
struct NamedCallback {
    /// One for each identity that uses it, whose tokens are wiped when it is released.
    credentials: Vec<Arc<Credential>>,
    open_handles: usize,
}

impl NamedCallback {
    fn add_user(&mut self, credential: &Arc<Credential>) {
        if self.credentials.iter().all(|user| user.cache_id() != credential.cache_id()) {
            self.credentials.push(credential.clone());
        }
    }
}

impl Drop for NamedCallback {
    fn drop(&mut self) {
        self.credentials.iter().for_each(|credential| credential.wipe());
    }
}

/// Lives as long as anything may ask a callback.
struct CallbackUse {
    state: Weak<State>,
    name: String,
}

impl Drop for CallbackUse {
    fn drop(&mut self) {
        let Some(state) = self.state.upgrade() else { return };
        let mut tables = state.tables();
        // The name may have been taken up again just now.
        let is_unused = tables.uses.get(&self.name).is_some_and(|it| it.strong_count() == 0);
        let is_reported =
            is_unused && tables.uses.remove(&self.name).is_some() && tables.is_watched;
        drop(tables);
        if is_reported {
            state.outbox.send(messages::released(&self.name));
        }
    }
}

impl State {
    pub(crate) fn new(link: Link, outbox: Box<dyn Outbox>, codec: Option<ResumptionCodec>) -> Self {
        Self {
            salt: u128::from_le_bytes(link.random()),
            link,
            outbox,
            codec,
            tables: Mutex::default(),
        }
    }

    pub(crate) fn watch(&self) {
        if !mem::replace(&mut self.tables().is_watched, true) {
            self.outbox.watch_fetches();
        }
    }

    pub(crate) fn is_watched(&self) -> bool {
        self.tables().is_watched
    }

    pub(crate) fn set_variables(&self, variables: HashMap<String, Secret>) {
        let mut environment = Settings::default();
        environment.set_variables(variables.into_iter());
        self.tables().environment = environment;
    }

    pub(crate) fn lend_variables(&self, settings: &mut Settings) {
        settings.share_variables(&self.tables().environment);
    }

    /// Holds `credential`, and keeps its scopes warm, until the handle is closed.
    pub(crate) fn open(&self, credential: Arc<Credential>, callback: Option<String>) -> u64 {
        // It may have been released since the credential was built, and keeping warm asks it at once.
        callback.iter().for_each(|name| self.add_user(name, &credential));
        // A session is empty in a forked child, which could never close the handle.
        let handle = Handle { _keep_warm: credential.keep_warm(false), credential, callback };
        let mut tables = self.tables();
        tables.last_handle += 1;
        let number = tables.last_handle;
        if !tables.is_closed {
            if let Some(name) = &handle.callback {
                let named = tables.callbacks.entry(name.clone()).or_default();
                named.add_user(&handle.credential);
                named.open_handles += 1;
            }
            tables.handles.insert(number, handle);
        }
        number
    }

    pub(crate) fn credential(&self, handle: u64) -> Result<Arc<Credential>> {
        let credential = self.tables().handles.get(&handle).map(|it| it.credential.clone());
        credential.ok_or_else(|| Error::config("the credential is closed", "open a new one"))
    }

    /// The last handle with a callback's name releases that callback too.
    pub(crate) fn close(&self, handle: u64) {
        let closed = self.tables().handles.remove(&handle);
        let Some(name) = closed.and_then(|handle| handle.callback) else { return };
        let is_last = self.tables().callbacks.get_mut(&name).is_some_and(|named| {
            named.open_handles = named.open_handles.saturating_sub(1);
            named.open_handles == 0
        });
        if is_last {
            self.release(&name);
        }
    }

    /// The callback with this name, and the key under which its credentials share their tokens: the
    /// caller's `key`, or else one that only this name in this session has.
    pub(crate) fn callback(self: &Arc<Self>, name: &str, key: Option<&str>) -> (Callback, String) {
        let (callback, is_shared) = (self.use_callback(name), key.is_some());
        let ask = move |question, reply| {
            if let Some(state) = callback.state.upgrade() {
                state.ask(&callback.name, is_shared, question, reply);
            }
        };
        let key = key.map_or_else(|| format!("{} {name}", self.salt), Into::into);
        (remote::callback(&self.link, ask), key)
    }

    fn use_callback(self: &Arc<Self>, name: &str) -> Arc<CallbackUse> {
        let mut tables = self.tables();
        tables.uses.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
            let callback = Arc::new(CallbackUse { state: Arc::downgrade(self), name: name.into() });
            tables.uses.insert(name.into(), Arc::downgrade(&callback));
            callback
        })
    }

    /// Notes that `credential` uses the callback `name`, until that is released.
    pub(crate) fn add_user(&self, name: &str, credential: &Arc<Credential>) {
        let mut tables = self.tables();
        if !tables.is_closed {
            tables.callbacks.entry(name.into()).or_default().add_user(credential);
        }
    }

    /// A shared callback's fetches are for other credentials too, so they go on after a release.
    fn ask(&self, name: &str, is_shared: bool, question: CallbackQuestion, reply: Reply) {
        let mut tables = self.tables();
        if tables.is_closed || !(is_shared || tables.callbacks.contains_key(name)) {
            return;
        }
        tables.last_request += 1;
        let number = tables.last_request;
        let _timed_out: Vec<_> = tables.requests.extract_if(|_, it| it.1.is_canceled()).collect();
        tables.requests.insert(number, (name.into(), reply));
        drop(tables);
        self.outbox.ask(number, name, question);
    }

    /// Returns whether a fetch was still waiting.
    pub(crate) fn answer(&self, request: u64, answer: Result<Secret, String>) -> bool {
        let waiting = self.tables().requests.remove(&request);
        waiting.is_some_and(|(_, reply)| reply.send(answer).is_ok())
    }

    /// Fails the callback's open requests, and wipes all that it fetched.
    pub(crate) fn release(&self, name: &str) {
        let mut tables = self.tables();
        let _requests: Vec<_> = tables.requests.extract_if(|_, it| it.0 == name).collect();
        let _named = tables.callbacks.remove(name);
        drop(tables);
    }

    /// Closes every handle, releases every callback, and takes no more.
    pub(crate) fn close_all(&self) {
        let closed = Tables { is_closed: true, ..Tables::default() };
        let _tables = mem::replace(&mut *self.tables(), closed);
    }

    fn tables(&self) -> MutexGuard<'_, Tables> {
        self.tables.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
