//! An app's secret.

use aztoken_core::source;

use super::common::{
    CoreSource, FetchInputs, ResolvedSource, Resolver, Rules, TenantUse, ValueOrFile,
};
use crate::catalog::Name;
use crate::error::Result;

pub(crate) struct ClientSecret {
    secret: ValueOrFile,
}

impl ResolvedSource for ClientSecret {
    fn rules() -> Rules {
        Rules { tenant_use: TenantUse::Allowed, ..Rules::default() }
    }

    fn resolve(resolver: &mut Resolver<'_, '_>) -> Result<Self> {
        resolver.require_app(&[Name::ClientSecret, Name::ClientSecretFile])?;
        let secret = ValueOrFile::take(resolver, Name::ClientSecret, Name::ClientSecretFile)?;
        Ok(Self { secret })
    }

    fn with_core<T>(&self, fetch: FetchInputs<'_>, with: impl FnOnce(&dyn CoreSource) -> T) -> T {
        with(&source::client_secret(fetch.app, self.secret.borrowed()))
    }

    fn secret_settings(&self) -> Vec<(Name, &str)> {
        self.secret.secret_setting(Name::ClientSecret)
    }
}
