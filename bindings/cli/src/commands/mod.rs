//! The subcommands, one to a file. A new one needs its module and a line in [`ALL`].

mod cache;
mod cloud;
mod completions;
mod decode;
mod doctor;
mod exec;
mod federate;
mod group;
mod id;
mod identity;
mod role;
mod serve;
mod subcommand;
mod token;

use clap::{ArgMatches, Command};

use self::subcommand::Subcommand;
use crate::failure::Failure;

/// In the order of the help. `completions` follows them, and stands apart since it describes them.
const ALL: &[Subcommand] = &[
    token::SUBCOMMAND,
    exec::SUBCOMMAND,
    doctor::SUBCOMMAND,
    decode::SUBCOMMAND,
    cloud::SUBCOMMAND,
    id::SUBCOMMAND,
    role::SUBCOMMAND,
    group::SUBCOMMAND,
    identity::SUBCOMMAND,
    federate::SUBCOMMAND,
    serve::SUBCOMMAND,
    cache::SUBCOMMAND,
];

pub(crate) fn definitions() -> impl Iterator<Item = Command> {
    let all = ALL.iter().map(|subcommand| (subcommand.define)(Command::new(subcommand.name)));
    all.chain([completions::define()])
}

/// `cli` makes the parser that `matches` came from.
pub(crate) fn run(matches: &ArgMatches, cli: fn() -> Command) -> Result<(), Failure> {
    if let Some(matches) = matches.subcommand_matches(completions::NAME) {
        return completions::run(matches, cli());
    }
    ALL.iter()
        .find_map(|subcommand| matches.subcommand_matches(subcommand.name).map(subcommand.run))
        .expect("the parser requires one of these subcommands")
}
