//! Settings resolved into one identity, without touching the network.

mod choice;
mod cloud;
mod custom_cloud;
mod facts;
mod families;
mod layers;
mod overrides;
mod plain;
mod proof;
mod secrets;
mod sharing;
pub(crate) mod survey;
mod tenants;
mod values;

pub use cloud::ResolvedCloud;
pub(crate) use cloud::by_name as cloud_by_name;
pub(crate) use facts::Facts;
pub(crate) use layers::{secret_variables, variables_for};
pub(crate) use overrides::{interpret, known_variables};
pub(crate) use plain::without_document;
pub(crate) use proof::{AzProfile, audiences_in};
pub(crate) use values::Values;

use std::sync::Arc;

use aztoken_core::cloud::Cloud;
use aztoken_core::{Fingerprint, Fingerprinter, scope_of, source};

use crate::callback::Callbacks;
use crate::net::Egress;
use crate::owner::{Owner, Responder};
use crate::settings::Name;
use crate::store::{SignInFile, Store};
use crate::{Client, Error, Result, Settings, Source};
use layers::Layers;
use proof::{Draft, Proof};
use sharing::Sharers;
use values::Origin;

/// All that a fetch needs to know about its credential.
pub(crate) struct Plan {
    pub(crate) source: Source,
    pub(crate) reason: Box<str>,
    pub(crate) values: Values,
    pub(crate) egress: Egress,
    /// This and the store are boxed, since most credentials have neither.
    callbacks: Option<Box<Callbacks>>,
    pub(crate) store: Option<Box<Store>>,
    /// `None` where the settings show who answers.
    pub(crate) owner: Option<Arc<Owner>>,
    /// Whether no other credential can ever use its entries in memory.
    pub(crate) is_private: bool,
    /// Its variables were a copy of the process's, so `values` has their secrets.
    knows_process_secrets: bool,
    pub(crate) timeout_millis: u32,
    /// Of all text that this identity can put into a request.
    pub(crate) text_len: usize,
    /// Stands for the identity in the cache.
    pub(crate) fingerprint: Fingerprint,
    cloud: cloud::Held,
    proof: Proof,
}

impl Plan {
    pub(crate) fn resolve(settings: &Settings, client: &Client) -> Result<Self> {
        let environment = &settings.environment;
        let layers = Layers::read(settings)?;
        let choice = choice::choose(&layers, settings)?;
        let mut values = layers.merge(&choice)?;
        let mut facts = Facts::new(environment);
        let mut cloud = cloud::resolve(&mut values, settings, client)?;
        cloud.suit(choice.source, &mut values)?;
        let mut rule = None;
        let proof = Proof::resolve(&mut Draft {
            choice: &choice,
            values: &mut values,
            cloud: &mut cloud,
            facts: &mut facts,
            rule: &mut rule,
            document: settings.document.as_deref(),
        })?;
        let text_len = facts.text_len() + cloud.content().len();
        values.make_paths_absolute(environment)?;
        let egress = Egress::new(&values, &mut facts, rule)?;

        let mut fingerprint = Fingerprinter::default();
        fingerprint.add(choice.source.name().as_bytes());
        values.add_to(&mut fingerprint);
        facts.add_to(&mut fingerprint);
        fingerprint.add(cloud.content().as_bytes());
        let authority = values.text(Name::AuthorityHost).unwrap_or(cloud.cloud().authority_host());
        let Sharers { fingerprint, owner, store, is_private } =
            Sharers::new(fingerprint, &proof, &values, authority, settings, client)?;
        if let (Proof::AccessToken(tokens), Some(owner)) = (&proof, &owner) {
            let principal = tokens.principal.as_ref();
            owner.bind(owner.generation(), Responder { tenant: None, principal, account: None })?;
        }
        let timeout_millis =
            values.millis(Name::TimeoutSeconds).unwrap_or(proof.default_timeout_seconds() * 1000);
        Ok(Self {
            source: choice.source,
            reason: choice.reason.into(),
            text_len: text_len + values.text_len(),
            callbacks: (settings.callbacks.give_proof() || settings.callbacks.prompt.is_some())
                .then(|| Box::new(settings.callbacks.clone())),
            store,
            is_private,
            knows_process_secrets: settings.environment.is_copy_of_process,
            owner,
            values,
            egress,
            timeout_millis,
            fingerprint,
            cloud,
            proof,
        })
    }

    pub(crate) fn callbacks(&self) -> &Callbacks {
        static NONE: Callbacks =
            Callbacks { assertion: None, signer: None, prompt: None, identity: None };
        self.callbacks.as_deref().unwrap_or(&NONE)
    }

    /// The configured cloud, or else the one that `az` is known to be signed in to.
    pub(crate) fn cloud(&self) -> Cloud<'_> {
        let of_az = self.cloud_of_az().and_then(|name| Cloud::by_name(name).ok());
        of_az.map_or_else(|| self.cloud.cloud(), |cloud| *cloud)
    }

    /// The name of `az`'s cloud, where that counts.
    pub(crate) fn cloud_of_az(&self) -> Option<&str> {
        self.azure_cli()?
            .known_subscription()?
            .cloud
            .as_deref()
            .filter(|_| self.leaves_cloud_to_tool())
    }

    pub(crate) fn leaves_cloud_to_tool(&self) -> bool {
        self.uses_tool() && self.values.origin(Name::Cloud) == Some(Origin::Implied)
    }

    fn uses_tool(&self) -> bool {
        matches!(self.source, Source::AzureCli | Source::AzureDeveloperCli)
    }

    pub(crate) fn authority(&self) -> &str {
        self.values.text(Name::AuthorityHost).unwrap_or(self.cloud().authority_host())
    }

    /// For `device_code` with `cache_dir`.
    pub(crate) fn sign_in_file(&self) -> Option<SignInFile<'_>> {
        let tenant = self.values.text(Name::TenantId).unwrap_or(source::SignIn::ANY_TENANT);
        self.store.as_ref()?.sign_in_file(tenant)
    }

    /// If `cache_dir` is set to no effect.
    pub(crate) fn why_nothing_is_stored(&self) -> Option<String> {
        (self.values.has(Name::CacheDir) && self.store.is_none()).then(|| {
            format!("cache_dir is not used, since only {} itself can tell who answers", self.source)
        })
    }

    /// Where the tokens that this credential has served are stored.
    pub(crate) fn entries(&self) -> Option<Store> {
        self.store.as_ref()?.entries(self.owner.as_ref().and_then(|it| it.account()).as_ref())
    }

    /// Refuses another cloud's audience, which is the mark of a half-configured cloud.
    pub(crate) fn check_scope(&self, scope: &str) -> Result<()> {
        let is_unknown = self.leaves_cloud_to_tool()
            && self.cloud_of_az().is_none_or(|name| Cloud::by_name(name).is_err());
        let cloud = self.cloud();
        let Some((owner, service)) = cloud.foreign_owner(scope).filter(|_| !is_unknown) else {
            return Ok(());
        };
        let (owner, ours) = (owner.name(), cloud.name());
        let instead =
            cloud.audience(service).map(|audience| format!(", or ask for {}", scope_of(audience)));
        Err(Error::config(
            format!("{scope} belongs to cloud {owner}, but the credential's cloud is {ours}"),
            format!("set cloud to {owner}{}", instead.unwrap_or_default()),
        ))
    }

    fn app(&self) -> source::App<'_> {
        let text = |name| self.values.text(name).unwrap_or_default();
        let mut app =
            source::App::new(self.authority(), text(Name::TenantId), text(Name::ClientId));
        app.user_assertion = self.values.text(Name::UserAssertion);
        app
    }

    pub(crate) fn log(&self) {
        let ids = [
            Name::TenantId,
            Name::ClientId,
            Name::ManagedIdentityObjectId,
            Name::ManagedIdentityResourceId,
            Name::SystemAssigned,
            Name::ManagedIdentityClientId,
            Name::ServiceAccount,
            Name::Cloud,
        ];
        log::info!(
            "using {} ({}), because {}",
            self.source,
            self.values.describe(&ids),
            self.reason
        );
        self.why_nothing_is_stored().iter().for_each(|reason| log::info!("{reason}"));
        for (name, value, origin) in self.values.iter() {
            log::debug!("{name} = {}, from {origin}", value.shown(*name));
        }
    }
}
