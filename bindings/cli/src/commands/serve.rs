//! `aztoken serve`

use clap::{Arg, ArgAction, ArgMatches, Command};

use super::Subcommand;
use crate::failure::Failure;

pub(super) const SUBCOMMAND: Subcommand = Subcommand { name: "serve", define, run };

const EXAMPLES: &str = r#"Examples:
  Ask whether this program speaks version 1 of the protocol:
    echo '{"type":"hello","version":1}' | aztoken serve --stdio"#;

fn define(command: Command) -> Command {
    command.about("Serve tokens to a parent program").after_help(EXAMPLES).arg(
        Arg::new("stdio")
            .long("stdio")
            .help("Speak JSON lines on stdin and stdout, until stdin closes")
            .action(ArgAction::SetTrue)
            .required(true),
    )
}

fn run(_: &ArgMatches) -> Result<(), Failure> {
    crate::stdio::serve()
}
