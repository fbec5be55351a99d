//! Which one source is used, and why. There is no chain: a failure never becomes another identity.

use super::layers::Layers;
use super::values::Values;
use crate::settings::{Environment, Name};
use crate::{Error, Result, Source, join};

const SDK_SELECTION: &str = "AZURE_TOKEN_CREDENTIALS";

pub(super) struct Choice {
    pub(super) source: Source,
    pub(super) reason: String,
    /// Whether the source was asked for by name. IMDS is contacted only then.
    pub(super) named: bool,
}

impl Choice {
    fn named(source: Source, by: &str) -> Self {
        Self { source, reason: format!("{by} names it"), named: true }
    }

    fn implied(source: Source, by: &str) -> Self {
        Self { source, reason: format!("{by} is set"), named: false }
    }
}

pub(super) fn choose(layers: &Layers, environment: &Environment) -> Result<Choice> {
    let by_name = |layer: &Values| -> Result<_> {
        let source = layer.text(Name::Source).map(str::parse).transpose()?;
        Ok(source.map(|source| Choice::named(source, &layer.spelling(Name::Source))))
    };
    if let Some(choice) = by_name(&layers.explicit)? {
        return Ok(choice);
    }
    let from_variables = || match by_name(&layers.own)? {
        None if layers.uses_environment() => match by_settings(&layers.own)? {
            Some(choice) => {
                Ok(Some(named_too(choice, by_sdk_variables(&layers.azure, environment))))
            }
            None => by_sdk_variables(&layers.azure, environment),
        },
        choice => Ok(choice),
    };
    match by_settings(&layers.explicit)? {
        Some(choice) => Ok(named_too(choice, from_variables())),
        None => from_variables()?.ok_or_else(|| nothing_to_prove(layers)),
    }
}

/// A lower layer cannot change the source, but it may name the same one.
fn named_too(choice: Choice, lower: Result<Option<Choice>>) -> Choice {
    lower
        .ok()
        .flatten()
        .filter(|lower| lower.named && lower.source == choice.source)
        .unwrap_or(choice)
}

/// The source that one layer's settings belong to.
fn by_settings(layer: &Values) -> Result<Option<Choice>> {
    let telling: Vec<_> = layer
        .iter()
        .map(|(name, ..)| *name)
        .filter(|&name| layer.has(name) && !name.setting().sources.is_empty())
        .collect();
    let Some(&first) = telling.first() else { return Ok(None) };
    let fits_all =
        |source: &&Source| telling.iter().all(|name| name.setting().is_used_by(**source));
    match first.setting().sources.iter().find(fits_all) {
        Some(&source) => Ok(Some(Choice::implied(source, &layer.spelling(first)))),
        None => {
            let names = join(telling.iter().map(|&name| layer.spelling(name)), " and ");
            Err(Error::config(
                format!("{names} belong to different sources"),
                "keep the settings of one",
            ))
        }
    }
}

/// The Azure SDKs' own order: a secret, workload identity, then a managed identity.
fn by_sdk_variables(azure: &Values, environment: &Environment) -> Result<Option<Choice>> {
    let by = |name, source| azure.has(name).then(|| Choice::implied(source, &azure.spelling(name)));
    let app = || by(Name::ClientSecret, Source::ClientSecret);
    let announced = || {
        let variable = ["IDENTITY_ENDPOINT", "MSI_ENDPOINT"]
            .into_iter()
            .find(|name| environment.get(name).is_some());
        variable.map(|variable| Choice::implied(Source::ManagedIdentity, variable))
    };
    let named = |source| Ok(Some(Choice::named(source, SDK_SELECTION)));
    match environment.get(SDK_SELECTION).map(|name| name.trim().to_ascii_lowercase()).as_deref() {
        None | Some("prod") => Ok(app()
            .or_else(|| by(Name::FederatedTokenFile, Source::WorkloadIdentity))
            .or_else(announced)),
        Some("environmentcredential") => Ok(app()),
        Some("workloadidentitycredential") => named(Source::WorkloadIdentity),
        Some("managedidentitycredential") => named(Source::ManagedIdentity),
        Some(other) => Err(Error::config(
            format!("{SDK_SELECTION} asks for {other:.64}, which is not supported"),
            "use prod, EnvironmentCredential, WorkloadIdentityCredential or ManagedIdentityCredential",
        )),
    }
}

fn nothing_to_prove(layers: &Layers) -> Error {
    let has_client = [&layers.explicit, &layers.own, &layers.azure]
        .iter()
        .any(|layer| layer.has(Name::ClientId));
    let message = if has_client {
        "client_id is set, but nothing proves it"
    } else {
        "no identity is configured"
    };
    let hint = if layers.uses_environment() {
        "set AZURE_TENANT_ID and AZURE_CLIENT_ID with AZURE_CLIENT_SECRET or AZURE_FEDERATED_TOKEN_FILE, \
         or set source to managed_identity"
    } else {
        "set tenant_id and client_id with client_secret or federated_token_file, or set source"
    };
    Error::config(message, hint)
}
