//! A document under the caller's own settings, and variables that come from a document.

use aztoken_core::cloud::Cloud;

use super::choice::{self, Choice};
use super::families::{ARM, AZURE};
use super::layers::{Layers, alternatives};
use super::values::{Origin, Values};
use crate::config::Document;
use crate::secret::Secret;
use crate::settings::{Name, Value};
use crate::{Error, Result, Settings, Source};

/// Settings that each name a whole cloud.
const CLOUDS: &[Name] = &[Name::Cloud, Name::CloudFile, Name::MetadataHost];
/// Settings that say how an identity is proved. Others, such as `msi_endpoint`, only tune a source.
const PROOFS: &[Name] = &[
    Name::ClientSecret,
    Name::ClientSecretFile,
    Name::Certificate,
    Name::CertificateFile,
    Name::FederatedToken,
    Name::FederatedTokenFile,
    Name::ServiceAccount,
    Name::ServiceConnectionId,
    Name::Command,
    Name::AccessToken,
    Name::AccessTokenFile,
    Name::ManagedIdentityObjectId,
    Name::ManagedIdentityResourceId,
    Name::SystemAssigned,
    Name::ManagedIdentityClientId,
];
/// Variables that choose a source, and set nothing.
const SWITCHES: &[&str] =
    &["AZURE_TOKEN_CREDENTIALS", "ARM_USE_AKS_WORKLOAD_IDENTITY", "ARM_USE_OIDC", "ARM_USE_MSI"];

/// Fills the gaps in the caller's `explicit` settings from `document`.
pub(super) fn fill_from(
    document: &Document,
    explicit: &mut Values,
    settings: &Settings,
) -> Result<()> {
    let source = named_source(explicit)?;
    let is_built_in = |authority: &str| Cloud::by_authority(authority).is_ok();
    let moves_cloud = CLOUDS.iter().any(|&name| explicit.has(name))
        || explicit.text(Name::AuthorityHost).is_some_and(is_built_in);
    if let Some(error) = document.unclear_cloud.as_ref().filter(|_| !moves_cloud) {
        return Err(error.clone());
    }
    let chooses = source.is_some() || has_proof(explicit, settings);
    let gives_way = |name: Name, value: &Value| {
        let names_cloud = CLOUDS.contains(&name)
            || matches!((name, value), (Name::AuthorityHost, Value::Text(it)) if is_built_in(it));
        explicit.get(name).is_some()
            || alternatives(name).iter().any(|&other| explicit.has(other))
            || moves_cloud && names_cloud
            || source.is_some_and(|source| !name.setting().is_used_by(source))
    };
    let kept: Vec<_> =
        document.values.iter().filter(|(name, value)| !gives_way(**name, value)).collect();
    for (name, value) in kept {
        explicit.set(*name, value.clone(), Origin::Document);
    }
    if let Some(implied) = document.implied_source.clone().filter(|_| !chooses) {
        explicit.set(Name::Source, Value::Text(implied?.name().into()), Origin::Document);
    }
    // Neither a variable nor the machine may complete a tenant's ids, unless a source is lent by name.
    let is_lent = named_source(explicit)?
        .is_some_and(|source| !matches!(source, Source::ClientSecret | Source::ClientCertificate));
    if document.needs_own_proof && !is_lent && !has_proof(explicit, settings) {
        return Err(Error::config(
            "the tenant's document holds no secret, certificate or federated token",
            "add one to it; to lend this process's identity, the caller sets source",
        ));
    }
    Ok(())
}

fn named_source(values: &Values) -> Result<Option<Source>> {
    values.text(Name::Source).map(str::parse).transpose()
}

fn has_proof(values: &Values, settings: &Settings) -> bool {
    settings.callbacks.give_proof() || PROOFS.iter().any(|&name| values.has(name))
}

/// What a document's variables would mean in the environment.
#[derive(Default)]
pub(crate) struct Meaning {
    /// With the variable that chose it.
    pub(crate) source: Option<(Source, String)>,
    /// Each setting, and the variable that gives it.
    pub(crate) settings: Vec<(Name, String)>,
}

/// The variables that [`interpret`] reads.
pub(crate) fn known_variables() -> impl Iterator<Item = String> {
    let own = Settings::catalog().iter().map(|setting| setting.id.variable());
    own.chain(
        AZURE
            .iter()
            .chain(ARM)
            .map(|(variable, _)| *variable)
            .chain(SWITCHES.iter().copied())
            .map(str::to_owned),
    )
}

/// It reads nothing of this process: `variables` are all that there is.
pub(crate) fn interpret(variables: Vec<(String, Secret)>) -> Result<Meaning> {
    let never_az = ("ARM_USE_CLI".to_owned(), "false".to_owned());
    let variables =
        variables.into_iter().map(|(name, value)| (name, value.to_string())).chain([never_az]);
    let settings = Settings::from_env().environment(variables);
    let layers = Layers::read(&settings)?;
    let choice = choice::by_variables(&layers, &settings)?;
    // Without a source, the settings that every source has are still of use.
    let values =
        layers.merge(choice.as_ref().unwrap_or(&Choice::implied(Source::AssertionCallback, "")))?;
    let from_variables = values
        .iter()
        .filter(|(name, _, origin)| *origin != Origin::Explicit && *name != Name::Source);
    Ok(Meaning {
        settings: from_variables.map(|(name, _, origin)| (*name, origin.to_string())).collect(),
        // A reason starts with the variable.
        source: choice.map(|choice| {
            (choice.source, choice.reason.split(' ').next().unwrap_or_default().to_owned())
        }),
    })
}
