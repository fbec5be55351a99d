//! What each source needs from the settings and the machine, and the core's source that it makes.

use std::collections::BTreeMap;

use aztoken_core::http::Url;
use aztoken_core::source::{self, App, IdentityEndpoint, IdentityHost, Material, Selector};

use super::choice::Choice;
use super::facts::Facts;
use super::layers::SELECTORS;
use super::values::{Origin, Values};
use crate::secret::Secret;
use crate::settings::{Name, Value};
use crate::{Error, Result, Source, join};

pub(super) enum Proof {
    ClientSecret,
    WorkloadIdentity,
    ManagedIdentity(Endpoint),
}

impl Proof {
    pub(super) fn resolve(
        choice: &Choice,
        values: &mut Values,
        facts: &mut Facts<'_>,
    ) -> Result<Self> {
        let (proof, needs): (_, &[Name]) = match choice.source {
            Source::ClientSecret => {
                (Self::ClientSecret, &[Name::ClientSecret, Name::ClientSecretFile])
            }
            Source::WorkloadIdentity => {
                if !values.has(Name::FederatedToken) {
                    let variable = "AZURE_FEDERATED_TOKEN_FILE";
                    let path = facts.environment.get(variable);
                    values.fill(
                        Name::FederatedTokenFile,
                        path.as_deref(),
                        Origin::Variable(variable),
                    )?;
                }
                (Self::WorkloadIdentity, &[Name::FederatedTokenFile, Name::FederatedToken])
            }
            Source::ManagedIdentity => {
                let endpoint = Endpoint::resolve(choice, values, facts)?;
                select_identity(&endpoint, values, facts)?;
                return Ok(Self::ManagedIdentity(endpoint));
            }
        };
        require(choice, values, &[&[Name::TenantId], &[Name::ClientId], needs])?;
        Ok(proof)
    }

    pub(super) fn with_source<T>(
        &self,
        app: App<'_>,
        values: &Values,
        with: impl FnOnce(&dyn source::Source) -> T,
    ) -> T {
        let material = |value, file| match values.text(value) {
            Some(value) => Material::Value(value),
            None => Material::File(values.text(file).unwrap_or_default()),
        };
        match self {
            Self::ClientSecret => with(&source::client_secret(
                app,
                material(Name::ClientSecret, Name::ClientSecretFile),
            )),
            Self::WorkloadIdentity => with(&source::workload_identity(
                app,
                material(Name::FederatedToken, Name::FederatedTokenFile),
            )),
            Self::ManagedIdentity(endpoint) => {
                with(&source::managed_identity(endpoint.borrowed(), selector(values)))
            }
        }
    }

    /// IMDS can be away for 70 seconds while it is updated.
    pub(super) fn default_timeout_seconds(&self) -> f64 {
        if matches!(self, Self::ManagedIdentity(endpoint) if endpoint.host.is_imds()) {
            90.0
        } else {
            30.0
        }
    }

    pub(super) fn secrets(&self) -> impl Iterator<Item = &str> {
        let endpoint =
            if let Self::ManagedIdentity(endpoint) = self { Some(endpoint) } else { None };
        endpoint.and_then(|endpoint| endpoint.secret.as_deref()).into_iter()
    }
}

/// Each of `needs` lists settings of which one must be there.
fn require(choice: &Choice, values: &Values, needs: &[&[Name]]) -> Result<()> {
    let missing = needs.iter().filter(|any_of| !any_of.iter().any(|&name| values.has(name)));
    let missing: Vec<_> = missing.collect();
    if missing.is_empty() {
        return Ok(());
    }
    let names = join(missing.iter().map(|any_of| join(**any_of, " or ")), ", and ");
    let mut hint = format!("set {names}");
    if values.has(Name::UseEnvironment) {
        let variable = |name: Name| name.variable().replace("AZTOKEN", "AZURE");
        hint += &format!(
            " (in the environment: {})",
            join(missing.iter().map(|any_of| variable(any_of[0])), ", ")
        );
    }
    Err(Error::config(
        format!("{} needs {names} (it is used because {})", choice.source, choice.reason),
        hint,
    ))
}

pub(super) struct Endpoint {
    host: &'static IdentityHost,
    url: Secret,
    secret: Option<Secret>,
}

impl Endpoint {
    /// Leaves the result in `msi_endpoint` and `msi_host`.
    fn resolve(choice: &Choice, values: &mut Values, facts: &mut Facts<'_>) -> Result<Self> {
        let variables: BTreeMap<_, _> = IdentityEndpoint::VARIABLES
            .iter()
            .filter_map(|&name| Some((name, facts.read(name)?)))
            .collect();
        let detected = IdentityEndpoint::detect(|name| variables.get(name).map(|value| &**value));
        let given = values.text(Name::MsiEndpoint);
        let host = match values.text(Name::MsiHost) {
            Some(name) => host_by_name(name)?,
            None if given.is_some() => IdentityHost::IMDS,
            None => detected.host,
        };
        let url = match given {
            Some(url) => url,
            None if host.name() == detected.host.name() => detected.url,
            None if host.is_imds() => IdentityEndpoint::IMDS.url,
            None => {
                return Err(Error::config(
                    format!("no {} endpoint is announced here", host.name()),
                    "set msi_endpoint",
                ));
            }
        };
        let Some(parsed) = Url::parse(url) else {
            let hint = "msi_endpoint or IDENTITY_ENDPOINT must be a full http or https URL";
            return Err(Error::config("the managed-identity endpoint is not a URL", hint));
        };
        if !choice.named
            && Url::parse(IdentityEndpoint::IMDS.url)
                .is_some_and(|imds| imds.host() == parsed.host())
        {
            let message =
                "the instance metadata service is contacted only when it is asked for by name";
            return Err(Error::config(message, "set source to managed_identity"));
        }
        let secret = variables.get("IDENTITY_HEADER").filter(|_| !host.is_imds()).cloned();
        let endpoint = Self { host, url: url.into(), secret };
        for (name, text) in [(Name::MsiEndpoint, &*endpoint.url), (Name::MsiHost, host.name())] {
            values.set(
                name,
                Value::Text(text.into()),
                values.origin(name).unwrap_or(Origin::Implied),
            );
        }
        Ok(endpoint)
    }

    fn borrowed(&self) -> IdentityEndpoint<'_> {
        IdentityEndpoint::new(self.host, &self.url, self.secret.as_deref())
    }
}

fn host_by_name(name: &str) -> Result<&'static IdentityHost> {
    let wanted = name.replace('-', "_");
    IdentityHost::ALL
        .iter()
        .copied()
        .find(|host| host.name().eq_ignore_ascii_case(&wanted))
        .ok_or_else(|| {
            let known = join(IdentityHost::ALL.iter().map(|host| host.name()), ", ");
            Error::config(
                format!("there is no managed-identity host {name:.64}"),
                format!("set msi_host to one of {known}"),
            )
        })
}

/// A lost client id must not become the machine's identity, least of all a node's.
fn select_identity(endpoint: &Endpoint, values: &mut Values, facts: &Facts<'_>) -> Result<()> {
    if SELECTORS.iter().any(|&name| values.has(name)) {
        return Ok(());
    }
    let on_node =
        endpoint.host.is_imds() && facts.environment.get("KUBERNETES_SERVICE_HOST").is_some();
    if values.has(Name::UseEnvironment) && !on_node && values.get(Name::SystemAssigned).is_none() {
        values.set(Name::SystemAssigned, Value::Flag(true), Origin::Implied);
        return Ok(());
    }
    let message = if on_node {
        "no managed identity is named, and in a Kubernetes pod the default would be the node's"
    } else {
        "no managed identity is named"
    };
    Err(Error::config(message, format!("set one of {}", join(SELECTORS, ", "))))
}

fn selector(values: &Values) -> Selector<'_> {
    None.or(values.text(Name::ClientId).map(Selector::ClientId))
        .or(values.text(Name::ManagedIdentityObjectId).map(Selector::ObjectId))
        .or(values.text(Name::ManagedIdentityResourceId).map(Selector::ResourceId))
        .unwrap_or(Selector::SystemAssigned)
}
