//! Reads the credential files that other tools already have.

use std::fmt;
use std::path::{Path, PathBuf};

use aztoken_engine::answer_questions;
use aztoken_settings::{Answers, Result};

use crate::blocking::block_on;
use crate::client::Client;
use crate::driver::ThisProcess;
use crate::settings::Settings;

/// A document that holds one identity or several, in any format that aztoken knows.
///
/// [`Settings::from_file`] and [`Settings::from_data`] are short for the common cases.
#[derive(Clone)]
#[must_use]
pub struct Config(pub(crate) aztoken_settings::Config);

impl Config {
    /// The operator's own file, or a mounted Secret's directory. It is trusted.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self(aztoken_settings::Config::file(path))
    }

    /// A tenant's document. It may give only ids, inline secrets and a built-in cloud.
    pub fn data(bytes: impl AsRef<[u8]>) -> Self {
        Self(aztoken_settings::Config::data(bytes))
    }

    /// The decoded keys of a tenant's Secret, trusted as little as [`data`](Self::data).
    pub fn keys(keys: impl IntoIterator<Item = (impl Into<String>, impl AsRef<[u8]>)>) -> Self {
        Self(aztoken_settings::Config::keys(keys))
    }

    /// Picks one of several identities, by `name` or `namespace/name`.
    pub fn identity(self, name: impl Into<String>) -> Self {
        Self(self.0.identity(name))
    }

    /// Lets a tenant's document use these sources and settings too, by their names.
    pub fn allow(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(self.0.allow(names))
    }

    /// The names of its identities.
    pub fn identities(&self) -> Result<Vec<String>> {
        with_files(|answers| self.0.identities(&ThisProcess, answers))
    }

    /// Its settings. Any that are set on the result override them.
    pub fn read(&self) -> Result<Settings> {
        with_files(|answers| self.0.read(&ThisProcess, answers)).map(Settings::of)
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Settings {
    /// Reads the operator's own file or mounted Secret, in any [known format](Config). Settings
    /// that are set afterwards override it.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Config::file(path.as_ref()).read()
    }

    /// Reads a tenant's document, which cannot run a command, read a file, redirect a request or
    /// use this process's own identity. [`Config`] takes a Secret's keys, and can allow more.
    pub fn from_data(bytes: impl AsRef<[u8]>) -> Result<Self> {
        Config::data(bytes).read()
    }
}

/// Blocks until `attempt` has the files that it asks for.
pub(crate) fn with_files<T>(attempt: impl Fn(&Answers) -> Result<T>) -> Result<T> {
    block_on(answer_questions(&Client::shared().0.link(), attempt))
}
