//! The cache and the connections that credentials share.

#[derive(uniffi::Object)]
pub(crate) struct Client(pub(crate) aztoken::Client);

#[derive(uniffi::Record)]
pub(crate) struct Stats {
    fetches: u64,
    failures: u64,
    requests: u64,
    entries: u64,
}

#[uniffi::export]
impl Client {
    #[uniffi::constructor]
    fn new(max_entries: Option<u64>) -> Self {
        let mut builder = aztoken::Client::builder();
        if let Some(count) = max_entries {
            builder = builder.max_entries(count.try_into().unwrap_or(usize::MAX));
        }
        Self(builder.build())
    }

    #[uniffi::constructor]
    fn shared() -> Self {
        Self(aztoken::Client::shared())
    }

    fn stats(&self) -> Stats {
        let aztoken::Stats { fetches, failures, requests, entries, .. } = self.0.stats();
        Stats { fetches, failures, requests, entries: entries as u64 }
    }
}
