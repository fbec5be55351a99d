//! `aztoken decode`

use std::io::{self, IsTerminal, Write};
use std::time::SystemTime;

use aztoken::binding::read_text;
use aztoken::{Error, ErrorKind};
use aztoken_core::json::{self, Value};
use aztoken_core::jwt::Claims;
use clap::{Arg, ArgMatches, Command};
use serde::Serialize;
use serde_json::value::RawValue;

use super::subcommand::Subcommand;
use crate::failure::Failure;
use crate::{options, output};

pub(super) const SUBCOMMAND: Subcommand = Subcommand { name: "decode", define, run };

const EXAMPLES: &str = "\
Examples:
  aztoken token | aztoken decode
  az account get-access-token | aztoken decode --output json
  aztoken decode < \"$AZURE_FEDERATED_TOKEN_FILE\"";

const USE_STDIN: &str = "pipe a token in, as in: aztoken token | aztoken decode";
/// Where this command and Entra, `az`, and `azd` put the token.
const TOKEN_KEYS: [&str; 3] = ["access_token", "accessToken", "token"];

/// The claims that are times, with the words for one that has passed and one that is to come.
const TIMES: [(&str, &str, &str); 4] = [
    ("exp", "expired", "expires"),
    ("nbf", "became valid", "becomes valid"),
    ("iat", "issued", "issued"),
    ("auth_time", "signed in", "signed in"),
];

#[derive(Serialize)]
struct Decoded<'a> {
    signature_verified: bool,
    /// As the issuer wrote them: in its order, and with numbers of any size.
    claims: &'a RawValue,
}

fn define(command: Command) -> Command {
    command.about("Show the claims of the token on stdin, unverified").after_help(EXAMPLES).args([
        options::output_flag(&["table", "json"]),
        // Without it the parser would refuse a token by quoting it.
        Arg::new("stray").num_args(1..).hide(true),
    ])
}

fn run(matches: &ArgMatches) -> Result<(), Failure> {
    if matches.contains_id("stray") {
        return Err(Failure::usage(
            "decode takes no argument, because other users can read a command line",
            USE_STDIN,
        ));
    }
    let token = find_token(&read_stdin()?)?;
    let mut scratch = vec![0; token.len()];
    let claims = Claims::decode(token.as_bytes(), &mut scratch).ok();
    let claims =
        claims.and_then(|it| json::parse(it.json().as_bytes()).ok()).ok_or_else(not_a_jwt)?;
    if options::output_format(matches) == "json" {
        let claims = serde_json::from_str(claims.raw()).map_err(|_| not_a_jwt())?;
        return output::json(&Decoded { signature_verified: false, claims });
    }
    let now = output::unix_seconds(SystemTime::now());
    let rows = claims.members().map(|(name, value)| {
        let name = name.to_string();
        let text = describe(&name, value, now);
        [name, text]
    });
    output::line("The signature was not verified: anyone could have written these claims.\n")?;
    output::table(&rows.collect::<Vec<_>>())
}

fn not_a_jwt() -> Failure {
    Failure::usage(
        "the input is not a JWT",
        "give one whole token of three parts; an opaque or encrypted one shows no claims",
    )
}

fn read_stdin() -> Result<String, Failure> {
    if io::stdin().is_terminal() {
        let _ = writeln!(io::stderr(), "Paste the token, then press Enter and Ctrl-D.");
    }
    let text = read_text(io::stdin()).map_err(|error| match error.kind() {
        io::ErrorKind::FileTooLarge => {
            Error::new(ErrorKind::TooLarge, "the input is over 1 MiB", USE_STDIN).into()
        }
        _ => Failure::usage(format!("cannot read stdin: {error}"), USE_STDIN),
    })?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Takes the token out of JSON or a header, and joins its lines if it was wrapped.
fn find_token(input: &str) -> Result<String, Failure> {
    if input.trim().is_empty() {
        return Err(Failure::usage("there is no token on stdin", USE_STDIN));
    }
    // `az` may print a warning above its JSON.
    if let Some(start) = input.find('{') {
        let document = json::parse(&input.as_bytes()[start..]).ok();
        let token = document.and_then(|it| TOKEN_KEYS.iter().find_map(|key| it.text(key)));
        return token.map(|token| token.to_string()).ok_or_else(|| {
            Failure::usage(
                "the input is not JSON with an access_token, accessToken or token",
                USE_STDIN,
            )
        });
    }
    let words: Vec<&str> = input.trim_start_matches('\u{feff}').split_whitespace().collect();
    let token = words.rsplit(|word| word.eq_ignore_ascii_case("bearer")).next();
    Ok(token.unwrap_or_default().concat().trim_matches('"').to_owned())
}

fn describe(name: &str, value: Value<'_>, now: u64) -> String {
    let plain = |it: Value<'_>| it.as_text().map_or_else(|| it.raw().into(), |it| it.to_string());
    if let Some(time) = value.as_integer().and_then(|time| time_in_words(name, time, now)) {
        time
    } else if value.elements().next().is_some() {
        value.elements().map(plain).collect::<Vec<String>>().join(", ")
    } else {
        plain(value)
    }
}

/// `None` unless the claim is a time that the calendar holds.
fn time_in_words(name: &str, time: i64, now: u64) -> Option<String> {
    let (_, past, future) = TIMES.iter().find(|(claim, ..)| *claim == name)?;
    let (date, time_of_day) = output::calendar(time)?;
    let when = match time.saturating_sub_unsigned(now) {
        ahead @ 1.. => format!("{future} in {}", span(ahead.unsigned_abs())),
        behind => format!("{past} {} ago", span(behind.unsigned_abs())),
    };
    Some(format!("{date} {time_of_day} UTC ({when})"))
}

/// In the largest unit that fits twice, so that 119 minutes are not called an hour.
fn span(seconds: u64) -> String {
    let units = [(31_557_600, "years"), (86_400, "days"), (3600, "hours"), (60, "minutes")];
    match units.iter().find(|(length, _)| seconds / length >= 2) {
        Some((length, unit)) => format!("{} {unit}", seconds / length),
        None if seconds == 1 => "1 second".into(),
        None => format!("{seconds} seconds"),
    }
}
