//! The process's variables and directory, or what stands in for them.

use std::collections::HashMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::secrets;
use crate::secret::Secret;
use crate::{Error, Result, sys};

#[derive(Clone, Default)]
pub(crate) struct Environment {
    pub(super) variables: Option<Arc<HashMap<String, Secret>>>,
    /// The variables are a copy of the process's own, which are then never read: Python may change
    /// them on another thread, and to read them at that moment can crash.
    pub(crate) is_copy_of_process: bool,
    pub(crate) directory: Option<PathBuf>,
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

    /// The process's own variable, whatever stands in for the others.
    pub(crate) fn of_process(&self, name: &str) -> Option<Secret> {
        if self.is_copy_of_process { self.get(name) } else { Self::default().get(name) }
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

    /// The secrets among the process's variables, as they are now.
    pub(crate) fn process_secrets() -> Vec<Secret> {
        secrets_among(&Self::default().snapshot())
    }

    /// The secrets among the variables that stand in for the process's.
    pub(crate) fn given_secrets(&self) -> Vec<Secret> {
        let variables = self.variables.iter().flat_map(|it| it.iter());
        variables.flat_map(|(name, value)| secrets::in_variable(name, value)).collect()
    }

    /// The same variables, with relative paths counting from `directory`.
    pub(crate) fn in_directory(&self, directory: PathBuf) -> Self {
        Self { directory: Some(directory), ..self.clone() }
    }

    /// [`locate`](Self::locate) for a path that is kept as text.
    pub(crate) fn absolute(&self, path: &str) -> Result<String> {
        let located = self.locate(path.as_ref())?;
        located.into_os_string().into_string().map_err(|_| not_absolute(path.as_ref()))
    }

    /// `path` from the root. Links stay as they are, since Kubernetes rotates by swapping them.
    pub(crate) fn locate(&self, path: &Path) -> Result<PathBuf> {
        let joined = self.directory.clone().unwrap_or_default().join(self.expand_home(path)?);
        std::path::absolute(joined).map_err(|_| not_absolute(path))
    }

    /// Puts the home directory in place of a leading `~`. No shell does that for a path in a
    /// kubeconfig, a unit file or a program, and a folder called `~` is never what was meant.
    pub(crate) fn expand_home(&self, path: &Path) -> Result<PathBuf> {
        if !needs_expansion(path) {
            return Ok(path.into());
        }
        let shown = path.display();
        let rest = path.strip_prefix("~").map_err(|_| {
            Error::config(
                format!("{shown} starts with a name that only a shell expands"),
                "start it with ~/ or /, or with ./ if a folder really has that name",
            )
        })?;
        let home = self.get(sys::HOME_VARIABLE).map(|home| PathBuf::from(&*home));
        let mut expanded = home.filter(|home| home.is_absolute()).ok_or_else(|| {
            Error::config(
                format!("{shown} starts with ~, but there is no home directory"),
                format!("set {} to an absolute path, or give the whole path", sys::HOME_VARIABLE),
            )
        })?;
        expanded.extend(rest);
        Ok(expanded)
    }
}

/// The secrets in a [snapshot](Environment::snapshot).
pub(crate) fn secrets_among(variables: &[(OsString, OsString)]) -> Vec<Secret> {
    let in_one = |(name, value): &(OsString, OsString)| {
        secrets::in_variable(&name.to_string_lossy(), &value.to_string_lossy())
    };
    variables.iter().flat_map(in_one).collect()
}

/// Whether `path` starts with a name such as `~`, `~alice` or `$HOME`.
pub(crate) fn needs_expansion(path: &Path) -> bool {
    matches!(path.as_os_str().as_encoded_bytes(), [b'~' | b'$', ..])
}

fn not_absolute(path: &Path) -> Error {
    Error::config(format!("{} cannot be made absolute", path.display()), "give an absolute path")
}
