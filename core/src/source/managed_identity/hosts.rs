//! How each kind of managed-identity endpoint is spoken to.

use sha2::{Digest, Sha256};

use super::arc;
use super::call::{Call, Next};
use crate::Fault;
use crate::error::{Outcome, problems};
use crate::flow::{Context, Event, Pending, Retries};
use crate::http::Peer;

problems! {
    NOT_HTTPS: Config, "Service Fabric's endpoint is not an https URL",
        "its secret is sent only to the pinned certificate; check IDENTITY_ENDPOINT";
    NOT_PINNED: Config, "Service Fabric's certificate is not the pinned one",
        "its secret was not sent; check IDENTITY_ENDPOINT and IDENTITY_SERVER_THUMBPRINT";
}

/// Which of a machine's identities to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Selector<'a> {
    /// The machine's own.
    SystemAssigned,
    /// A user-assigned identity, by its client id.
    ClientId(&'a str),
    /// A user-assigned identity, by its object (principal) id.
    ObjectId(&'a str),
    /// A user-assigned identity, by its ARM id.
    ResourceId(&'a str),
}

/// The protocol of one kind of managed-identity endpoint.
pub struct IdentityHost {
    name: &'static str,
    pub(super) api_version: &'static str,
    /// The header that carries the endpoint's secret.
    pub(super) secret_header: Option<&'static str>,
    /// The query names of a client id, an object id and a resource id. Empty: it has none.
    selectors: [&'static str; 3],
    /// Whether it may ignore a selector, so that only an echo shows whose token it gave.
    pub(super) must_echo: bool,
    pub(super) retries: Retries,
    /// A pointer, so that a program links only the hosts that it names.
    pub(super) advance: fn(&Call<'_>, &mut Context<'_>, Event) -> Outcome<Next>,
}

impl IdentityHost {
    /// Virtual machines, scale sets and AKS nodes.
    pub const IMDS: &'static Self = &Self {
        name: "imds",
        api_version: "2018-02-01",
        secret_header: None,
        selectors: ["client_id", "object_id", "msi_res_id"],
        must_echo: false,
        // It answers 404 or 410 for up to 70 s while it is updated. These pauses add up to 74 s.
        retries: Retries {
            limit: 17,
            longest_pause_millis: 4800,
            transient: &[404, 410],
            empty_refusals: &[],
        },
        advance: one_get,
    };

    /// App Service, Functions, Container Apps and Automation.
    pub const APP_SERVICE: &'static Self = &Self {
        name: "app_service",
        api_version: "2019-08-01",
        secret_header: Some("X-IDENTITY-HEADER"),
        selectors: ["client_id", "object_id", "mi_res_id"],
        must_echo: false,
        // It refuses a wrong identity header with an empty body.
        retries: Retries { empty_refusals: &[401, 403], ..Retries::USUAL },
        advance: one_get,
    };

    /// Azure Machine Learning, and App Service's first protocol.
    pub const AZURE_ML: &'static Self = &Self {
        name: "azure_ml",
        api_version: "2017-09-01",
        secret_header: Some("secret"),
        selectors: ["clientid", "", ""],
        must_echo: false,
        retries: Retries { empty_refusals: &[401, 403], ..Retries::USUAL },
        advance: one_get,
    };

    /// Cloud Shell, whose tokens are the signed-in user's.
    pub const CLOUD_SHELL: &'static Self = &Self {
        name: "cloud_shell",
        api_version: "",
        secret_header: None,
        selectors: ["", "", ""],
        must_echo: false,
        retries: Retries::USUAL,
        advance: cloud_shell,
    };

    /// Service Fabric. Its certificate is self-signed: pin [`thumbprint`](super::IdentityEndpoint::thumbprint).
    pub const SERVICE_FABRIC: &'static Self = &Self {
        name: "service_fabric",
        api_version: "2019-07-01-preview",
        secret_header: Some("Secret"),
        selectors: ["", "", ""],
        must_echo: false,
        retries: Retries::USUAL,
        advance: service_fabric,
    };

    /// Azure Arc's agent, on servers outside Azure.
    pub const ARC: &'static Self = &Self {
        name: "arc",
        api_version: "2020-06-01",
        secret_header: None,
        selectors: ["client_id", "object_id", "msi_res_id"],
        must_echo: true,
        retries: Retries::USUAL,
        advance: arc::advance,
    };

    /// Every host.
    pub const ALL: &'static [&'static Self] = &[
        Self::IMDS,
        Self::APP_SERVICE,
        Self::AZURE_ML,
        Self::CLOUD_SHELL,
        Self::SERVICE_FABRIC,
        Self::ARC,
    ];

    /// Its name in the `msi_host` setting.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Whether this is the protocol of IMDS.
    pub fn is_imds(&self) -> bool {
        self == Self::IMDS
    }

    /// Whether it can be asked for an identity in this way.
    pub fn honours(&self, selector: Selector<'_>) -> bool {
        self.query_field(selector).is_none_or(|(name, _)| !name.is_empty())
    }

    pub(super) fn query_field<'a>(
        &self,
        selector: Selector<'a>,
    ) -> Option<(&'static str, &'a str)> {
        let [client_id, object_id, resource_id] = self.selectors;
        match selector {
            Selector::SystemAssigned => None,
            Selector::ClientId(id) => Some((client_id, id)),
            Selector::ObjectId(id) => Some((object_id, id)),
            Selector::ResourceId(id) => Some((resource_id, id)),
        }
    }
}

impl PartialEq for IdentityHost {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

fn one_get(call: &Call<'_>, cx: &mut Context<'_>, event: Event) -> Outcome<Next> {
    match event {
        Event::Start => call.get(cx, &|_| {}),
        _ => call.conclude(cx, event),
    }
}

fn cloud_shell(call: &Call<'_>, cx: &mut Context<'_>, event: Event) -> Outcome<Next> {
    let Event::Start = event else { return call.conclude(cx, event) };
    let parts = cx.write(|out, _| {
        let url = out.text(call.url.as_str()).cut();
        let headers = out.header("Metadata", b"true").form_header().cut();
        [url, headers, out.text("resource=").encoded(call.resource.as_bytes()).cut()]
    })?;
    Ok(Next::Step(Pending::Http { post: true, peer: Peer::ManagedIdentity, parts }))
}

/// The one host that can be told of CAE, and of a token to replace.
fn service_fabric(call: &Call<'_>, cx: &mut Context<'_>, event: Event) -> Outcome<Next> {
    match event {
        Event::Start => {}
        Event::Fault(Fault::Untrusted) => return Err(&NOT_PINNED),
        _ => return call.conclude(cx, event),
    }
    if !call.url.is_https() {
        return Err(&NOT_HTTPS);
    }
    let request = cx.request;
    call.get(cx, &|out| {
        if request.enable_cae {
            out.field("xms_cc", b"cp1");
        }
        if let Some(challenged) = request.claims.and(request.challenged_token) {
            out.text("&token_sha256_to_refresh=").hex(&Sha256::digest(challenged));
        }
    })
}
