//! What was given and what became of it, for a diagnosis.

use super::Plan;
use super::families::{ARM, AZURE};
use super::layers::{Layers, alternatives};
use super::values::{Origin, Values};
use crate::settings::{Environment, Name};
use crate::{Settings, Source};

/// Variables that set nothing, with the sources that each asks for.
const SWITCHES: &[(&str, &[Source])] = &[
    ("ARM_USE_MSI", &[Source::ManagedIdentity]),
    ("ARM_USE_AKS_WORKLOAD_IDENTITY", &[Source::WorkloadIdentity]),
    ("ARM_USE_OIDC", &[Source::WorkloadIdentity, Source::GithubActions, Source::AzurePipelines]),
];
const USER_PASSWORD: [&str; 2] = ["AZURE_USERNAME", "AZURE_PASSWORD"];

/// Every layer's values, before a source is chosen. `None` if they cannot even be read.
pub(crate) fn given(settings: &Settings) -> Option<[Values; 4]> {
    let Layers { explicit, own, azure, arm } = Layers::read(settings).ok()?;
    Some([explicit, own, azure, arm])
}

/// The variables that are set and that could say who the identity is.
pub(crate) fn set_variables(environment: &Environment) -> impl Iterator<Item = String> {
    let mut names = environment.names();
    names.sort_unstable();
    names.into_iter().filter(|name| {
        ["AZTOKEN_", "AZURE_", "ARM_"].iter().any(|family| name.starts_with(family))
            && environment.get(name).is_some()
    })
}

impl Plan {
    /// Each variable that is set to no effect, and why.
    pub(crate) fn ignored(&self, environment: &Environment) -> Vec<(String, String)> {
        let with_reason = |variable: String| {
            let reason = self.why_ignored(&variable, environment.get(&variable)?.trim())?;
            Some((variable, reason))
        };
        let cache_dir =
            self.why_nothing_is_stored().map(|it| (self.values.spelling(Name::CacheDir), it));
        set_variables(environment).filter_map(with_reason).chain(cache_dir).collect()
    }

    fn why_ignored(&self, variable: &str, text: &str) -> Option<String> {
        let (values, source) = (&self.values, self.source);
        let reads_variables = values.has(Name::UseEnvironment);
        let unread = || "variables are not read, as with --config or --no-env".to_owned();
        if values.iter().any(|(.., origin)| origin.to_string() == variable) {
            return None;
        }
        if USER_PASSWORD.contains(&variable) {
            return Some("no source signs in with a user's password".into());
        }
        if let Some((_, sources)) = SWITCHES.iter().find(|(name, _)| *name == variable) {
            let is_on = matches!(text.to_ascii_lowercase().as_str(), "true" | "t" | "1");
            let reason = if reads_variables { self.reason.to_string() } else { unread() };
            return (is_on && !sources.contains(&source)).then_some(reason);
        }
        if variable == "AZURE_AUTHORITY_HOST" {
            let differs = !self.authority().ends_with(text.trim_end_matches('/'));
            return differs.then(|| format!("the settings give {}", self.authority()));
        }
        if variable == "AZURE_TOKEN_CREDENTIALS" {
            return (!reads_variables).then(unread);
        }
        let name = setting_of(variable)?;
        if !reads_variables {
            return Some(unread());
        }
        if !name.setting().is_used_by(source) {
            return Some(format!("source {source} does not use {name}"));
        }
        if values.text(name) == Some(text) {
            return None;
        }
        let winner = [name].iter().chain(alternatives(name)).find_map(|&other| {
            Some((other, values.origin(other).filter(|origin| *origin != Origin::Implied)?))
        });
        winner.map(|(other, origin)| format!("{other} comes from {origin}"))
    }
}

/// `AZTOKEN_ALLOWED_HOSTS` is left out, since it always applies.
fn setting_of(variable: &str) -> Option<Name> {
    let mut own = Settings::catalog().iter().map(|setting| setting.id);
    own.find(|name| *name != Name::AllowedHosts && name.variable() == variable).or_else(|| {
        AZURE.iter().chain(ARM).find(|(other, _)| *other == variable).map(|(_, name)| *name)
    })
}
