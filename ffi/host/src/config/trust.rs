//! What a document may do. A tenant's may not use anything that belongs to this process.

use aztoken_core::cloud::{Cloud, LookupError};

use super::node::Field;
use crate::settings::{Environment, Name, Value};
use crate::{Error, Result, Settings, Source, join};

/// Ids and inline secrets. A setting that is not listed here is refused, also a future one.
const A_TENANTS_OWN: &[Name] = &[
    Name::TenantId,
    Name::ClientId,
    Name::SubscriptionId,
    Name::AdditionalTenants,
    Name::ClientSecret,
    Name::Certificate,
    Name::CertificatePassword,
    Name::SendCertificateChain,
    Name::FederatedToken,
    Name::UserAssertion,
    Name::AccessToken,
    Name::ExpiresOn,
];

pub(super) enum Trust {
    /// With the caller's variables, and the directory that its relative paths count from.
    Operator(Environment),
    /// With the names of the sources and settings that the caller allows.
    Tenant(Vec<String>),
}

impl Trust {
    pub(super) fn tenant(allowed: &[String]) -> Result<Self> {
        let is_known = |name: &&String| {
            Source::ALL.iter().any(|it| it.name() == *name)
                || Settings::catalog().iter().any(|it| it.name() == *name)
        };
        match allowed.iter().find(|name| !is_known(name)) {
            Some(name) => Err(Error::config(
                format!("{name:.64} cannot be allowed"),
                "list the names of sources and settings",
            )),
            None => Ok(Self::Tenant(allowed.to_vec())),
        }
    }

    pub(super) fn permit_value(&self, field: &Field, name: Name, value: &Value) -> Result<()> {
        let harmless = match (name, value) {
            (Name::Cloud, Value::Text(cloud))
                if self.refuses("cloud") && Cloud::by_name(cloud) == Err(LookupError::Unknown) =>
            {
                let known = join(Cloud::built_in().map(Cloud::name), ", ");
                let problem = "is no built-in cloud, which a tenant's document must name";
                return Err(field.error(problem, format!("set it to one of {known}")));
            }
            (Name::Cloud, _) => true,
            (Name::AuthorityHost, Value::Text(host)) => {
                Cloud::by_authority(host) != Err(LookupError::Unknown)
            }
            _ => A_TENANTS_OWN.contains(&name) || !value.is_on(),
        };
        self.permit(harmless, field, &format!("sets {name}"), name.setting().name())
    }

    /// `holds` says whether the document has a setting of its own.
    pub(super) fn permit_source(
        &self,
        field: &Field,
        source: Source,
        holds: impl Fn(Name) -> bool,
    ) -> Result<()> {
        let harmless = match source {
            Source::ClientSecret | Source::ClientCertificate => true,
            Source::WorkloadIdentity => holds(Name::FederatedToken),
            Source::AccessToken => holds(Name::AccessToken),
            _ => false,
        };
        self.permit(harmless, field, &format!("leads to source {source}"), source.name())
    }

    /// Where to look for the file or the variable that a field points to.
    pub(super) fn permit_reference(&self, field: &Field) -> Result<&Environment> {
        match self {
            Self::Operator(environment) => Ok(environment),
            Self::Tenant(_) => Err(field.error(
                "points outside the document, which a tenant's may not",
                "put the credential into it",
            )),
        }
    }

    /// Whether this is a tenant, to whom the caller has not allowed `name`.
    pub(super) fn refuses(&self, name: &str) -> bool {
        matches!(self, Self::Tenant(allowed) if !allowed.iter().any(|it| it == name))
    }

    fn permit(&self, harmless: bool, field: &Field, deed: &str, name: &str) -> Result<()> {
        if harmless || !self.refuses(name) {
            return Ok(());
        }
        let hint = "give only ids, inline secrets and a built-in cloud";
        Err(field.error(
            &format!("{deed}, which a tenant's document may not"),
            format!("{hint}; the caller can allow {name}"),
        ))
    }
}
