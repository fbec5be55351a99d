//! A program that prints a federated assertion.

use aztoken_core::source;

use super::common::{CoreSource, FetchInputs, Persistence, ResolvedSource, Resolver, Rules};
use crate::catalog::Name;
use crate::error::{Error, Result};
use crate::launcher::Launcher;

pub(crate) struct AssertionCommand {
    launcher: Launcher,
    command: Box<[String]>,
}

impl ResolvedSource for AssertionCommand {
    fn rules() -> Rules {
        Rules { asks_for_audience: true, ..Rules::default() }
    }

    fn resolve(resolver: &mut Resolver<'_, '_>) -> Result<Self> {
        // `command` alone always means this source, whatever else is set or printed.
        resolver.require_app(&[Name::Command]).map_err(|error| {
            let other = "if it prints an access token, set source to token_command";
            Error::config(error.message(), format!("{}; {other}", error.hint()))
        })?;
        Ok(Self {
            launcher: Launcher::new(resolver.inputs, ".")?,
            command: resolver.final_values()?.list(Name::Command).into(),
        })
    }

    fn with_core<T>(&self, fetch: FetchInputs<'_>, with: impl FnOnce(&dyn CoreSource) -> T) -> T {
        let command: Vec<_> = self.command.iter().map(String::as_str).collect();
        with(&source::assertion_command(fetch.app, &command, fetch.audience))
    }

    fn launcher(&self) -> Option<&Launcher> {
        Some(&self.launcher)
    }

    fn persistence(&self) -> Persistence {
        Persistence::RenamedTokens
    }
}
