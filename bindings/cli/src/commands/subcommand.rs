//! What each subcommand's file provides.

use clap::{ArgMatches, Command};

use crate::failure::Failure;

pub(super) struct Subcommand {
    pub(super) name: &'static str,
    pub(super) define: fn(Command) -> Command,
    pub(super) run: fn(&ArgMatches) -> Result<(), Failure>,
}
