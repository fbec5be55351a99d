//! One flat document of settings, as the caller gave it.

mod catalog;
mod environment;
mod given;
mod json;
mod seconds;
pub(crate) mod secrets;
mod source;
mod value;

pub(crate) use catalog::Name;
pub use catalog::{Setting, SettingKind};
pub(crate) use environment::{Environment, needs_expansion, secrets_among};
pub use given::{Given, set};
pub(crate) use seconds::Seconds;
pub use source::Source;
pub(crate) use value::Value;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::callback::Callbacks;
use crate::config::Document;
use crate::{Error, Result};

/// Says who a [`Credential`](crate::Credential) is and how it proves that.
///
/// The builder's methods never fail: a mistake is reported when the credential is made.
#[derive(Clone, Default)]
#[must_use]
pub struct Settings {
    pub(crate) values: BTreeMap<Name, Value>,
    pub(crate) environment: Environment,
    pub(crate) callbacks: Callbacks,
    /// Fills the gaps in `values`.
    pub(crate) document: Option<Arc<Document>>,
    pub(crate) mistake: Option<Error>,
    /// Makes it an error to ask `metadata_host`, rather than block.
    pub(crate) must_not_wait: bool,
    pub(crate) purpose: Purpose,
}

/// What settings are resolved for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A new credential, which is to get the account that is signed in now.
    #[default]
    Credential,
    /// The first operation of a binding's new credential.
    FirstCall,
    /// A later operation, which sends the settings again and must stay the same identity.
    Call,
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
        json::read(json)
    }

    /// Every setting.
    #[doc(hidden)]
    pub fn catalog() -> &'static [Setting] {
        catalog::CATALOG
    }

    /// The way to prove the identity. Unless it is set, it follows from the other settings.
    pub fn source(self, source: Source) -> Self {
        self.with(Name::Source, Ok(Value::Text(source.name().into())))
    }

    /// Sets one by name, from text as a flag or a variable spells it: lists with commas.
    pub fn set(mut self, name: &str, text: &str) -> Result<Self> {
        let name = Name::find(name)?;
        self.values.insert(name, Value::parse(name, text)?);
        Ok(self)
    }

    /// Stands in for the process's variables. Its `AZTOKEN_ALLOWED_HOSTS` still applies.
    pub fn environment(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        let variables =
            variables.into_iter().map(|(name, value)| (name.into(), value.into().into()));
        self.environment.variables = Some(Arc::new(variables.collect()));
        self
    }

    /// Stands in for the working directory, from which relative paths count.
    pub fn directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.environment.directory = Some(directory.into());
        self
    }

    /// Where `path` leads, by the rules for a path setting.
    #[doc(hidden)]
    pub fn locate(&self, path: &Path) -> Result<PathBuf> {
        self.environment.locate(path)
    }

    /// These settings under `other`'s, which also brings its variables, directory and callbacks.
    pub fn overridden_by(mut self, other: Self) -> Self {
        self.values.extend(other.values);
        Self {
            values: self.values,
            document: other.document.or(self.document),
            mistake: self.mistake.or(other.mistake),
            ..other
        }
    }

    fn with(mut self, name: Name, value: Result<Value>) -> Self {
        match value.and_then(|value| value.checked(name)) {
            Ok(value) => drop(self.values.insert(name, value)),
            Err(error) => drop(self.mistake.get_or_insert(error)),
        }
        self
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut settings = f.debug_struct("Settings");
        let from_document = self.document.iter().flat_map(|document| &document.values);
        for (name, value) in
            from_document.filter(|(name, _)| !self.values.contains_key(name)).chain(&self.values)
        {
            settings.field(name.setting().name(), &value.shown(*name));
        }
        settings.finish()
    }
}

/// Whether a variable is aztoken's own, the Azure SDKs' or Terraform's for Azure.
pub(crate) fn is_azure_variable(name: &str) -> bool {
    let name = name.trim().to_ascii_uppercase();
    ["AZTOKEN_", "AZURE_", "ARM_"].iter().any(|prefix| name.starts_with(prefix))
}
