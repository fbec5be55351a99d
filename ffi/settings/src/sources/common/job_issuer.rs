//! A CI job's way to ask for OIDC tokens.

use super::resolver::Resolver;
use crate::catalog::Name;
use crate::error::{Error, Result};
use crate::secret::Secret;

/// Where a CI job asks for an OIDC token, and the token that it asks with.
pub(crate) struct JobIssuer {
    pub(crate) url: Secret,
    pub(crate) token: Secret,
}

impl JobIssuer {
    /// Reads the variables `url` and `token`. Terraform's names for them come first, as they do there.
    pub(crate) fn read(
        resolver: &mut Resolver<'_, '_>,
        [url, token]: [&'static str; 2],
        hint: &str,
    ) -> Result<Self> {
        let Resolver { source, values, inputs, .. } = resolver;
        let mut read = |terraforms, own| {
            let value = values.has(Name::UseEnvironment).then(|| inputs.read(terraforms)).flatten();
            value.or_else(|| inputs.read(own)).ok_or_else(|| {
                Error::config(format!("{source} needs {own}, which is not set"), hint)
            })
        };
        Ok(Self {
            url: read("ARM_OIDC_REQUEST_URL", url)?,
            token: read("ARM_OIDC_REQUEST_TOKEN", token)?,
        })
    }
}
