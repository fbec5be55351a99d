//! The checks that follow from the settings alone.

use aztoken::binding::block_on;
use aztoken::{Error, Service};
use aztoken_engine::{Link, answer_questions};
use aztoken_settings::redact::REDACTED;
use aztoken_settings::{Identity, Name, SettingKind, Settings, Values, given_layers};

use super::check::{Check, Status};
use super::variables;

pub(super) fn source(identity: &Identity) -> Check {
    let summary = format!("{}, because {}", identity.source(), identity.reason());
    Check::new("source", Status::Ok, summary)
}

pub(super) fn settings(values: &Values) -> Check {
    let listed = list(values);
    Check::new("settings", Status::Ok, format!("{} in use", listed.len())).details(listed)
}

pub(super) fn cloud(identity: &Identity) -> Check {
    let cloud = identity.cloud();
    if identity.leaves_cloud_to_tool() && identity.cloud_of_az().is_none() {
        return Check::new("cloud", Status::Skip, "whichever the tool is signed in to");
    }
    let facts = [
        ("authority", Some(identity.authority())),
        ("resource manager", cloud.audience(Service::ResourceManager)),
        ("exchange audience", identity.exchange_audience()),
    ];
    Check::new("cloud", Status::Ok, identity.cloud_of_az().unwrap_or(cloud.name()))
        .details(facts.into_iter().filter_map(|(label, text)| Some((label, text?))))
}

/// The mistake, and as much as can be told of what was given.
pub(super) fn unresolved(error: &Error, settings: &Settings, link: &Link) -> Vec<Check> {
    let layers = block_on(answer_questions(link, |it| given_layers(settings, link.system(), it)));
    vec![
        Check::new("source", Status::Skip, "unknown until the settings are right"),
        Check::failed("settings", error).details(layers.iter().flatten().flat_map(list)),
        variables::unjudged(&settings.environment(link.system())),
        Check::new("token", Status::Skip, "not asked for: an earlier check failed"),
    ]
}

fn list(values: &Values) -> Vec<(String, String)> {
    let listed = values.iter().filter(|(name, ..)| *name != Name::UseEnvironment);
    listed
        .map(|(name, value, origin)| {
            let is_secret = name.setting().kind() == SettingKind::Secret;
            let shown = if is_secret { REDACTED.into() } else { value.shown(name) };
            (name.to_string(), format!("{shown}, from {origin}"))
        })
        .collect()
}
