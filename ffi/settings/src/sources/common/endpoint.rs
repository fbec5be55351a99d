//! Finds a machine's managed-identity endpoint.

use std::path::Path;

use aztoken_core::http::{Peer, Url};
use aztoken_core::source::{IdentityEndpoint, IdentityHost};

use super::interface::DEFAULT_TIMEOUT_SECONDS;
use super::resolver::Resolver;
use crate::catalog::Name;
use crate::egress::{Anchor, PeerRule};
use crate::error::{Error, Result};
use crate::secret::Secret;
use crate::text::join;
use crate::value::Value;
use crate::values::Origin;

/// The owned form of the core's [`IdentityEndpoint`].
pub(crate) struct Endpoint {
    pub(crate) host: &'static IdentityHost,
    url: Secret,
    variables: Vec<(&'static str, Secret)>,
    key_directory: Option<String>,
}

impl Endpoint {
    /// Leaves the result in `msi_endpoint` and `msi_host` too.
    pub(crate) fn find(resolver: &mut Resolver<'_, '_>) -> Result<Self> {
        let variables: Vec<_> = IdentityEndpoint::VARIABLES
            .iter()
            .filter_map(|&name| Some((name, resolver.inputs.read(name)?)))
            .collect();
        let mut detected = IdentityEndpoint::detect(|name| look_up(&variables, name));
        if detected.host.is_imds() && has_arc_agent(resolver)? {
            detected = IdentityEndpoint::ARC;
        }
        let (host, url) = host_and_url(resolver, detected)?;
        for (name, text) in [(Name::MsiEndpoint, &*url), (Name::MsiHost, host.name())] {
            let origin = resolver.values.origin(name).unwrap_or(Origin::Implied);
            resolver.values.set(name, Value::Text(text.into()), origin);
        }
        let endpoint = Self { host, url, variables, key_directory: arc_key_directory(resolver)? };
        endpoint.check_address(resolver)?;
        resolver.rule = endpoint.pin()?;
        Ok(endpoint)
    }

    pub(crate) fn borrowed(&self) -> IdentityEndpoint<'_> {
        let mut endpoint =
            IdentityEndpoint::at(self.host, &self.url, |name| look_up(&self.variables, name));
        endpoint.key_directory = self.key_directory.as_deref().unwrap_or(endpoint.key_directory);
        endpoint
    }

    /// IMDS can be away for 70 seconds while it is updated.
    pub(crate) fn timeout_seconds(&self) -> u32 {
        if self.host.is_imds() { 90 } else { DEFAULT_TIMEOUT_SECONDS }
    }

    fn check_address(&self, resolver: &Resolver<'_, '_>) -> Result<()> {
        let Some(url) = Url::parse(&self.url) else {
            let hint = "msi_endpoint or IDENTITY_ENDPOINT must be a full http or https URL";
            return Err(Error::config("the managed-identity endpoint is not a URL", hint));
        };
        if !resolver.is_named && imds().is_some_and(|imds| imds.host() == url.host()) {
            let message =
                "the instance metadata service is contacted only when it is asked for by name";
            return Err(Error::config(message, format!("set source to {}", resolver.source)));
        }
        Ok(())
    }

    /// Service Fabric's certificate is trusted by its thumbprint alone.
    fn pin(&self) -> Result<Option<PeerRule>> {
        if self.host != IdentityHost::SERVICE_FABRIC {
            return Ok(None);
        }
        let pin = self.borrowed().thumbprint.and_then(Anchor::thumbprint).ok_or_else(|| {
            Error::config(
                "IDENTITY_SERVER_THUMBPRINT is not 40 hex digits",
                "leave it as Service Fabric sets it",
            )
        })?;
        let peer = Peer::ManagedIdentity;
        Ok(Some(PeerRule { peer, anchor: Some(pin), server_name: None, direct: true }))
    }
}

/// The settings win over what the machine's variables announce.
fn host_and_url(
    resolver: &mut Resolver<'_, '_>,
    detected: IdentityEndpoint<'_>,
) -> Result<(&'static IdentityHost, Secret)> {
    let given = resolver.values.text(Name::MsiEndpoint);
    let host = match resolver.values.text(Name::MsiHost) {
        Some(name) => host_by_name(name)?,
        None if given.is_some() => IdentityHost::IMDS,
        None => detected.host,
    };
    let known = [detected, IdentityEndpoint::IMDS, IdentityEndpoint::ARC];
    let url = given.or(known.iter().find(|it| it.host == host).map(|it| it.url));
    let url = url.ok_or_else(|| {
        Error::config(format!("no {} endpoint is announced here", host.name()), "set msi_endpoint")
    })?;
    match (given, imds(), resolver.inputs.read("AZURE_POD_IDENTITY_AUTHORITY_HOST")) {
        (None, Some(imds), Some(moved)) if host.is_imds() => {
            Ok((host, [moved.trim_end_matches('/'), imds.target()].concat().into()))
        }
        _ => Ok((host, url.into())),
    }
}

/// Services that systemd does not start lack Arc's variables, so the agent's program is looked for.
fn has_arc_agent(resolver: &Resolver<'_, '_>) -> Result<bool> {
    if !resolver.environment.system.is_windows() {
        return resolver.answers.exists(Path::new("/opt/azcmagent/bin/himds"));
    }
    let Some(programs) = resolver.environment.get("ProgramFiles") else { return Ok(false) };
    let agent = format!(r"{}\AzureConnectedMachineAgent\himds.exe", &*programs);
    resolver.answers.exists(agent.as_ref())
}

/// Where Arc's agent keeps its keys, if not in the core's default directory.
fn arc_key_directory(resolver: &mut Resolver<'_, '_>) -> Result<Option<String>> {
    let environment = resolver.environment;
    if let Some(moved) = resolver.inputs.read("AZTOKEN_ARC_KEY_DIRECTORY") {
        return environment.absolute(&moved).map(Some);
    }
    let data = environment.get("ProgramData").filter(|_| environment.system.is_windows());
    Ok(data.map(|data| format!(r"{}\AzureConnectedMachineAgent\Tokens", &*data)))
}

fn look_up<'a>(variables: &'a [(&'static str, Secret)], wanted: &str) -> Option<&'a str> {
    variables.iter().find(|(name, _)| *name == wanted).map(|(_, value)| &**value)
}

fn imds() -> Option<Url<'static>> {
    Url::parse(IdentityEndpoint::IMDS.url)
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
