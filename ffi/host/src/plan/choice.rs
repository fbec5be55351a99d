//! Which one source is used, and why. There is no chain: a failure never becomes another identity.

use super::families;
use super::layers::Layers;
use super::values::Values;
use crate::settings::Name;
use crate::{Error, Result, Settings, Source, join};

pub(super) struct Choice {
    pub(super) source: Source,
    pub(super) reason: String,
    /// Whether the source was asked for by name. IMDS is contacted only then.
    pub(super) named: bool,
    /// Whether `ARM_*` variables chose it, and so come before `AZURE_*`.
    pub(super) by_terraform: bool,
}

impl Choice {
    pub(super) fn named(source: Source, by: &str) -> Self {
        Self { source, reason: format!("{by} names it"), named: true, by_terraform: false }
    }

    pub(super) fn implied(source: Source, by: &str) -> Self {
        Self { source, reason: format!("{by} is set"), named: false, by_terraform: false }
    }
}

pub(super) fn choose(layers: &Layers, settings: &Settings) -> Result<Choice> {
    let from_variables = || by_variables(layers, settings);
    let callbacks = [
        (
            settings.callbacks.assertion.is_some(),
            Source::AssertionCallback,
            "an assertion callback",
        ),
        (settings.callbacks.signer.is_some(), Source::ClientCertificate, "a signer"),
    ];
    let mut callbacks = callbacks.into_iter().filter(|(is_set, ..)| *is_set);
    let by_callback =
        callbacks.clone().next().map(|(_, source, name)| Choice::implied(source, name));
    let choice = match by_name(&layers.explicit)?.or(by_callback) {
        Some(choice) => choice,
        None => match by_settings(&layers.explicit)? {
            Some(choice) => refined(choice, &layers.explicit, from_variables()),
            None => from_variables()?.ok_or_else(|| nothing_to_prove(layers))?,
        },
    };
    if let Some((_, source, name)) = callbacks.find(|(_, source, _)| *source != choice.source) {
        let message = format!("source {} does not use {name}", choice.source);
        return Err(Error::config(message, format!("remove it, or set source to {source}")));
    }
    if choice.source == Source::AssertionCallback && settings.callbacks.assertion.is_none() {
        let hint = "pass one from Rust, C, Python or Go, or use assertion_command";
        return Err(Error::config("source assertion_callback needs a callback", hint));
    }
    Ok(choice)
}

pub(super) fn by_variables(layers: &Layers, settings: &Settings) -> Result<Option<Choice>> {
    let by_families = || families::choose(layers, &settings.environment);
    match by_name(&layers.own)? {
        None if layers.uses_environment() => match by_settings(&layers.own)? {
            Some(choice) => Ok(Some(refined(choice, &layers.own, by_families()))),
            None => by_families(),
        },
        choice => Ok(choice),
    }
}

fn by_name(layer: &Values) -> Result<Option<Choice>> {
    let source = layer.text(Name::Source).map(str::parse).transpose()?;
    Ok(source.map(|source| Choice::named(source, &layer.spelling(Name::Source))))
}

/// A lower layer may name the source that `layer` implies, or pick another that fits it as well.
fn refined(choice: Choice, layer: &Values, lower: Result<Option<Choice>>) -> Choice {
    let fits = |source| {
        layer.iter().all(|(name, value, _)| !value.is_on() || name.setting().is_used_by(source))
    };
    let refines = |lower: &Choice| {
        if lower.source == choice.source { lower.named } else { fits(lower.source) }
    };
    lower.ok().flatten().filter(refines).unwrap_or(choice)
}

/// The source that one layer's settings belong to.
pub(super) fn by_settings(layer: &Values) -> Result<Option<Choice>> {
    // Every app can act on a user's behalf, so that says nothing of the source.
    let tells = |name: Name| {
        layer.has(name) && !name.setting().sources.is_empty() && name != Name::UserAssertion
    };
    let telling: Vec<_> =
        layer.iter().map(|(name, ..)| *name).filter(|&name| tells(name)).collect();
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

fn nothing_to_prove(layers: &Layers) -> Error {
    let (app, machine) = if layers.uses_environment() {
        let app = "set AZURE_TENANT_ID and AZURE_CLIENT_ID with AZURE_CLIENT_SECRET or \
                   AZURE_FEDERATED_TOKEN_FILE; a blank variable counts as unset";
        (app, "AZTOKEN_SOURCE=managed_identity")
    } else {
        let app = "set tenant_id and client_id with client_secret or federated_token_file";
        (app, "source to managed_identity")
    };
    let message = match layers.client_id_spelling() {
        Some(client_id) => {
            format!("{client_id} is set, but no secret, certificate or federated token proves it")
        }
        None => "no identity is configured".into(),
    };
    let hint = format!("for this machine's managed identity, set {machine}; for an app, {app}");
    Error::config(message, hint)
}
