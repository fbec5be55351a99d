//! Builds a credential for a binding that holds it, without blocking the caller on the network.

use super::json::Object;
use super::{blocking, documents};
use crate::settings::{Name, secrets};
use crate::{Client, Config, Credential, Error, Result, SettingKind, Settings, plan};

/// A credential, and what it was built from.
pub struct Opened {
    /// No call on it waits for `az` to tell its subscription.
    pub credential: Credential,
    settings: Settings,
}

/// No settings yet, and a copy of the process's variables in place of the process's own.
pub fn settings_in_process(variables: impl Iterator<Item = (String, String)>) -> Settings {
    let mut settings = Settings::new().environment(variables);
    settings.environment.is_copy_of_process = true;
    settings
}

/// `overrides` win over `config`. What may take long happens on a thread of its own: reading the
/// document, and asking `metadata_host` or `az`.
pub async fn open(client: Client, config: Option<Config>, overrides: Settings) -> Result<Opened> {
    let mut settings = overrides;
    if let (None, Ok(directory)) = (&settings.environment.directory, std::env::current_dir()) {
        settings = settings.directory(directory);
    }
    if let Some(config) = config {
        let config = config.environment(settings.environment.clone());
        settings = blocking::run(move || config.read())?.await?.overridden_by(settings);
    }
    settings.must_not_wait = true;
    let credential = match Credential::on(client.clone(), &settings) {
        Err(error) if error.is_would_wait() => {
            let patient = Settings { must_not_wait: false, ..settings.clone() };
            blocking::run(move || Credential::on(client, &patient))?.await
        }
        built => built,
    }?;
    if credential.plan().azure_cli().is_some_and(|az| az.known_subscription().is_none()) {
        let plan = credential.plan().clone();
        blocking::run(move || _ = plan.az_subscription())?.await;
    }
    Ok(Opened { credential, settings })
}

impl Opened {
    /// The `settings` and the `directory` with which another process builds it again, from its own
    /// variables. Settings that hold a secret are refused.
    pub fn export(&self) -> Result<Object> {
        let values = plan::without_document(&self.settings, self.credential.plan())?;
        if let Some((name, ..)) =
            values.iter().find(|(name, value, _)| !secrets::in_setting(*name, value).is_empty())
        {
            return Err(inline_secret(*name));
        }
        let directory = self.settings.environment.directory.as_ref().and_then(|it| it.to_str());
        Ok(Object::new().with("settings", documents::encode(&values)).with("directory", directory))
    }
}

fn inline_secret(name: Name) -> Error {
    let place = if name.setting().kind() == SettingKind::Secret { "" } else { "secret in " };
    Error::config(
        format!("a credential with an inline {place}{name} cannot be pickled"),
        "keep the secret in a file of its own, or in the environment with from_env",
    )
}
