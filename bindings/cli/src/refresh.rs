//! The refresh that keeps a `cache_dir` fresh between runs.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use aztoken::binding::in_engine;
use aztoken::{Client, Credential, Token, TokenRequest};
use clap::ArgMatches;

use crate::failure::Failure;
use crate::options;

const REFRESH_TIMEOUT_SECONDS: &str = "3";
/// Longer than the refresh's own limit, so that its failure is stored for the next run.
const LONGEST_WAIT: Duration = Duration::from_secs(4);
const POLL: Duration = Duration::from_millis(10);

/// A refresh runs behind a call, so a run that ended at once would never make one. Its failure is
/// not this run's: the token that was printed is valid.
pub(crate) fn if_due(
    matches: &ArgMatches,
    credential: &Credential,
    request: &TokenRequest,
    token: &Token,
) {
    if in_engine(credential).identity().storage().is_some() && is_due(token) {
        let (matches, request) = (matches.clone(), request.clone());
        let (done, ended) = mpsc::channel();
        let _ =
            thread::Builder::new().spawn(move || done.send(refresh(&matches, &request).is_ok()));
        let _ = ended.recv_timeout(LONGEST_WAIT);
    }
}

fn refresh(matches: &ArgMatches, request: &TokenRequest) -> Result<(), Failure> {
    let settings = options::settings_without_prompt(matches)?;
    let credential = Credential::new(settings.set("timeout_seconds", REFRESH_TIMEOUT_SECONDS)?)?;
    let before = Client::shared().stats();
    while Client::shared().stats().failures == before.failures
        && is_due(&credential.token_with(request)?)
        // One fetch may only read the store. A source whose tokens are always due gets no more.
        && Client::shared().stats().fetches <= before.fetches + 2
    {
        thread::sleep(POLL);
    }
    Ok(())
}

fn is_due(token: &Token) -> bool {
    // The time is rounded down to a second.
    token.refresh_on().elapsed().is_ok_and(|since| since >= Duration::from_secs(1))
}
