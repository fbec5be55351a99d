//! The checks that follow from the settings alone.

use super::{Check, Status};
use crate::plan::{Plan, Values, survey};
use crate::settings::{Environment, Name};
use crate::{Error, Service, SettingKind, Settings};

pub(super) fn source(plan: &Plan) -> Check {
    Check::new("source", Status::Ok, format!("{}, because {}", plan.source, plan.reason))
}

pub(super) fn settings(plan: &Plan) -> Check {
    let listed = list(&plan.values);
    Check::new("settings", Status::Ok, format!("{} in use", listed.len())).details(listed)
}

pub(super) fn variables(plan: &Plan, environment: &Environment) -> Check {
    match plan.ignored(environment) {
        ignored if ignored.is_empty() => Check::new("variables", Status::Ok, "none ignored"),
        ignored => Check::new("variables", Status::Warn, format!("{} ignored", ignored.len()))
            .details(ignored)
            .hint("unset them, unless they are meant for another program"),
    }
}

pub(super) fn cloud(plan: &Plan) -> Check {
    let cloud = plan.cloud();
    if plan.leaves_cloud_to_tool() && plan.cloud_of_az().is_none() {
        return Check::new("cloud", Status::Skip, "whichever the tool is signed in to");
    }
    let exchange = plan.values.text(Name::ExchangeAudience).or(cloud.exchange_audience());
    let facts = [
        ("authority", Some(plan.authority())),
        ("resource manager", cloud.audience(Service::ResourceManager)),
        ("exchange audience", exchange),
    ];
    Check::new("cloud", Status::Ok, plan.cloud_of_az().unwrap_or(cloud.name()))
        .details(facts.into_iter().filter_map(|(label, text)| Some((label, text?))))
}

/// The mistake, and as much as can be told of what was given.
pub(super) fn unresolved(error: &Error, settings: Option<&Settings>) -> Vec<Check> {
    let layers = settings.and_then(survey::given).into_iter().flatten();
    let given = layers.flat_map(|layer| list(&layer));
    let environment = settings.map(|settings| settings.environment.clone()).unwrap_or_default();
    let set: Vec<_> = survey::set_variables(&environment).map(|name| (name, "set")).collect();
    vec![
        Check::new("source", Status::Skip, "unknown until the settings are right"),
        Check::failed("settings", error).details(given),
        Check::new("variables", Status::Skip, format!("{} set", set.len())).details(set),
        Check::new("token", Status::Skip, "not asked for: an earlier check failed"),
    ]
}

fn list(values: &Values) -> Vec<(String, String)> {
    let listed = values.iter().filter(|(name, ..)| *name != Name::UseEnvironment);
    listed
        .map(|(name, value, origin)| {
            let is_secret = name.setting().kind() == SettingKind::Secret;
            let shown = if is_secret { "[redacted]".into() } else { value.shown(*name) };
            (name.to_string(), format!("{shown}, from {origin}"))
        })
        .collect()
}
