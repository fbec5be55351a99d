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
mod token;

use clap::{ArgMatches, Command};

use crate::failure::Failure;

struct Subcommand {
    name: &'static str,
    define: fn(Command) -> Command,
    run: fn(&ArgMatches) -> Result<(), Failure>,
}

/// In the order of the help.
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
    completions::SUBCOMMAND,
];

pub(crate) fn definitions() -> impl Iterator<Item = Command> {
    ALL.iter().map(|subcommand| (subcommand.define)(Command::new(subcommand.name)))
}

pub(crate) fn run(matches: &ArgMatches) -> Result<(), Failure> {
    ALL.iter()
        .find_map(|subcommand| matches.subcommand_matches(subcommand.name).map(subcommand.run))
        .expect("the parser requires one of these subcommands")
}
