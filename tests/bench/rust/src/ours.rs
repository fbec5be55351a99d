//! aztoken, through its public API and with its defaults.

use std::hint::black_box;

use aztoken::{Client, Credential, Settings, Source};

use crate::Result;
use crate::emulator::Emulator;

pub(crate) struct Ours {
    client: Client,
    credential: Credential,
    scope_count: usize,
}

impl Ours {
    /// Makes a cache of its own, and fetches a token for each scope.
    pub(crate) fn holding(emulator: &Emulator, scopes: &[String]) -> Result<Self> {
        let client = Client::new();
        let credential = client.credential(settings(emulator, &emulator.client_id))?;
        for scope in scopes {
            credential.token(scope)?;
        }
        Ok(Self { client, credential, scope_count: scopes.len() })
    }

    /// Gets a cached token, reads it and drops it.
    #[inline]
    pub(crate) fn hit(&self, scope: &str) {
        let token = self.credential.token(black_box(scope)).expect("the token is cached");
        black_box(token.value());
    }

    /// Fails unless each scope was fetched once and is still cached.
    pub(crate) fn confirm_only_hits(&self) -> Result<()> {
        let (stats, expected) = (self.client.stats(), self.scope_count);
        if stats.entries != expected || stats.fetches != expected as u64 {
            return Err(format!("expected {expected} entries and fetches, found {stats:?}").into());
        }
        Ok(())
    }
}

pub(crate) fn settings(emulator: &Emulator, client_id: &str) -> Settings {
    Settings::new()
        .source(Source::ClientSecret)
        .authority_host(&emulator.https_url)
        .ca_file(&emulator.ca_file)
        .allowed_hosts(["127.0.0.1", "localhost", "::1"])
        .tenant_id(&emulator.tenant_id)
        .client_id(client_id)
        .client_secret(&emulator.client_secret)
}
