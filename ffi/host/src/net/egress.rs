//! One credential's rules for what may be contacted, and by which way.

use std::net::IpAddr;

use aztoken_core::http::{Peer, Request, Url};

use super::proxy::{self, Proxy};
use super::trust::{Anchor, SystemRoots, Trust};
use crate::plan::{Facts, Values};
use crate::secret::Secret;
use crate::settings::Name;
use crate::{Error, Result};

const ALLOWED_HOSTS: &str = "AZTOKEN_ALLOWED_HOSTS";

pub(crate) struct Egress {
    /// A host must be on every list. Each is comma-separated, beside the name of what set it.
    allowed: Box<[(&'static str, Box<str>)]>,
    proxy: Option<Secret>,
    no_proxy: Option<Secret>,
    ca_file: Option<Box<str>>,
    system: SystemRoots,
    rule: Option<Box<PeerRule>>,
}

/// How a source's own server is reached.
pub(crate) struct PeerRule {
    pub(crate) peer: Peer,
    pub(crate) anchor: Option<Anchor>,
    pub(crate) server_name: Option<String>,
    /// Whether it is inside the machine or the cluster, where no proxy leads.
    pub(crate) direct: bool,
}

/// Everything that a connection depends on. Only equal routes share one.
#[derive(PartialEq, Eq)]
pub(super) struct Route {
    pub(super) origin: Origin,
    pub(super) proxy: Option<Proxy>,
    pub(super) trust: Trust,
}

#[derive(PartialEq, Eq)]
pub(super) struct Origin {
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) tls: bool,
}

impl Origin {
    pub(super) fn of(url: &Url<'_>) -> Self {
        Self { host: url.host().to_ascii_lowercase(), port: url.port(), tls: url.is_https() }
    }
}

impl Egress {
    pub(crate) fn new(
        values: &Values,
        facts: &mut Facts<'_>,
        rule: Option<PeerRule>,
    ) -> Result<Self> {
        let listed = Some(values.list(Name::AllowedHosts)).filter(|hosts| !hosts.is_empty());
        let listed = listed.map(|hosts| ("allowed_hosts", hosts.join(",").into()));
        // The process's own variable binds even a credential that was given other variables.
        let variables = [facts.read(ALLOWED_HOSTS), facts.read_from_process(ALLOWED_HOSTS)];
        let variables = variables.into_iter().flatten().map(|list| (ALLOWED_HOSTS, (*list).into()));
        let mut allowed: Vec<_> = listed.into_iter().chain(variables).collect();
        allowed.dedup();

        let mut first_of = |names: &[&'static str]| names.iter().find_map(|name| facts.read(name));
        let (proxy, no_proxy) = match values.text(Name::Proxy) {
            Some("none") => (None, None),
            Some(proxy) => (Some(Proxy::parse(proxy).map(|_| proxy.into())?), None),
            None => (
                first_of(&["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"]),
                first_of(&["NO_PROXY", "no_proxy"]),
            ),
        };
        let system = SystemRoots::read(facts)?;
        let ca_file = values.text(Name::CaFile).map(Box::from);
        Ok(Self {
            allowed: allowed.into(),
            proxy,
            no_proxy,
            ca_file,
            system,
            rule: rule.map(Box::new),
        })
    }

    /// Refuses what may not be sent. This comes before any name is resolved.
    pub(super) fn permit(&self, request: &Request<'_>) -> Result<()> {
        permit_scheme(request.peer, &request.url)?;
        self.permit_host(request.url.host())
    }

    pub(super) fn route(&self, request: &Request<'_>) -> Result<Route> {
        let origin = Origin::of(&request.url);
        let exempt = self.no_proxy.as_ref().is_some_and(|list| proxy::exempts(list, &origin));
        let rule = self.rule.as_ref().filter(|rule| rule.peer == request.peer);
        let direct = exempt
            || !origin.tls
            || rule.is_some_and(|rule| rule.direct)
            || request.peer == Peer::ManagedIdentity;
        let proxy = self.proxy.as_deref().filter(|_| !direct).map(Proxy::parse).transpose()?;
        if let Some(proxy) = &proxy {
            self.permit_host(&proxy.origin.host)?;
        }
        let trust = Trust {
            ca_file: self.ca_file.as_deref().map(str::to_owned),
            system: self.system.clone(),
            anchor: rule.and_then(|rule| rule.anchor.clone()),
            server_name: rule.and_then(|rule| rule.server_name.clone()),
        };
        Ok(Route { origin, proxy, trust })
    }

    fn permit_host(&self, host: &str) -> Result<()> {
        match self
            .allowed
            .iter()
            .find(|(_, hosts)| !hosts.split(',').any(|listed| same_host(listed.trim(), host)))
        {
            Some((name, _)) => Err(Error::config(
                format!("{host} is not in {name}, so it was not contacted"),
                format!(
                    "add it to {name}, or correct cloud, authority_host, msi_endpoint or proxy"
                ),
            )),
            None => Ok(()),
        }
    }
}

/// The core's refusal of plain http, with the host's name.
pub(crate) fn permit_scheme(peer: Peer, url: &Url<'_>) -> Result<()> {
    peer.permit(url).map_err(|failure| {
        let message = format!("plain http to {} would expose the credential", url.host());
        Error::config(message, failure.hint())
    })
}

fn same_host(listed: &str, host: &str) -> bool {
    let listed = listed.trim_matches(['[', ']']);
    match (listed.parse::<IpAddr>(), host.parse::<IpAddr>()) {
        (Ok(listed), Ok(host)) => listed == host,
        _ => listed.eq_ignore_ascii_case(host),
    }
}
