//! `aztoken cache`, and the refresh that keeps a `cache_dir` fresh between runs.

use std::env;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use aztoken::{Client, Credential, Token, TokenRequest};
use clap::{Arg, ArgMatches, Command, ValueHint};

use super::Subcommand;
use crate::failure::Failure;
use crate::{options, output};

pub(super) const SUBCOMMAND: Subcommand = Subcommand { name: "cache", define, run };

const EXAMPLES: &str = "\
Examples:
  aztoken cache clear --cache-dir ~/.cache/aztoken";

const REFRESH_TIMEOUT_SECONDS: &str = "3";
/// Longer than the refresh's own limit, so that its failure is stored for the next run.
const LONGEST_WAIT: Duration = Duration::from_secs(4);
const POLL: Duration = Duration::from_millis(10);

fn define(command: Command) -> Command {
    let directory = Arg::new("cache_dir")
        .long("cache-dir")
        .value_name("PATH")
        .help("The directory [default: AZTOKEN_CACHE_DIR]")
        .value_parser(clap::value_parser!(PathBuf))
        .value_hint(ValueHint::DirPath);
    let clear = Command::new("clear")
        .about("Remove every identity's stored tokens, sign-ins and back-off")
        .after_help(EXAMPLES)
        .arg(directory);
    command
        .about("Empty a cache_dir")
        .after_help(EXAMPLES)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand(clear)
}

fn run(matches: &ArgMatches) -> Result<(), Failure> {
    let (_, matches) = matches.subcommand().expect("the parser requires a subcommand");
    let variable = env::var_os("AZTOKEN_CACHE_DIR").filter(|it| !it.is_empty()).map(PathBuf::from);
    let directory =
        matches.get_one("cache_dir").cloned().or(variable).ok_or_else(|| Failure::Usage {
            message: "no cache_dir is set".into(),
            hint: "use --cache-dir PATH, or set AZTOKEN_CACHE_DIR".into(),
        })?;
    let count = aztoken::clear_cache_dir(directory)?;
    output::line(format_args!("Removed {count} {}", if count == 1 { "entry" } else { "entries" }))
}

/// A refresh runs behind a call, so a run that ended at once would never make one. Its failure is
/// not this run's: the token that was printed is valid.
pub(super) fn refresh_if_due(
    matches: &ArgMatches,
    credential: &Credential,
    request: &TokenRequest,
    token: &Token,
) {
    if credential.cache_dir().is_some() && is_due(token) {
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
