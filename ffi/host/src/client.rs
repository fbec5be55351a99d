//! The cache and the connections that credentials share.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use aztoken_engine::Stats;
use aztoken_settings::Result;
use once_cell::race::OnceBox;

use crate::blocking::block_on;
use crate::clock::{Clock, Clocks};
use crate::driver::{Runtime, RuntimeOptions};
use crate::transport::Transport;

/// A bounded cache and kept-alive connections, for any number of [`Credential`](crate::Credential)s.
///
/// Most programs never name one: [`Credential::new`](crate::Credential::new) uses
/// [`Client::shared`]. Clones are the same client. The child of a `fork` starts with a copy of the
/// cache, back-off and sign-ins, and with no connection, lock or running fetch.
#[derive(Clone)]
pub struct Client(pub(crate) Arc<Runtime>);

/// Makes a [`Client`].
#[derive(Clone)]
#[must_use]
pub struct ClientBuilder(pub(crate) RuntimeOptions);

impl Client {
    /// A client of its own, with the defaults.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// The process's default client.
    pub fn shared() -> Self {
        static SHARED: OnceBox<Client> = OnceBox::new();
        SHARED.get_or_init(Box::default).clone()
    }

    /// For another bound, transport or clock.
    pub const fn builder() -> ClientBuilder {
        ClientBuilder(RuntimeOptions::DEFAULT)
    }

    /// The counters, since the client was made or the process was forked.
    pub fn stats(&self) -> Stats {
        self.0.link().stats()
    }

    /// Does whatever is due by the clock, and blocks until no request is running. With a
    /// [`Clock`] of your own, this takes the place of sleeping.
    pub fn settle(&self) {
        self.0.settle();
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
        Self(RuntimeOptions { max_entries: max_entries.max(1), ..self.0 })
    }

    /// Sends every request through `transport`.
    pub fn transport(self, transport: Arc<dyn Transport>) -> Self {
        Self(RuntimeOptions { transport: Some(transport), ..self.0 })
    }

    /// Takes the time from `clock`.
    pub fn clock(self, clock: Arc<dyn Clock>) -> Self {
        Self(RuntimeOptions { clocks: Clocks(Some(clock)), ..self.0 })
    }

    /// The client. It starts no thread and opens nothing until a token is needed.
    pub fn build(self) -> Client {
        Client(Runtime::new(self.0))
    }
}

/// Removes every token and sign-in from a `cache_dir`, and returns how many entries and sign-ins
/// that was. Other files stay.
pub fn clear_cache_dir(directory: impl AsRef<Path>) -> Result<usize> {
    block_on(aztoken_engine::clear_cache_dir(&Client::shared().0.link(), directory.as_ref()))
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&ClientBuilder(self.0.options.clone())).finish()
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let max_entries = &self.0.max_entries;
        f.debug_struct("ClientBuilder").field("max_entries", max_entries).finish_non_exhaustive()
    }
}
