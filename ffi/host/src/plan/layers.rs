//! Explicit settings, then `AZTOKEN_*`, then `AZURE_*`: each fills only the gaps of those before.

use super::values::{Origin, Values};
use crate::settings::{Environment, Name, Value, nearest};
use crate::{Error, Result, Settings, Source, join};

/// The Azure SDKs' and go-autorest's variables. The first that is set wins.
const AZURE_VARIABLES: &[(&str, Name)] = &[
    ("AZURE_TENANT_ID", Name::TenantId),
    ("AZURE_CLIENT_ID", Name::ClientId),
    ("AZURE_SUBSCRIPTION_ID", Name::SubscriptionId),
    ("AZURE_ENVIRONMENT", Name::Cloud),
    ("AZURE_CLOUD", Name::Cloud),
    ("AZURE_ADDITIONALLY_ALLOWED_TENANTS", Name::AdditionalTenants),
    ("AZURE_CLIENT_SECRET", Name::ClientSecret),
    ("AZURE_FEDERATED_TOKEN_FILE", Name::FederatedTokenFile),
];

/// The ways to name a managed identity.
pub(super) const SELECTORS: &[Name] = &[
    Name::ClientId,
    Name::ManagedIdentityObjectId,
    Name::ManagedIdentityResourceId,
    Name::SystemAssigned,
];

/// Settings that answer one question. A layer that has any of a group has no gap in it.
const ALTERNATIVES: &[&[Name]] = &[
    &[Name::ClientSecret, Name::ClientSecretFile],
    &[Name::FederatedToken, Name::FederatedTokenFile],
    SELECTORS,
];

pub(super) struct Layers {
    pub(super) explicit: Values,
    pub(super) own: Values,
    pub(super) azure: Values,
}

impl Layers {
    pub(super) fn read(settings: &Settings) -> Result<Self> {
        if let Some(mistake) = &settings.mistake {
            return Err(mistake.clone());
        }
        let mut layers =
            Self { explicit: Values::default(), own: Values::default(), azure: Values::default() };
        for (name, value) in &settings.values {
            layers.explicit.set(*name, value.clone(), Origin::Explicit);
        }
        if layers.uses_environment() {
            let environment = &settings.environment;
            refuse_misspelt_variables(environment)?;
            // A variable that is overruled is not read, so a stale one does no harm.
            let is_gap = |name: Name| layers.explicit.get(name).is_none();
            for name in own_variables().filter(|&name| is_gap(name)) {
                layers.own.fill(
                    name,
                    environment.get(&name.variable()).as_deref(),
                    Origin::OwnVariable(name),
                )?;
            }
            for &(variable, name) in AZURE_VARIABLES.iter().filter(|(_, name)| is_gap(*name)) {
                layers.azure.fill(
                    name,
                    environment.get(variable).as_deref(),
                    Origin::Variable(variable),
                )?;
            }
        }
        Ok(layers)
    }

    pub(super) fn uses_environment(&self) -> bool {
        self.explicit.has(Name::UseEnvironment)
    }

    /// One value for each setting that `source` uses.
    pub(super) fn merge(&self, source: Source) -> Result<Values> {
        refuse_unused(&self.explicit, source)?;
        if self.own.has(Name::Source) && !self.explicit.has(Name::Source) {
            refuse_unused(&self.own, source)?;
        }
        let mut merged = Values::default();
        for layer in [&self.explicit, &self.own, &self.azure] {
            let is_gap = |name: Name| {
                merged.get(name).is_none()
                    && !alternatives(name).iter().any(|&other| merged.has(other))
            };
            let (used, ignored): (Vec<&(Name, Value, Origin)>, Vec<_>) = layer
                .iter()
                .partition(|(name, ..)| name.setting().is_used_by(source) && is_gap(*name));
            for (name, value, origin) in used {
                merged.set(*name, value.clone(), *origin);
            }
            for (name, ..) in ignored {
                log::debug!("ignoring {}", layer.spelling(*name));
            }
        }
        for group in ALTERNATIVES {
            let given: Vec<_> = group
                .iter()
                .filter(|&&name| merged.has(name))
                .map(|&name| merged.spelling(name))
                .collect();
            if given.len() > 1 {
                return Err(Error::config(
                    format!("{} exclude each other", join(given, " and ")),
                    "keep one",
                ));
            }
        }
        Ok(merged)
    }
}

fn alternatives(name: Name) -> &'static [Name] {
    ALTERNATIVES.iter().copied().find(|group| group.contains(&name)).unwrap_or_default()
}

/// `AZTOKEN_ALLOWED_HOSTS` is no gap-filler: it always applies, beside the setting.
fn own_variables() -> impl Iterator<Item = Name> {
    let names = Settings::catalog().iter().map(|setting| setting.id);
    names.filter(|name| !matches!(name, Name::UseEnvironment | Name::AllowedHosts))
}

fn refuse_unused(layer: &Values, source: Source) -> Result<()> {
    match layer.iter().find(|(name, value, _)| value.is_on() && !name.setting().is_used_by(source))
    {
        Some((name, ..)) => Err(Error::config(
            format!("source {source} does not use {}", layer.spelling(*name)),
            format!("remove it, or set source to {}", join(name.setting().sources, " or ")),
        )),
        None => Ok(()),
    }
}

/// A lost variable could mean another identity. Only near misses count, since others share the
/// prefix: Kubernetes sets `AZTOKEN_PORT` beside a service called aztoken.
fn refuse_misspelt_variables(environment: &Environment) -> Result<()> {
    let names = || Settings::catalog().iter().map(|setting| setting.name());
    for variable in environment.names() {
        let Some(typed) = variable.strip_prefix("AZTOKEN_") else { continue };
        let is_fine = typed == "RESOURCE" || names().any(|name| name.to_ascii_uppercase() == typed);
        if let Some(meant) =
            nearest(typed, names()).filter(|_| !is_fine && environment.get(&variable).is_some())
        {
            let hint = format!("did you mean AZTOKEN_{}?", meant.to_ascii_uppercase());
            return Err(Error::config(format!("{variable} is not a setting"), hint));
        }
    }
    Ok(())
}
