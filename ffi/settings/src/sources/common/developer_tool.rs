//! What `az` and `azd` have in common.

use super::resolver::Resolver;
use crate::catalog::Name;
use crate::error::{Error, Result};
use crate::launcher::Launcher;
use crate::values::Origin;

/// Velero's and `az`'s variable for the cloud.
pub(crate) const CLOUD_NAME: &str = "AZURE_CLOUD_NAME";

/// Refuses a client id that was given outright, drops one from a variable, and says how the tool runs.
pub(crate) fn tool_launcher(resolver: &mut Resolver<'_, '_>) -> Result<Launcher> {
    if matches!(resolver.values.origin(Name::ClientId), Some(Origin::Explicit | Origin::Document)) {
        let message = format!(
            "source {} does not use client_id: its identity is whoever is signed in",
            resolver.source
        );
        return Err(Error::config(message, "remove client_id, or choose a source that proves it"));
    }
    resolver.values.remove(Name::ClientId);
    // Away from the working directory, whose files could configure the tool or shadow its modules.
    Launcher::new(resolver.inputs, &resolver.environment.system_directory())
}
