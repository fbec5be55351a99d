//! What `role`, `group`, `identity` and `federate` share: their flags, and how they print.

use std::io::{self, Write};

use aztoken::Credential;
use aztoken::access::{Access, Change, Outcome};
use aztoken::binding::json::{self, Encode};
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::Value;

use crate::failure::Failure;
use crate::{options, output};

const DRY_RUN: &str = "dry-run";

/// An option that takes a value.
pub(crate) fn flag(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    operand(name, value, help).long(name).required(false)
}

pub(crate) fn operand(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).value_name(value).help(help).required(true)
}

pub(crate) fn optional<'a>(matches: &'a ArgMatches, name: &str) -> Option<&'a str> {
    matches.get_one::<String>(name).map(String::as_str)
}

pub(crate) fn required<'a>(matches: &'a ArgMatches, name: &str) -> &'a str {
    optional(matches, name).expect("the parser requires it")
}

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

/// Gives `command` its actions, and each of them the examples.
pub(crate) fn with_actions(
    command: Command,
    examples: &'static str,
    actions: impl IntoIterator<Item = Command>,
) -> Command {
    command
        .after_help(examples)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands(actions.into_iter().map(|action| action.after_help(examples)))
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
    value: &(impl Encode + ?Sized),
    table: impl FnOnce() -> Result<(), Failure>,
) -> Result<(), Failure> {
    match options::output_format(matches) {
        "json" => output::json(&json::to_string(value)),
        _ => table(),
    }
}

pub(crate) fn print_change<T>(
    matches: &ArgMatches,
    change: &Change<T>,
    fields: &[(&str, &str)],
) -> Result<(), Failure>
where
    Change<T>: Encode,
{
    let is_dry_run = matches.get_flag(DRY_RUN);
    if options::output_format(matches) == "json" {
        let mut object: Value =
            serde_json::from_str(&json::to_string(change)).expect("the library writes JSON");
        if is_dry_run {
            object["dry_run"] = true.into();
        }
        return output::json(&object.to_string());
    }
    let tense = if is_dry_run && change.outcome != Outcome::Unchanged { "would be " } else { "" };
    let outcome = [tense, change.outcome.name()].concat();
    print_fields(&[&[("outcome", outcome.as_str())], fields].concat())
}

/// A label and a value on each line.
pub(crate) fn print_fields(fields: &[(&str, &str)]) -> Result<(), Failure> {
    let rows: Vec<_> = fields.iter().map(|&(label, value)| [label, value].map(cell)).collect();
    output::table(&rows)
}

pub(crate) fn cell(text: &str) -> String {
    if text.is_empty() { "-" } else { text }.into()
}
