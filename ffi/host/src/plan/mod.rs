//! Settings resolved into one identity, without touching a file or the network.

mod choice;
mod cloud;
mod facts;
mod layers;
mod proof;
mod values;

pub(crate) use cloud::by_name as cloud_by_name;
pub(crate) use facts::Facts;
pub(crate) use values::Values;

use aztoken_core::cloud::Cloud;
use aztoken_core::{Fingerprint, Fingerprinter, scope_of, source};

use crate::net::Egress;
use crate::settings::Name;
use crate::{Error, Result, Settings, Source};
use layers::Layers;
use proof::Proof;

/// All that a fetch needs to know about its credential.
pub(crate) struct Plan {
    pub(crate) source: Source,
    pub(crate) reason: String,
    pub(crate) values: Values,
    pub(crate) egress: Egress,
    pub(crate) timeout_millis: u32,
    /// Of every value and every fact that was read, so that nothing can be left out of it.
    pub(crate) fingerprint: Fingerprint,
    cloud: &'static Cloud<'static>,
    proof: Proof,
}

impl Plan {
    pub(crate) fn resolve(settings: &Settings) -> Result<Self> {
        let environment = &settings.environment;
        let layers = Layers::read(settings)?;
        let choice = choice::choose(&layers, environment)?;
        let mut values = layers.merge(choice.source)?;
        let mut facts = Facts::new(environment);
        let cloud = cloud::resolve(&mut values, environment)?;
        let proof = Proof::resolve(&choice, &mut values, &mut facts)?;
        values.make_paths_absolute(environment)?;
        let egress = Egress::new(&values, &mut facts)?;

        let mut fingerprint = Fingerprinter::default();
        fingerprint.add(choice.source.name().as_bytes());
        values.add_to(&mut fingerprint);
        facts.add_to(&mut fingerprint);
        let timeout =
            values.seconds(Name::TimeoutSeconds).unwrap_or(proof.default_timeout_seconds());
        Ok(Self {
            source: choice.source,
            reason: choice.reason,
            values,
            egress,
            timeout_millis: (timeout * 1000.0) as u32,
            fingerprint: fingerprint.finish(),
            cloud,
            proof,
        })
    }

    pub(crate) fn cloud(&self) -> Cloud<'_> {
        *self.cloud
    }

    pub(crate) fn authority(&self) -> &str {
        self.values.text(Name::AuthorityHost).unwrap_or(self.cloud.authority_host())
    }

    /// Lends the core's source for this identity.
    pub(crate) fn with_source<T>(&self, with: impl FnOnce(&dyn source::Source) -> T) -> T {
        self.proof.with_source(self.app(), &self.values, with)
    }

    /// The tenant that a request moves to: `None` if it stays with the credential's own.
    pub(crate) fn other_tenant<'a>(&self, asked: Option<&'a str>) -> Result<Option<&'a str>> {
        let (Some(asked), Some(own)) = (asked, self.values.text(Name::TenantId)) else {
            return Ok(None);
        };
        let allows = |listed: &String| listed == "*" || listed.eq_ignore_ascii_case(asked);
        let hint = match self.source {
            _ if asked.eq_ignore_ascii_case(own) => return Ok(None),
            Source::ManagedIdentity => "a managed identity has tokens for its own tenant only",
            _ if self.app().is_adfs() => "AD FS has no other tenants",
            _ if self.values.list(Name::AdditionalTenants).iter().any(allows) => {
                return Ok(Some(asked));
            }
            _ => "add it to additional_tenants",
        };
        Err(Error::config(
            format!("the request names tenant {asked:.64}, but the credential's is {own}"),
            hint,
        ))
    }

    /// Refuses another cloud's audience, which is the mark of a half-configured cloud.
    pub(crate) fn check_scope(&self, scope: &str) -> Result<()> {
        let Some((owner, service)) = self.cloud.foreign_owner(scope) else { return Ok(()) };
        let (owner, ours) = (owner.name(), self.cloud.name());
        let instead = self
            .cloud
            .audience(service)
            .map(|audience| format!(", or ask for {}", scope_of(audience)));
        Err(Error::config(
            format!("{scope} belongs to cloud {owner}, but the credential's cloud is {ours}"),
            format!("set cloud to {owner}{}", instead.unwrap_or_default()),
        ))
    }

    /// What must be struck out of a server's words.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        self.values.secrets().chain(self.proof.secrets())
    }

    /// The length of all text that this identity can put into a request.
    pub(crate) fn text_len(&self) -> usize {
        self.values.text_len() + self.proof.secrets().map(str::len).sum::<usize>()
    }

    fn app(&self) -> source::App<'_> {
        let text = |name| self.values.text(name).unwrap_or_default();
        source::App::new(self.authority(), text(Name::TenantId), text(Name::ClientId))
    }

    pub(crate) fn log(&self) {
        let ids = [
            Name::TenantId,
            Name::ClientId,
            Name::ManagedIdentityObjectId,
            Name::ManagedIdentityResourceId,
            Name::SystemAssigned,
            Name::Cloud,
        ];
        log::info!(
            "using {} ({}), because {}",
            self.source,
            self.values.describe(&ids),
            self.reason
        );
        for (name, value, origin) in self.values.iter() {
            log::debug!("{name} = {}, from {origin}", value.shown(*name));
        }
    }
}
