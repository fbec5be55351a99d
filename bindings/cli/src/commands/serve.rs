//! `aztoken serve`

use std::io::{self, IsTerminal, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;

use aztoken::{Credential, Settings};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};

use super::subcommand::Subcommand;
use crate::broker::secret_file::SecretFile;
use crate::broker::{self, Broker, Resources, Route, Secret};
use crate::failure::Failure;
use crate::sys::StopRequest;
use crate::{options, output};

pub(super) const SUBCOMMAND: Subcommand = Subcommand { name: "serve", define, run };

/// What the secret file calls an identity that has no name.
const UNNAMED: &str = "default";

const EXAMPLES: &str = r#"Examples:
  Serve every identity of a file to the other containers of a pod:
    aztoken serve --config identities.yaml --secret-file /run/aztoken/secrets.json
  Ask whether this program speaks version 1 of the stdio protocol:
    echo '{"type":"hello","version":1}' | aztoken serve --stdio"#;

fn define(command: Command) -> Command {
    let address = |name: &'static str| {
        Arg::new(name).long(name).value_name("ADDRESS").value_parser(parse_address)
    };
    let for_broker: Vec<Arg> = [
        address("listen").help("The loopback address for tokens").default_value("127.0.0.1:8411"),
        address("status-listen").help("An address for /healthz and /metrics, such as 0.0.0.0:8412"),
        Arg::new("secret-file")
            .long("secret-file")
            .value_name("FILE")
            .help("Where each identity's secret is read from, or written to with its URLs")
            .value_parser(clap::value_parser!(PathBuf))
            .value_hint(ValueHint::FilePath),
        options::allow_resource_flag()
            .help("Serve only this audience or service; may be repeated [default: resource_manager and graph]"),
    ]
    .into_iter()
    .chain(options::settings_flags())
    .collect();
    let stdio = Arg::new("stdio")
        .long("stdio")
        .help("Instead, speak JSON lines to a parent program, until stdin closes")
        .action(ArgAction::SetTrue)
        .conflicts_with_all(for_broker.iter().map(Arg::get_id));
    command
        .about("Serve tokens as a managed-identity endpoint on loopback")
        .after_help(EXAMPLES)
        .args(for_broker)
        .arg(stdio)
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let address = match text.strip_prefix("localhost:") {
        Some(port) => port.parse().ok().map(|port| (Ipv4Addr::LOCALHOST, port).into()),
        None => text.parse().ok(),
    };
    address.ok_or("give an IP address and a port, such as 127.0.0.1:8411")
}

fn run(matches: &ArgMatches) -> Result<(), Failure> {
    if matches.get_flag("stdio") {
        return crate::stdio::serve();
    }
    let address = *matches.get_one("listen").expect("it has a default");
    broker::require_loopback(address)?;
    let file = secret_file(matches)?;
    let (mut secrets, mut routes) = (Vec::new(), Vec::new());
    for (name, credential) in credentials(matches)? {
        let secret =
            file.as_ref().and_then(|file| file.secret(&name)).unwrap_or_else(Secret::random);
        secrets.push((name, secret.clone()));
        routes.push(Route { allowed: allowed(matches, &credential), credential, secret });
    }

    let stop = StopRequest::watch().map_err(|error| {
        Failure::usage(
            format!("cannot watch for signals: {error}"),
            "check the limit on open files",
        )
    })?;
    let status = matches.get_one("status-listen").map(|&address| bind(address, "--status-listen"));
    let status = status.transpose()?;
    let mut broker = Broker::start(bind(address, "--listen")?.0, routes)?;
    match file {
        Some(file) => file.save(&secrets, &broker)?,
        None => show(&secrets, &broker)?,
    }
    // Health comes last, since a neighbour that has seen it will read the file.
    if let Some((listener, address)) = status {
        broker.offer_status(listener)?;
        say(&format!("status at http://{address}"));
    }
    say(&format!("serving tokens at {}", broker.sdk_url()));
    stop.wait();
    Ok(())
}

fn secret_file(matches: &ArgMatches) -> Result<Option<SecretFile>, Failure> {
    match matches.get_one::<PathBuf>("secret-file") {
        Some(path) => SecretFile::read(&options::locate(path)?).map(Some),
        None if io::stdout().is_terminal() => Ok(None),
        None => Err(Failure::usage(
            "secrets are printed only to a terminal, and stdout is not one",
            "add --secret-file FILE, or --stdio for the JSON protocol",
        )),
    }
}

/// Every identity of `--config`, or else the one that the options describe.
fn credentials(matches: &ArgMatches) -> Result<Vec<(String, Credential)>, Failure> {
    let chosen = matches.get_one::<String>("identity");
    let config = options::config(matches).filter(|_| chosen.is_none());
    let all = config.as_ref().map(aztoken::binding::read_each).transpose()?.unwrap_or_default();
    if all.len() < 2 {
        let name = chosen.or(all.first().map(|(name, _)| name));
        let credential = Credential::new(options::settings(matches)?)?;
        return Ok(vec![(name.map_or(UNNAMED, String::as_str).into(), credential)]);
    }
    let build = |settings: aztoken::Result<Settings>| -> Result<Credential, Failure> {
        Ok(Credential::new(options::with_flags(settings?, matches)?.prompt(options::prompt))?)
    };
    let named = |(name, settings): (String, _)| {
        build(settings)
            .inspect_err(|_| say(&format!("cannot serve {name:?}")))
            .map(|built| (name, built))
    };
    all.into_iter().map(named).collect()
}

fn allowed(matches: &ArgMatches, credential: &Credential) -> Resources {
    Resources::Only(options::allowed_resources(matches).unwrap_or_else(|| {
        let services = broker::USUAL_SERVICES.into_iter();
        services
            .filter_map(|service| credential.cloud().audience(service).map(String::from))
            .collect()
    }))
}

/// The listener, and its address with the port that it was given.
fn bind(address: SocketAddr, flag: &str) -> Result<(TcpListener, SocketAddr), Failure> {
    let listener = TcpListener::bind(address);
    let bound = listener.and_then(|listener| listener.local_addr().map(|bound| (listener, bound)));
    bound.map_err(|error| {
        Failure::usage(
            format!("cannot listen on {address}: {error}"),
            format!("give {flag} another address; port 0 takes any that is free"),
        )
    })
}

fn show(secrets: &[(String, Secret)], broker: &Broker) -> Result<(), Failure> {
    secrets.iter().try_for_each(|(name, secret)| {
        output::line(format_args!(
            "# {}\nARM_USE_MSI=true\nARM_MSI_ENDPOINT={}\nIDENTITY_ENDPOINT={url}\nIDENTITY_HEADER={key}\n\
             MSI_ENDPOINT={url}\nMSI_SECRET={key}",
            output::printable(name),
            broker.terraform_url(secret),
            url = broker.sdk_url(),
            key = secret.expose(),
        ))
    })
}

fn say(text: &str) {
    // A log that has gone is no reason to stop serving.
    let _ = writeln!(io::stderr(), "{text}");
}
