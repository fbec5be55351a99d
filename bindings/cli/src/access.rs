//! What `role`, `group`, `identity` and `federate` share: their flags, and how they print.

use std::io::{self, Write};

use aztoken::Credential;
use aztoken::access::{Access, Change, Outcome};
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde::Serialize;

use crate::failure::Failure;
use crate::{options, output};

const DRY_RUN: &str = "dry-run";

/// Adds the flags of a command that only reads.
pub(crate) fn reading(command: Command) -> Command {
    command.arg(options::output_flag(&["table", "json"])).args(options::settings_flags())
}

/// Adds the flags of a command that writes.
pub(crate) fn writing(command: Command) -> Command {
    let dry_run = Arg::new(DRY_RUN)
        .long(DRY_RUN)
        .help("Say what would change, and write nothing")
        .action(ArgAction::SetTrue);
    reading(command.arg(dry_run))
}

pub(crate) fn reader(matches: &ArgMatches) -> Result<Access, Failure> {
    let credential = Credential::new(options::settings(matches)?)?;
    // A closed stderr is no reason to stop half way.
    Ok(Access::new(&credential)
        .progress(|it| _ = writeln!(io::stderr(), "{}", output::printable(it))))
}

pub(crate) fn writer(matches: &ArgMatches) -> Result<Access, Failure> {
    Ok(reader(matches)?.dry_run(matches.get_flag(DRY_RUN)))
}

/// Prints `value` as JSON, or else as `table` does.
pub(crate) fn print(
    matches: &ArgMatches,
    value: &(impl Serialize + ?Sized),
    table: impl FnOnce() -> Result<(), Failure>,
) -> Result<(), Failure> {
    match options::output_format(matches) {
        "json" => output::json(value),
        _ => table(),
    }
}

pub(crate) fn print_change<T: Serialize>(
    matches: &ArgMatches,
    change: &Change<T>,
    fields: &[(&str, &str)],
) -> Result<(), Failure> {
    let is_dry_run = matches.get_flag(DRY_RUN);
    if options::output_format(matches) == "json" {
        let mut object = output::to_amend(change);
        if is_dry_run {
            object["dry_run"] = true.into();
        }
        return output::json(&object);
    }
    let tense = if is_dry_run && change.outcome != Outcome::Unchanged { "would be " } else { "" };
    let outcome = [tense, change.outcome.name()].concat();
    print_fields(&[&[("outcome", outcome.as_str())], fields].concat())
}

/// A label and a value on each line.
pub(crate) fn print_fields(fields: &[(&str, &str)]) -> Result<(), Failure> {
    let rows: Vec<_> =
        fields.iter().map(|&(label, value)| [label, value].map(output::cell)).collect();
    output::table(&rows)
}
