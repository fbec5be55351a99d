//! A CI job's way to ask for OIDC tokens.

use super::Draft;
use crate::secret::Secret;
use crate::settings::Name;
use crate::{Error, Result};

pub(in crate::plan) struct Job {
    pub(in crate::plan) url: Secret,
    pub(in crate::plan) token: Secret,
}

impl Job {
    pub(super) fn github_actions(draft: &mut Draft<'_, '_>) -> Result<Self> {
        draft.require_app(&[])?;
        let hint = "run it in a GitHub Actions job that has the permission id-token: write";
        Self::read(draft, ["ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"], hint)
    }

    pub(super) fn azure_pipelines(draft: &mut Draft<'_, '_>) -> Result<Self> {
        draft.require_app(&[Name::ServiceConnectionId])?;
        let hint =
            "run it in Azure Pipelines, with SYSTEM_ACCESSTOKEN mapped to $(System.AccessToken)";
        Self::read(draft, ["SYSTEM_OIDCREQUESTURI", "SYSTEM_ACCESSTOKEN"], hint)
    }

    /// Terraform's names for the two come first, as they do there.
    fn read(
        draft: &mut Draft<'_, '_>,
        [url, token]: [&'static str; 2],
        hint: &str,
    ) -> Result<Self> {
        let mut read = |terraforms, own| {
            let value = draft
                .values
                .has(Name::UseEnvironment)
                .then(|| draft.facts.read(terraforms))
                .flatten();
            let missing = || {
                Error::config(
                    format!("{} needs {own}, which is not set", draft.choice.source),
                    hint,
                )
            };
            value.or_else(|| draft.facts.read(own)).ok_or_else(missing)
        };
        Ok(Self {
            url: read("ARM_OIDC_REQUEST_URL", url)?,
            token: read("ARM_OIDC_REQUEST_TOKEN", token)?,
        })
    }
}
