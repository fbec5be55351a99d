//! An Azure Pipelines service connection's OIDC token.

use aztoken_core::source;

use super::common::{CoreSource, FetchInputs, JobIssuer, ResolvedSource, Resolver};
use crate::catalog::Name;
use crate::error::Result;

pub(crate) struct AzurePipelines {
    issuer: JobIssuer,
    service_connection_id: Box<str>,
}

impl ResolvedSource for AzurePipelines {
    fn resolve(resolver: &mut Resolver<'_, '_>) -> Result<Self> {
        resolver.require_app(&[Name::ServiceConnectionId])?;
        let variables = ["SYSTEM_OIDCREQUESTURI", "SYSTEM_ACCESSTOKEN"];
        let hint =
            "run it in Azure Pipelines, with SYSTEM_ACCESSTOKEN mapped to $(System.AccessToken)";
        Ok(Self {
            issuer: JobIssuer::read(resolver, variables, hint)?,
            service_connection_id: resolver.required(Name::ServiceConnectionId)?,
        })
    }

    fn with_core<T>(&self, fetch: FetchInputs<'_>, with: impl FnOnce(&dyn CoreSource) -> T) -> T {
        let JobIssuer { url, token } = &self.issuer;
        with(&source::azure_pipelines(fetch.app, url, token, &self.service_connection_id))
    }

    fn machine_secret(&self) -> Option<&str> {
        Some(&self.issuer.token)
    }

    fn issuer(&self) -> Option<&str> {
        Some(&self.issuer.url)
    }
}
