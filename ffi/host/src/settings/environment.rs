//! The process's variables and directory, or what stands in for them.

use std::collections::HashMap;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use crate::secret::Secret;
use crate::{Error, Result};

#[derive(Clone, Default)]
pub(crate) struct Environment {
    pub(super) variables: Option<HashMap<String, Secret>>,
    pub(super) directory: Option<PathBuf>,
}

impl Environment {
    /// A blank variable is unset.
    pub(crate) fn get(&self, name: &str) -> Option<Secret> {
        let value = match &self.variables {
            Some(variables) => variables.get(name)?.clone(),
            None => env::var_os(name)?
                .into_string()
                .unwrap_or_else(|raw| raw.display().to_string())
                .into(),
        };
        Some(value).filter(|value| !value.trim().is_empty())
    }

    pub(crate) fn names(&self) -> Vec<String> {
        match &self.variables {
            Some(variables) => variables.keys().cloned().collect(),
            None => env::vars_os().filter_map(|(name, _)| name.into_string().ok()).collect(),
        }
    }

    /// Every variable as it is now, sorted by name. Blank ones and any bytes are kept, for a program.
    pub(crate) fn snapshot(&self) -> Vec<(OsString, OsString)> {
        let mut all: Vec<_> = match &self.variables {
            Some(variables) => {
                variables.iter().map(|(name, value)| (name.into(), (**value).into())).collect()
            }
            None => env::vars_os().collect(),
        };
        all.sort_unstable();
        all
    }

    /// `path` from the root. Links stay as they are, since Kubernetes rotates by swapping them.
    pub(crate) fn absolute(&self, path: &str) -> Result<String> {
        let joined = self.directory.clone().unwrap_or_default().join(path);
        let absolute = std::path::absolute(joined)
            .ok()
            .and_then(|path| path.into_os_string().into_string().ok());
        absolute.ok_or_else(|| {
            Error::config(format!("{path} cannot be made absolute"), "give an absolute path")
        })
    }
}
