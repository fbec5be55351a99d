//! Builds a credential for a binding that holds it, without blocking the caller.

use std::path::Path;
use std::sync::Arc;

use aztoken_engine::answer_questions;
use aztoken_session::remote::{self, CallbackQuestion, Reply};
use aztoken_settings::secret::Secret;
use aztoken_settings::{Result, json};
use serde::Serialize;

use crate::client::Client;
use crate::config::Config;
use crate::credential::Credential;
use crate::driver::ThisProcess;
use crate::settings::{MakeCallback, Settings};

/// A credential, and what it was built from.
pub struct Opened {
    /// No call on it waits for `az` to tell its subscription.
    pub credential: Credential,
    /// The `settings` and the `directory` with which another process builds it again from its own
    /// variables, as a JSON object. It is an error if the settings hold a secret.
    pub export: Result<Secret>,
}

/// `overrides` win over `config`.
pub async fn open(client: Client, config: Option<Config>, overrides: Settings) -> Result<Opened> {
    #[derive(Serialize)]
    struct Export<'a, S> {
        settings: S,
        directory: Option<&'a str>,
    }
    let mut settings = overrides;
    if let (None, Ok(directory)) = (settings.plain.directory(), std::env::current_dir()) {
        settings = settings.directory(directory);
    }
    if let Some(config) = config {
        let config = config.0.in_environment_of(&settings.plain);
        let read = answer_questions(&client.0.link(), |it| config.read(&ThisProcess, it)).await?;
        settings = Settings::of(read).overridden_by(settings);
    }
    let resolved = client.resolve(&settings).await?;
    resolved.log();
    let export = resolved.check_exportable().map(|()| {
        let directory = settings.plain.directory().and_then(Path::to_str);
        json::write(&Export { settings: resolved.without_document(), directory })
    });
    let credential = client.credential_of(resolved.identity, &settings)?;
    credential.0.in_engine.learn_account().await;
    Ok(Opened { credential, export })
}

/// Which of the caller's functions is meant.
#[derive(Clone, Copy)]
pub enum Role {
    /// It gives a federated assertion.
    Assertion,
    /// It shows a person where to sign in.
    Prompt,
}

/// Gives `settings` a callback that another language answers in its own time. `ask` must return at once.
pub fn answered_by(
    mut settings: Settings,
    role: Role,
    ask: impl Fn(CallbackQuestion, Reply) + Clone + Send + Sync + 'static,
) -> Settings {
    let callback: MakeCallback = Arc::new(move |link| remote::callback(link, ask.clone()));
    let callbacks = &mut settings.plain.callbacks;
    match role {
        Role::Assertion => (callbacks.assertion, settings.assertion) = (true, Some(callback)),
        Role::Prompt => (callbacks.prompt, settings.prompt) = (true, Some(callback)),
    }
    settings
}
