//! What 10,000 credentials cost in one process, each for its own app and holding one token.

use aztoken::Client;

use crate::emulator::Emulator;
use crate::{HOT_SCOPE, MANY, Result, allocations, ours, peer, print_sample};

pub(crate) fn measure(emulator: &Emulator) -> Result<()> {
    let client_ids: Vec<_> =
        (0..MANY).map(|number| format!("c11e4700-0000-4000-9000-{number:012}")).collect();
    emulator.add_apps(&client_ids)?;
    allocations::start_weighing();

    let (connections, threads) = (emulator.connection_count()?, thread_count()?);
    let client = Client::new();
    let (_held, bytes) = weigh(&client_ids, |client_id| {
        let credential = client.credential(ours::settings(emulator, client_id))?;
        let token_bytes = credential.token(HOT_SCOPE)?.value().len();
        client.settle();
        Ok((credential, token_bytes))
    })?;
    let stats = client.stats();
    if stats.entries != MANY {
        return Err(format!("expected {MANY} cached tokens, found {stats:?}").into());
    }
    print_sample("rust.credential_bytes", "bytes", bytes);
    print_sample("rust.credential_threads", "threads", thread_count()? - threads);
    let opened = emulator.connection_count()? - connections;
    print_sample("rust.credential_connections", "connections", opened);

    // One HTTP client for all of them, which is azure_identity's best case.
    let (options, runtime) = (peer::options(emulator)?, peer::runtime()?);
    let (_held, bytes) = weigh(&client_ids, |client_id| {
        let credential = peer::credential(emulator, client_id, options.clone())?;
        let token_bytes = peer::fetch(&runtime, &credential, HOT_SCOPE)?;
        Ok((credential, token_bytes))
    })?;
    print_sample("azure_identity.credential_bytes", "bytes", bytes);
    Ok(())
}

/// Makes a credential for each id, and returns them with the mean growth of the heap, less the
/// length of the token, which `make` reports.
fn weigh<T>(
    client_ids: &[String],
    make: impl Fn(&str) -> Result<(T, usize)>,
) -> Result<(Vec<T>, f64)> {
    let before = allocations::live_bytes();
    let (mut held, mut token_bytes) = (Vec::with_capacity(client_ids.len()), 0);
    for client_id in client_ids {
        let (credential, length) = make(client_id)?;
        held.push(credential);
        token_bytes += length;
    }
    let beyond_tokens = (allocations::live_bytes() - before) as f64 - token_bytes as f64;
    Ok((held, beyond_tokens / client_ids.len() as f64))
}

fn thread_count() -> Result<f64> {
    Ok(std::fs::read_dir("/proc/self/task")?.count() as f64)
}
