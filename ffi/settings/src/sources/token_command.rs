//! A program that prints an access token.

use aztoken_core::source;

use super::common::{
    CoreSource, Evidence, FetchInputs, Persistence, ResolvedSource, Resolver, Rules,
};
use crate::catalog::Name;
use crate::error::Result;
use crate::launcher::Launcher;

pub(crate) struct TokenCommand {
    launcher: Launcher,
    command: Box<[String]>,
}

impl ResolvedSource for TokenCommand {
    fn rules() -> Rules {
        Rules { takes_supplied_tokens: true, ..Rules::default() }
    }

    fn resolve(resolver: &mut Resolver<'_, '_>) -> Result<Self> {
        resolver.require(&[&[Name::Command]])?;
        Ok(Self {
            launcher: Launcher::new(resolver.inputs, ".")?,
            command: resolver.final_values()?.list(Name::Command).into(),
        })
    }

    fn with_core<T>(&self, fetch: FetchInputs<'_>, with: impl FnOnce(&dyn CoreSource) -> T) -> T {
        let command: Vec<_> = self.command.iter().map(String::as_str).collect();
        with(&source::token_command(&command, fetch.holder(), &fetch.cloud))
    }

    fn launcher(&self) -> Option<&Launcher> {
        Some(&self.launcher)
    }

    fn evidence(&self) -> Evidence {
        Evidence::None
    }

    fn persistence(&self) -> Persistence {
        Persistence::Nothing
    }
}
