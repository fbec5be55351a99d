//! What a credential is built from.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use aztoken_engine::{Callback, CallbackHandler, Link};
use aztoken_settings::{Name, Result, Source, Value};

/// Makes a callback for the client that a credential is built on.
pub(crate) type MakeCallback = Arc<dyn Fn(&Link) -> Callback + Send + Sync>;

/// Says who a [`Credential`](crate::Credential) is and how it proves that.
///
/// The builder's methods never fail: a mistake is reported when the credential is made.
#[derive(Clone, Default)]
#[must_use]
pub struct Settings {
    pub(crate) plain: aztoken_settings::Settings,
    pub(crate) assertion: Option<MakeCallback>,
    pub(crate) signer: Option<MakeCallback>,
    pub(crate) prompt: Option<MakeCallback>,
    pub(crate) callback_key: Option<String>,
}

impl Settings {
    /// No settings. No variable can change the identity.
    pub fn new() -> Self {
        Self::default()
    }

    /// Settings whose gaps the `AZTOKEN_*` and `AZURE_*` variables fill.
    pub fn from_env() -> Self {
        Self::new().use_environment(true)
    }

    /// Reads a JSON object whose keys are the settings' names. `null` leaves one unset.
    pub fn from_json(json: &str) -> Result<Self> {
        aztoken_settings::Settings::from_json(json).map(Self::of)
    }

    /// The way to prove the identity. Unless it is set, it follows from the other settings.
    pub fn source(self, source: Source) -> Self {
        self.with(Name::Source, Ok(Value::Text(source.name().into())))
    }

    aztoken_settings::setting_builders!();

    /// Sets one by name, from text as a flag or a variable spells it: lists with commas.
    pub fn set(mut self, name: &str, text: &str) -> Result<Self> {
        self.plain.set_text(name, text).map(|()| self)
    }

    /// Stands in for the process's variables. Its `AZTOKEN_ALLOWED_HOSTS` still applies.
    pub fn environment(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        let variables = variables.into_iter();
        self.plain.set_variables(variables.map(|(name, value)| (name.into(), value.into().into())));
        self
    }

    /// Stands in for the working directory, from which relative paths count.
    pub fn directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.plain.set_directory(directory.into());
        self
    }

    /// These settings under `other`'s, which also brings its variables, directory and callbacks.
    pub fn overridden_by(self, other: Self) -> Self {
        Self { plain: self.plain.overridden_by(other.plain), ..other }
    }

    pub(crate) fn of(plain: aztoken_settings::Settings) -> Self {
        Self { plain, ..Self::default() }
    }

    pub(crate) fn handler(&self, link: &Link) -> CallbackHandler {
        let [assertion, signer, prompt] = [&self.assertion, &self.signer, &self.prompt]
            .map(|make| make.as_ref().map(|make| make(link)));
        CallbackHandler { assertion, signer, prompt, key: self.callback_key.clone() }
    }

    fn with(mut self, name: Name, value: Result<Value>) -> Self {
        self.plain.put(name, value);
        self
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plain.fmt(f)
    }
}
