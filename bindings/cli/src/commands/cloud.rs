//! `aztoken cloud`

use aztoken::binding::{ThisProcess, block_on, link, plain};
use aztoken::{Client, Cloud, Service};
use aztoken_engine::answer_questions;
use aztoken_session::messages;
use aztoken_settings::cloud::by_name;
use aztoken_settings::{Answers, resolve_cloud};
use clap::{Arg, ArgMatches, Command};
use serde_json::Value;

use super::subcommand::Subcommand;
use crate::failure::Failure;
use crate::{arguments, options, output};

pub(super) const SUBCOMMAND: Subcommand = Subcommand { name: "cloud", define, run };

const EXAMPLES: &str = "\
Examples:
  aztoken cloud list
  aztoken cloud show                      The cloud that the environment leads to
  aztoken cloud show AzureUSGovernment    A built-in cloud, by any tool's name for it
  aztoken cloud show --cloud-file stack.json --output json";

const FORMATS: &[&str] = &["table", "json"];

fn define(command: Command) -> Command {
    let list = Command::new("list").about("List the built-in clouds");
    let settings = options::settings_flags().map(|flag| flag.get_id().clone());
    let name = Arg::new("name")
        .value_name("NAME")
        .help("A built-in cloud [default: the one that the settings lead to]")
        .conflicts_with_all(settings.filter(|id| id != "no-env"));
    let show = Command::new("show")
        .about("Show a cloud's endpoints, its audiences, and what other tools call it")
        .arg(name)
        .args(options::settings_flags());
    let actions = [list, show].map(|action| action.arg(options::output_flag(FORMATS)));
    arguments::with_actions(command.about("List the clouds, or show one"), EXAMPLES, actions)
}

fn run(matches: &ArgMatches) -> Result<(), Failure> {
    match arguments::action(matches) {
        ("list", matches) => list(matches),
        (_, matches) => show(matches),
    }
}

fn list(matches: &ArgMatches) -> Result<(), Failure> {
    if options::output_format(matches) == "json" {
        let clouds = Cloud::built_in().map(|cloud| as_json(cloud, cloud.authority_host()));
        return output::json(&clouds.collect::<Value>());
    }
    let mut rows = vec![["NAME", "AUTHORITY", "RESOURCE MANAGER"].map(String::from)];
    rows.extend(Cloud::built_in().map(|cloud| {
        [Some(cloud.name()), Some(cloud.authority_host()), cloud.resource_manager_endpoint()]
            .map(cell)
    }));
    output::table(&rows)
}

fn show(matches: &ArgMatches) -> Result<(), Failure> {
    let print = |cloud: &Cloud<'_>, authority: &str| match options::output_format(matches) {
        "json" => output::json(&as_json(cloud, authority)),
        _ => print_tables(cloud, authority),
    };
    if let Some(name) = matches.get_one::<String>("name") {
        let cloud = by_name(name)?;
        return print(cloud, cloud.authority_host());
    }
    let settings = options::settings(matches)?;
    let attempt = |answers: &Answers| resolve_cloud(plain(&settings), &ThisProcess, answers);
    let resolved = block_on(answer_questions(&link(&Client::shared()), attempt))?;
    print(&resolved.cloud(), resolved.authority_host())
}

/// `authority` is the cloud's own, unless a setting has moved it.
fn as_json(cloud: &Cloud<'_>, authority: &str) -> Value {
    let mut object = output::to_amend(messages::cloud(cloud));
    object["authority_host"] = authority.into();
    object["names"] = cloud.names_in_tools().into_iter().collect();
    object
}

fn print_tables(cloud: &Cloud<'_>, authority: &str) -> Result<(), Failure> {
    let summary = [
        ("name", Some(cloud.name())),
        ("authority", Some(authority)),
        ("resource manager", cloud.resource_manager_endpoint()),
        ("exchange audience", cloud.exchange_audience()),
    ];
    output::table(&summary.map(|(label, value)| [label.into(), cell(value)]))?;

    let mut names = vec![["TOOL", "CALLS IT"].map(String::from)];
    names.extend(cloud.names_in_tools().map(|(tool, name)| [tool.replace('_', "-"), cell(name)]));
    output::line("")?;
    output::table(&names)?;

    let mut services = vec![["SERVICE", "AUDIENCE", "DNS SUFFIX"].map(String::from)];
    for &service in Service::ALL {
        let (audience, suffix) = (cloud.audience(service), cloud.suffix(service));
        if audience.or(suffix).is_some() {
            services.push([Some(service.name()), audience, suffix].map(cell));
        }
    }
    output::line("")?;
    output::table(&services)
}

fn cell(value: Option<&str>) -> String {
    output::cell(value.unwrap_or_default())
}
