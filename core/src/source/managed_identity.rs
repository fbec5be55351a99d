//! The identity that Azure gives to a machine, from the endpoint on that machine.

use super::{Protocol, Source};
use crate::error::{Outcome, problems};
use crate::flow::{Context, Heard, Pending, Reply, Retries};
use crate::http::{Peer, Url};
use crate::json::Value;
use crate::request::is_visible;

problems! {
    BAD_ENDPOINT: Config, "the managed-identity endpoint is not a URL",
        "msi_endpoint or IDENTITY_ENDPOINT must be a full http or https URL";
    BAD_HEADER: Config, "the endpoint's secret header is missing or not visible ASCII",
        "the platform sets it in IDENTITY_HEADER";
    EMPTY_SELECTOR: Config, "the managed identity's id is empty", "set an id, or system_assigned";
    NOT_ASSIGNED: Rejected, "the managed-identity endpoint refused the request",
        "check the scope, assign the identity to this resource, and name it in client_id, \
         managed_identity_object_id or managed_identity_resource_id; a 403 may mean a stale \
         IDENTITY_HEADER";
    OTHER_IDENTITY: Protocol, "the endpoint answered for another identity than the one asked for",
        "assign the identity to this resource, and check that its agent supports choosing one";
    CLAIMS_IGNORED: Rejected,
        "this managed-identity host cannot carry claims, and returned the challenged token again",
        "wait until the platform renews its token, or use a federated or app credential";
}

/// The protocol of one kind of managed-identity endpoint.
pub struct IdentityHost {
    name: &'static str,
    api_version: &'static str,
    /// The header that carries the endpoint's secret.
    secret_header: Option<&'static str>,
    /// The query names of a client id, an object id and a resource id.
    selectors: [&'static str; 3],
    retries: Retries,
}

impl IdentityHost {
    /// Virtual machines, scale sets and AKS nodes.
    pub const IMDS: &'static Self = &Self {
        name: "imds",
        api_version: "2018-02-01",
        secret_header: None,
        selectors: ["client_id", "object_id", "msi_res_id"],
        // It answers 404 or 410 for up to 70 s while it is updated. These pauses add up to 74 s.
        retries: Retries {
            limit: 17,
            longest_pause_millis: 4800,
            passing: &[404, 410],
            wordless: &[],
        },
    };

    /// App Service, Functions, Container Apps and Automation.
    pub const APP_SERVICE: &'static Self = &Self {
        name: "app_service",
        api_version: "2019-08-01",
        secret_header: Some("X-IDENTITY-HEADER"),
        selectors: ["client_id", "object_id", "mi_res_id"],
        // It refuses a wrong identity header without a word.
        retries: Retries { wordless: &[401, 403], ..Retries::USUAL },
    };

    /// Every host.
    pub const ALL: &'static [&'static Self] = &[Self::IMDS, Self::APP_SERVICE];

    /// Its name in the `msi_host` setting.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Whether this is the protocol of IMDS.
    pub fn is_imds(&self) -> bool {
        self.name == Self::IMDS.name
    }
}

/// A managed-identity endpoint and how to speak to it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct IdentityEndpoint<'a> {
    /// Its protocol.
    pub host: &'static IdentityHost,
    /// Its full URL.
    pub url: &'a str,
    /// The value of its secret header, where it has one.
    pub secret: Option<&'a str>,
}

impl<'a> IdentityEndpoint<'a> {
    /// The instance metadata service at its well-known address.
    pub const IMDS: Self = Self::new(
        IdentityHost::IMDS,
        "http://169.254.169.254/metadata/identity/oauth2/token",
        None,
    );

    /// The variables by which a platform announces its endpoint.
    pub const VARIABLES: &'static [&'static str] =
        &["IDENTITY_ENDPOINT", "IDENTITY_HEADER", "MSI_ENDPOINT"];

    /// The values are checked when a flow starts.
    pub const fn new(host: &'static IdentityHost, url: &'a str, secret: Option<&'a str>) -> Self {
        Self { host, url, secret }
    }

    /// The endpoint that the platform's variables announce, or IMDS if there is none.
    pub fn detect(variable: impl Fn(&str) -> Option<&'a str>) -> Self {
        match variable("IDENTITY_ENDPOINT").or(variable("MSI_ENDPOINT")) {
            Some(url) => Self::new(IdentityHost::APP_SERVICE, url, variable("IDENTITY_HEADER")),
            None => Self::IMDS,
        }
    }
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

/// Asks `endpoint` for the token of the identity that `selector` names.
pub fn managed_identity<'a>(
    endpoint: IdentityEndpoint<'a>,
    selector: Selector<'a>,
) -> impl Source + 'a {
    ManagedIdentity { endpoint, selector }
}

struct ManagedIdentity<'a> {
    endpoint: IdentityEndpoint<'a>,
    selector: Selector<'a>,
}

impl Source for ManagedIdentity<'_> {}

impl Protocol for ManagedIdentity<'_> {
    fn advance(&self, cx: &mut Context<'_>, heard: Heard) -> Outcome<Pending> {
        let challenged = cx.request.claims.and(cx.request.challenged_token);
        match heard {
            Heard::Start => self.get(cx, cx.request.resource()?),
            Heard::Reply(reply @ Reply { status: 200, .. }) => cx.accept(reply, &|reply| {
                self.check_echo(reply)?;
                match reply.text("access_token").zip(challenged) {
                    Some((token, challenged)) if token.is(challenged) => Err(&CLAIMS_IGNORED),
                    _ => Ok(()),
                }
            }),
            _ => cx.refused(heard, &self.endpoint.host.retries, &NOT_ASSIGNED),
        }
    }
}

impl<'a> ManagedIdentity<'a> {
    fn selection(&self) -> Option<(&'static str, &'a str)> {
        let [client_id, object_id, resource_id] = self.endpoint.host.selectors;
        match self.selector {
            Selector::SystemAssigned => None,
            Selector::ClientId(id) => Some((client_id, id)),
            Selector::ObjectId(id) => Some((object_id, id)),
            Selector::ResourceId(id) => Some((resource_id, id)),
        }
    }

    fn get(&self, cx: &mut Context<'_>, resource: &str) -> Outcome<Pending> {
        let IdentityEndpoint { host, url, secret } = self.endpoint;
        let has_query = Url::parse(url).ok_or(&BAD_ENDPOINT)?.has_query();
        let secret = secret.unwrap_or_default().as_bytes();
        if host.secret_header.is_some() && !is_visible(secret) {
            return Err(&BAD_HEADER);
        }
        if self.selection().is_some_and(|(_, id)| id.is_empty()) {
            return Err(&EMPTY_SELECTOR);
        }
        let parts = cx.write(|out, _| {
            out.text(url).text(if has_query { "&" } else { "?" });
            out.text("api-version=").text(host.api_version).field("resource", resource.as_bytes());
            if let Some((name, id)) = self.selection() {
                out.field(name, id.as_bytes());
            }
            let url = out.cut();
            out.header("Metadata", b"true");
            if let Some(name) = host.secret_header {
                out.header(name, secret);
            }
            [url, out.cut(), out.cut()]
        })?;
        Ok(Pending::Http { post: false, peer: Peer::ManagedIdentity, parts })
    }

    fn check_echo(&self, reply: Value<'_>) -> Outcome<()> {
        let Some((name, id)) = self.selection() else { return Ok(()) };
        let same = reply.text(name).is_none_or(|echo| echo.is_ignoring_case(id));
        if same { Ok(()) } else { Err(&OTHER_IDENTITY) }
    }
}
