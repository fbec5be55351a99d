//! Whoever is signed in to `azd`.

use aztoken_core::source;

use super::common::{
    CoreSource, Evidence, FetchInputs, Persistence, ResolvedSource, Resolver, Rules, tool_launcher,
};
use crate::error::Result;
use crate::launcher::Launcher;

pub(crate) struct AzureDeveloperCli {
    launcher: Launcher,
}

impl ResolvedSource for AzureDeveloperCli {
    fn rules() -> Rules {
        Rules { tool_knows_cloud: true, can_sign_out: true, ..Rules::default() }
    }

    fn resolve(resolver: &mut Resolver<'_, '_>) -> Result<Self> {
        Ok(Self { launcher: tool_launcher(resolver)? })
    }

    fn with_core<T>(&self, fetch: FetchInputs<'_>, with: impl FnOnce(&dyn CoreSource) -> T) -> T {
        with(&source::azure_developer_cli(fetch.tenant_id))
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
