//! The cache and the connections that credentials share.

use std::fmt;
use std::sync::Arc;

use crate::clock::Clocks;
use crate::engine::Engine;
use crate::net::Watcher;
use crate::sys::PerProcess;
use crate::{Clock, Credential, Result, Settings, Transport};

/// Enough for 10,000 identities with six scopes each.
const DEFAULT_MAX_ENTRIES: usize = 65_536;

/// A bounded cache and kept-alive connections, for any number of [`Credential`]s.
///
/// Most programs never name one: [`Credential::new`] uses [`Client::shared`]. Clones are the
/// same client. The child of a `fork` starts with a copy of the cache, back-off and sign-ins, and
/// with no connection, lock or running fetch.
#[derive(Clone)]
pub struct Client(Option<Arc<Shared>>);

struct Shared {
    options: ClientBuilder,
    engine: PerProcess<Arc<Engine>>,
}

/// What a `Client` without a state of its own uses. It is a constant, so that it is still the
/// same client after a `fork`.
static DEFAULT: Shared = Shared { options: Client::builder(), engine: PerProcess::new() };

/// Makes a [`Client`].
#[derive(Clone)]
#[must_use]
pub struct ClientBuilder {
    pub(crate) max_entries: usize,
    pub(crate) transport: Option<Arc<dyn Transport>>,
    pub(crate) watcher: Option<Arc<dyn Watcher>>,
    pub(crate) clocks: Clocks,
}

/// A client's counters. Hits are not counted: a shared counter would slow them down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Fetches begun, refreshes included.
    pub fetches: u64,
    /// Fetches that ended without a token.
    pub failures: u64,
    /// HTTP requests sent, retries included.
    pub requests: u64,
    /// Entries in the cache now.
    pub entries: usize,
}

impl Client {
    /// A client of its own, with the defaults.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// The process's default client.
    pub fn shared() -> Self {
        Self(None)
    }

    /// For another bound, transport or clock.
    pub const fn builder() -> ClientBuilder {
        ClientBuilder {
            max_entries: DEFAULT_MAX_ENTRIES,
            transport: None,
            watcher: None,
            clocks: Clocks(None),
        }
    }

    /// A credential that uses this client. See [`Credential::new`].
    pub fn credential(&self, settings: Settings) -> Result<Credential> {
        Credential::on(self.clone(), &settings)
    }

    /// The counters, since the client was made or the process was forked.
    pub fn stats(&self) -> Stats {
        self.engine().stats()
    }

    /// Does whatever is due by the clock, and blocks until no request is running. With a
    /// [`Clock`] of your own, this takes the place of sleeping.
    pub fn settle(&self) {
        self.engine().settle();
    }

    #[inline]
    pub(crate) fn engine(&self) -> &Arc<Engine> {
        let Shared { options, engine } = self.state();
        engine.get().unwrap_or_else(|| Engine::install(engine, options))
    }

    #[inline]
    fn state(&self) -> &Shared {
        self.0.as_deref().unwrap_or(&DEFAULT)
    }
}

impl Default for Client {
    fn default() -> Self {
        Self::new()
    }
}

impl ClientBuilder {
    /// How many tokens are cached: 65,536 unless set. Dead entries go first, then random ones.
    pub fn max_entries(self, max_entries: usize) -> Self {
        Self { max_entries: max_entries.max(1), ..self }
    }

    /// Sends every request through `transport`.
    pub fn transport(self, transport: Arc<dyn Transport>) -> Self {
        Self { transport: Some(transport), ..self }
    }

    /// Takes the time from `clock`.
    pub fn clock(self, clock: Arc<dyn Clock>) -> Self {
        Self { clocks: Clocks(Some(clock)), ..self }
    }

    /// The client. It starts no thread and opens nothing until a token is needed.
    pub fn build(self) -> Client {
        Client(Some(Arc::new(Shared { options: self, engine: PerProcess::new() })))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&self.state().options).finish()
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("max_entries", &self.max_entries)
            .finish_non_exhaustive()
    }
}
