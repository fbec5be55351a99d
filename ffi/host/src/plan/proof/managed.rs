//! Finds a machine's managed-identity endpoint, and which of its identities is meant.

use aztoken_core::http::{Peer, Url};
use aztoken_core::source::{IdentityEndpoint, IdentityHost, Selector};

use super::Draft;
use crate::net::{Anchor, PeerRule};
use crate::plan::layers::SELECTORS;
use crate::plan::values::{Origin, Values};
use crate::secret::Secret;
use crate::settings::{Environment, Name, Value};
use crate::{Error, Result, join, sys};

pub(in crate::plan) struct Endpoint {
    host: &'static IdentityHost,
    url: Secret,
    variables: Vec<(&'static str, Secret)>,
    key_directory: Option<Secret>,
}

impl Endpoint {
    pub(super) fn for_tokens(draft: &mut Draft<'_, '_>) -> Result<Self> {
        let endpoint = Self::find(draft)?;
        match SELECTORS.iter().find(|&&name| draft.values.has(name)) {
            Some(&name) => {
                endpoint.check_selector(selector(draft.values), &draft.values.spelling(name))?
            }
            None => endpoint.imply_own_identity(draft)?,
        }
        Ok(endpoint)
    }

    pub(super) fn for_assertions(draft: &mut Draft<'_, '_>) -> Result<Self> {
        draft.require_app(&[Name::ManagedIdentityClientId])?;
        let endpoint = Self::find(draft)?;
        if endpoint.host.honours(Selector::ClientId("")) {
            return Ok(endpoint);
        }
        let host = endpoint.host.name();
        let message = format!(
            "the {host} endpoint cannot choose the user-assigned identity to federate with"
        );
        Err(Error::config(
            message,
            "set source to managed_identity, or to another that proves the app",
        ))
    }

    pub(in crate::plan) fn borrowed(&self) -> IdentityEndpoint<'_> {
        let mut endpoint =
            IdentityEndpoint::at(self.host, &self.url, |name| look_up(&self.variables, name));
        endpoint.key_directory = self.key_directory.as_deref().unwrap_or(endpoint.key_directory);
        endpoint
    }

    pub(super) fn is_imds(&self) -> bool {
        self.host.is_imds()
    }

    /// Leaves the result in `msi_endpoint` and `msi_host`.
    fn find(draft: &mut Draft<'_, '_>) -> Result<Self> {
        let Draft { values, facts, .. } = draft;
        let variables: Vec<_> = IdentityEndpoint::VARIABLES
            .iter()
            .filter_map(|&name| Some((name, facts.read(name)?)))
            .collect();
        let mut detected = IdentityEndpoint::detect(|name| look_up(&variables, name));
        if detected.host.is_imds() && has_arc_agent(facts.environment) {
            detected = IdentityEndpoint::ARC;
        }
        let given = values.text(Name::MsiEndpoint);
        let host = match values.text(Name::MsiHost) {
            Some(name) => host_by_name(name)?,
            None if given.is_some() => IdentityHost::IMDS,
            None => detected.host,
        };
        let known = [detected, IdentityEndpoint::IMDS, IdentityEndpoint::ARC]
            .into_iter()
            .find(|it| it.host == host);
        let mut url: Secret =
            given.or(known.map(|it| it.url)).map(Into::into).ok_or_else(|| {
                Error::config(
                    format!("no {} endpoint is announced here", host.name()),
                    "set msi_endpoint",
                )
            })?;
        if let (None, Some(imds), Some(moved)) =
            (given, imds(), facts.read("AZURE_POD_IDENTITY_AUTHORITY_HOST"))
            && host.is_imds()
        {
            url = [moved.trim_end_matches('/'), imds.target()].concat().into();
        }
        for (name, text) in [(Name::MsiEndpoint, &*url), (Name::MsiHost, host.name())] {
            values.set(
                name,
                Value::Text(text.into()),
                values.origin(name).unwrap_or(Origin::Implied),
            );
        }
        let usual = sys::arc_key_directory(facts.environment).map(Secret::from);
        let moved =
            facts.read("AZTOKEN_ARC_KEY_DIRECTORY").map(|it| facts.environment.absolute(&it));
        let key_directory = moved.transpose()?.map(Secret::from).or(usual);
        let endpoint = Self { host, url, variables, key_directory };
        endpoint.check_address(draft).map(|()| endpoint)
    }

    fn check_address(&self, draft: &mut Draft<'_, '_>) -> Result<()> {
        let Some(url) = Url::parse(&self.url) else {
            let hint = "msi_endpoint or IDENTITY_ENDPOINT must be a full http or https URL";
            return Err(Error::config("the managed-identity endpoint is not a URL", hint));
        };
        if !draft.choice.named && imds().is_some_and(|imds| imds.host() == url.host()) {
            let message =
                "the instance metadata service is contacted only when it is asked for by name";
            return Err(Error::config(message, format!("set source to {}", draft.choice.source)));
        }
        if self.host == IdentityHost::SERVICE_FABRIC {
            let pin = self.borrowed().thumbprint.and_then(Anchor::thumbprint).ok_or_else(|| {
                Error::config(
                    "IDENTITY_SERVER_THUMBPRINT is not 40 hex digits",
                    "leave it as Service Fabric sets it",
                )
            })?;
            *draft.rule = Some(PeerRule {
                peer: Peer::ManagedIdentity,
                anchor: Some(pin),
                server_name: None,
                direct: true,
            });
        }
        Ok(())
    }

    /// A host that ignored the selector would answer for another identity.
    fn check_selector(&self, selector: Selector<'_>, spelling: &str) -> Result<()> {
        if self.host.honours(selector) {
            return Ok(());
        }
        let instead =
            if self.host.honours(Selector::ClientId("")) { "client_id" } else { "system_assigned" };
        let message =
            format!("the {} endpoint cannot choose an identity by {spelling}", self.host.name());
        Err(Error::config(message, format!("remove it, and set {instead}")))
    }

    /// A lost client id must not become the machine's identity, least of all a node's.
    fn imply_own_identity(&self, draft: &mut Draft<'_, '_>) -> Result<()> {
        let on_node =
            self.is_imds() && draft.facts.environment.get("KUBERNETES_SERVICE_HOST").is_some();
        let by_provider = draft.document.is_some_and(|document| document.implies_own_identity);
        if (by_provider || draft.values.has(Name::UseEnvironment))
            && !on_node
            && draft.values.get(Name::SystemAssigned).is_none()
        {
            draft.values.set(Name::SystemAssigned, Value::Flag(true), Origin::Implied);
            return Ok(());
        }
        let message = if on_node {
            "no managed identity is named, and in a Kubernetes pod the default would be the node's"
        } else {
            "no managed identity is named"
        };
        Err(Error::config(message, format!("set one of {}", join(SELECTORS, ", "))))
    }
}

pub(super) fn selector(values: &Values) -> Selector<'_> {
    None.or(values.text(Name::ClientId).map(Selector::ClientId))
        .or(values.text(Name::ManagedIdentityObjectId).map(Selector::ObjectId))
        .or(values.text(Name::ManagedIdentityResourceId).map(Selector::ResourceId))
        .unwrap_or(Selector::SystemAssigned)
}

fn look_up<'a>(variables: &'a [(&'static str, Secret)], wanted: &str) -> Option<&'a str> {
    variables.iter().find(|(name, _)| *name == wanted).map(|(_, value)| &**value)
}

fn imds() -> Option<Url<'static>> {
    Url::parse(IdentityEndpoint::IMDS.url)
}

/// Services that systemd does not start lack Arc's variables.
fn has_arc_agent(environment: &Environment) -> bool {
    sys::arc_agent(environment).is_some_and(|agent| agent.exists())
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
