//! The cache and the connections that credentials share.

use aztoken::{Client, ClientBuilder};

use crate::boundary::{Failure, guard, output, required};
use crate::convert::{boxed, contain, free};
use crate::error::{aztoken_error, aztoken_result};

/// A bounded cache and kept-alive connections, for any number of credentials. Wherever a function
/// takes a const client, NULL means the process's default one.
pub struct aztoken_client(Client);

/// A client's bound, transport and clock.
pub struct aztoken_client_options(ClientBuilder);

impl aztoken_client_options {
    pub(crate) fn change(&mut self, with: impl FnOnce(ClientBuilder) -> ClientBuilder) {
        self.0 = with(self.0.clone());
    }
}

/// One of a client's counters. Hits are not counted, since that would slow them down.
#[repr(u32)]
pub enum aztoken_stat {
    /// Fetches begun, refreshes included.
    AZTOKEN_STAT_FETCHES = 1,
    /// Fetches that ended without a token.
    AZTOKEN_STAT_FAILURES = 2,
    /// HTTP requests sent, retries included.
    AZTOKEN_STAT_REQUESTS = 3,
    /// Entries in the cache now.
    AZTOKEN_STAT_ENTRIES = 4,
}

pub(crate) fn or_default(client: Option<&aztoken_client>) -> Client {
    client.map_or_else(Client::shared, |client| client.0.clone())
}

/// Makes options that hold the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_client_options_new(
    out: *mut *mut aztoken_client_options,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        output(out, "out")?.write(boxed(aztoken_client_options(Client::builder())));
        Ok(())
    })
}

/// How many tokens are cached: 65,536 unless set, and at least 1. Dead entries go first, then
/// random ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_client_options_set_max_entries(
    options: Option<&mut aztoken_client_options>,
    max_entries: usize,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        required(options, "options")?.change(|client| client.max_entries(max_entries));
        Ok(())
    })
}

/// Frees options. Clients that were made with them keep their callbacks.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_client_options_free(options: Option<Box<aztoken_client_options>>) {
    free(options);
}

/// Makes a client, with the defaults if `options` is NULL. It starts no thread and opens nothing
/// until a token is needed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_client_new(
    options: Option<&aztoken_client_options>,
    out: *mut *mut aztoken_client,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let builder = options.map_or_else(Client::builder, |options| options.0.clone());
        output(out, "out")?.write(boxed(aztoken_client(builder.build())));
        Ok(())
    })
}

/// Reads the counter that `stat`, an aztoken_stat, names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_client_stat(
    client: Option<&aztoken_client>,
    stat: u32,
    out: *mut u64,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let (out, stats) = (output(out, "out")?, or_default(client).stats());
        let counters = [
            (aztoken_stat::AZTOKEN_STAT_FETCHES as u32, stats.fetches),
            (aztoken_stat::AZTOKEN_STAT_FAILURES as u32, stats.failures),
            (aztoken_stat::AZTOKEN_STAT_REQUESTS as u32, stats.requests),
            (aztoken_stat::AZTOKEN_STAT_ENTRIES as u32, stats.entries as u64),
        ];
        let (_, count) = counters.into_iter().find(|row| row.0 == stat).ok_or_else(|| {
            let (message, hint) = (format!("there is no counter {stat}"), "pass an aztoken_stat");
            Failure::new(aztoken_result::AZTOKEN_OUT_OF_RANGE, message, hint)
        })?;
        out.write(count);
        Ok(())
    })
}

/// Does whatever is due by the clock, and blocks until no request is running. With a clock of
/// your own, this takes the place of sleeping. Never call it from a callback.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_client_settle(client: Option<&aztoken_client>) {
    contain(|| or_default(client).settle());
}

/// Frees a client. Its credentials go on using it.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_client_free(client: Option<Box<aztoken_client>>) {
    free(client);
}
