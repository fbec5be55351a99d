//! Models of `az` and of a `token_command`.

use aztoken_engine::{Output, Program};
use aztoken_settings::system::IoError;

use super::cast::{Key, Person, Source, Tenant};
use super::tokens::Grant;
use super::world::{Fault, World};
use crate::clock::{Millis, SECOND};

pub(crate) const HOME: &str = "/home/user";
/// With this variable set to [`WRAPPER`], a program answers as the wrapper's account.
pub(crate) const LOGIN_VARIABLE: &str = "LOGIN";
pub(crate) const WRAPPER: &str = "wrapper";

/// It reads its account at some moment of the run.
pub(crate) async fn run(
    world: &World,
    process: usize,
    program: &Program,
) -> Result<Output, IoError> {
    let source = if program.arguments[0] == "az" { Source::Az } else { Source::Command };
    let variables = program.launcher.variables.iter();
    let is_from_wrapper = variables.clone().any(|it| it.0 == LOGIN_VARIABLE && it.1 == WRAPPER);
    let values = variables.filter_map(|(_, value)| value.to_str());
    let words: Vec<_> = program.arguments.iter().map(String::as_str).chain(values).collect();
    let (key, (fault, delay)) = (Key::named_in(&words.join(" "), source), world.draw_answer());
    let login = match source {
        _ if is_from_wrapper => &world.wrapper_login,
        Source::Az => &world.az_login,
        _ => &world.command_login,
    };
    world.oracle().program_started(process, key, is_from_wrapper);

    let (timeout, first) = (program.timeout.as_millis() as Millis, login.get());
    let early = world.rng().i64(0..=delay);
    world.wait_for_answer(early, timeout).await?;
    let grant =
        Grant { person: Some(login.get()), is_from_wrapper, ..world.grant(process, key, fault) };
    let token = grant.access_token(world.oracle().granted(grant));
    world.wait_for_answer(delay - early, timeout - early).await?;
    if login.get() != first {
        world.oracle().journal.record("account changed during a run", key);
    }

    let success = !matches!(fault, Some(Fault::Failing | Fault::Rejecting));
    let json = format!(r#"{{"accessToken":"{token}","expires_on":{}}}"#, grant.expires / SECOND);
    let (stdout, stderr) = if success { (json, "") } else { (String::new(), "it failed") };
    Ok(Output { success, stdout: stdout.into_bytes().into(), stderr: Vec::from(stderr).into() })
}

/// What `az login` does.
pub(crate) fn log_in_to_az(world: &World, person: Person) {
    world.az_login.set(person);
    let (tenant, name) = (Tenant::Home.id(), person.name());
    let entry = format!(
        r#""id":"{tenant}","tenantId":"{tenant}","isDefault":true,"user":{{"name":"{name}@example.com"}}"#
    );
    let path = format!("{HOME}/.azure/azureProfile.json");
    world.disk().create(path.as_ref(), &format!(r#"{{"subscriptions":[{{{entry}}}]}}"#));
}
