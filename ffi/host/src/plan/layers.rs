//! Explicit settings, then `AZTOKEN_*`, then `AZURE_*` and `ARM_*`: each fills only the gaps of
//! those before.

use aztoken_core::cloud::Cloud;

use super::choice::Choice;
use super::families::{self, ARM, AZURE};
use super::values::{Origin, Values};
use crate::secret::Secret;
use crate::settings::{Environment, Name, Value};
use crate::spelling::nearest;
use crate::{Error, Result, SettingKind, Settings, Source, files, join};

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
    &[Name::Certificate, Name::CertificateFile],
    &[Name::FederatedToken, Name::FederatedTokenFile],
    &[Name::AccessToken, Name::AccessTokenFile],
    &[Name::CloudFile, Name::MetadataHost],
    SELECTORS,
];

#[derive(Default)]
pub(super) struct Layers {
    pub(super) explicit: Values,
    pub(super) own: Values,
    pub(super) azure: Values,
    pub(super) arm: Values,
}

impl Layers {
    pub(super) fn read(settings: &Settings) -> Result<Self> {
        if let Some(mistake) = &settings.mistake {
            return Err(mistake.clone());
        }
        let mut layers = Self::default();
        layers.explicit.unused_secrets = settings.environment.given_secrets().into();
        for (name, value) in &settings.values {
            layers.explicit.set(*name, value.clone(), Origin::Explicit);
        }
        if let Some(document) = &settings.document {
            super::overrides::fill_from(document, &mut layers.explicit, settings)?;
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
            let is_gap = |name: Name| is_gap(name) && layers.own.get(name).is_none();
            for (family, layer) in [(AZURE, &mut layers.azure), (ARM, &mut layers.arm)] {
                for &(variable, name) in family.iter().filter(|(_, name)| is_gap(*name)) {
                    layer.fill(
                        name,
                        environment.get(variable).as_deref(),
                        Origin::Variable(variable),
                    )?;
                }
            }
            if is_gap(Name::ClientId) {
                read_client_id_file(&mut layers.arm, environment)?;
            }
            families::check_cloud_name(&layers.azure, environment)?;
            families::check_agreement(&layers.azure, &layers.arm)?;
        }
        Ok(layers)
    }

    /// How the user gave a client id, if at all.
    pub(super) fn client_id_spelling(&self) -> Option<String> {
        let layers = [&self.explicit, &self.own, &self.azure, &self.arm];
        layers
            .iter()
            .find(|layer| layer.has(Name::ClientId))
            .map(|layer| layer.spelling(Name::ClientId))
    }

    pub(super) fn uses_environment(&self) -> bool {
        self.explicit.has(Name::UseEnvironment)
    }

    /// One value for each setting that every source uses.
    pub(super) fn common(&self) -> Values {
        let mut merged = Values::default();
        for layer in [&self.explicit, &self.own, &self.azure, &self.arm] {
            let is_gap = |name: Name| {
                merged.get(name).is_none()
                    && !alternatives(name).iter().any(|&other| merged.has(other))
            };
            let is_used = |name: Name| name.setting().sources.is_empty() && is_gap(name);
            let used: Vec<_> = layer.iter().filter(|(name, ..)| is_used(*name)).collect();
            for (name, value, origin) in used {
                merged.set(*name, value.clone(), *origin);
            }
        }
        merged
    }

    /// One value for each setting that `source` uses.
    pub(super) fn merge(&self, choice: &Choice) -> Result<Values> {
        let source = choice.source;
        let [first, second] =
            if choice.by_terraform { [&self.arm, &self.azure] } else { [&self.azure, &self.arm] };
        refuse_unused(&self.explicit, source)?;
        if self.own.has(Name::Source) && !self.explicit.has(Name::Source) {
            refuse_unused(&self.own, source)?;
        }
        // Ignoring it would give the process's own token to one who asked for a user's.
        if self.own.has(Name::UserAssertion) && !Name::UserAssertion.setting().is_used_by(source) {
            let message = format!("source {source} does not use AZTOKEN_USER_ASSERTION");
            return Err(Error::config(message, "unset it, or use a source that proves an app"));
        }
        let mut merged = Values::default();
        for layer in [&self.explicit, &self.own, first, second] {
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
        // `az` reads this variable too, and alone knows the clouds that were registered with it.
        if source == Source::AzureCli
            && merged.origin(Name::Cloud) == Some(Origin::Variable(families::CLOUD_NAME))
            && merged.text(Name::Cloud).is_some_and(|name| Cloud::by_name(name).is_err())
        {
            merged.remove(Name::Cloud);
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
        let is_unused = |secret: &&Secret| merged.secrets().all(|used| used != &***secret);
        merged.unused_secrets =
            self.explicit.unused_secrets.iter().filter(is_unused).cloned().collect();
        Ok(merged)
    }
}

/// Terraform's file with the client id, which must agree with `ARM_CLIENT_ID`.
fn read_client_id_file(arm: &mut Values, environment: &Environment) -> Result<()> {
    let variable = "ARM_CLIENT_ID_FILE_PATH";
    let Some(path) = environment.get(variable) else { return Ok(()) };
    let unreadable =
        |error| Error::config(format!("cannot read {variable}: {error}"), "check the path");
    let content = files::read(environment.absolute(&path)?).map_err(unreadable)?;
    let id = String::from_utf8_lossy(&content);
    if arm.text(Name::ClientId).is_some_and(|given| !given.eq_ignore_ascii_case(id.trim())) {
        return Err(Error::config(format!("ARM_CLIENT_ID and {variable} differ"), "keep one"));
    }
    arm.fill(Name::ClientId, Some(&id), Origin::Variable(variable))
}

/// The variable that users know a setting by.
pub(super) fn usual_variable(name: Name) -> String {
    AZURE
        .iter()
        .find(|(_, other)| *other == name)
        .map_or_else(|| name.variable(), |(variable, _)| (*variable).into())
}

/// Every variable that a secret setting can come from.
pub(crate) fn secret_variables() -> impl Iterator<Item = String> {
    variables_for(|name| name.setting().kind() == SettingKind::Secret)
}

/// Every variable that the `wanted` settings can come from.
pub(crate) fn variables_for(wanted: fn(Name) -> bool) -> impl Iterator<Item = String> {
    let own = own_variables().map(|name| (name.variable(), name));
    let others = AZURE.iter().chain(ARM).map(|&(variable, name)| (variable.to_owned(), name));
    own.chain(others).filter(move |(_, name)| wanted(*name)).map(|(variable, _)| variable)
}

pub(super) fn alternatives(name: Name) -> &'static [Name] {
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
        let is_fine = matches!(typed, "RESOURCE" | "SCOPE")
            || names().any(|name| name.to_ascii_uppercase() == typed);
        if !is_fine
            && environment.get(&variable).is_some()
            && let Some(meant) = nearest(typed, names())
        {
            let hint = format!("did you mean AZTOKEN_{}?", meant.to_ascii_uppercase());
            return Err(Error::config(format!("{variable} is not a setting"), hint));
        }
    }
    Ok(())
}
