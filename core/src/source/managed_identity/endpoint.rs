//! Where a machine's managed-identity endpoint is, and how platforms announce it.

use super::{IdentityHost, arc};

const IMDS_URL: &str = "http://169.254.169.254/metadata/identity/oauth2/token";
const ARC_URL: &str = "http://127.0.0.1:40342/metadata/identity/oauth2/token";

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
    /// On Service Fabric, the SHA-1 of its certificate in hex, which the transport must pin.
    pub thumbprint: Option<&'a str>,
    /// On Azure ML, the client id that stands for the machine's own identity.
    pub default_client_id: Option<&'a str>,
    /// On Arc, the only directory whose files a challenge may name. Empty: the one on Linux.
    pub key_directory: &'a str,
}

impl<'a> IdentityEndpoint<'a> {
    /// The instance metadata service at its well-known address.
    pub const IMDS: Self = Self::new(IdentityHost::IMDS, IMDS_URL, None);

    /// Arc's agent at its well-known address, with its directory on Linux.
    pub const ARC: Self = Self {
        key_directory: arc::LINUX_KEY_DIRECTORY,
        ..Self::new(IdentityHost::ARC, ARC_URL, None)
    };

    /// The variables that [`detect`](Self::detect) and [`at`](Self::at) read.
    pub const VARIABLES: &'static [&'static str] = &[
        "IDENTITY_ENDPOINT",
        "IDENTITY_HEADER",
        "IDENTITY_SERVER_THUMBPRINT",
        "IMDS_ENDPOINT",
        "MSI_ENDPOINT",
        "MSI_SECRET",
        "DEFAULT_IDENTITY_CLIENT_ID",
    ];

    /// The values are checked when a flow starts.
    pub const fn new(host: &'static IdentityHost, url: &'a str, secret: Option<&'a str>) -> Self {
        Self { host, url, secret, thumbprint: None, default_client_id: None, key_directory: "" }
    }

    /// The endpoint that the platform's variables announce, or IMDS if there is none.
    pub fn detect(variable: impl Fn(&str) -> Option<&'a str>) -> Self {
        let has = |name| variable(name).is_some();
        let (host, url) = match (variable("IDENTITY_ENDPOINT"), variable("MSI_ENDPOINT")) {
            (Some(url), _) if has("IDENTITY_HEADER") && has("IDENTITY_SERVER_THUMBPRINT") => {
                (IdentityHost::SERVICE_FABRIC, url)
            }
            (Some(url), _) if has("IDENTITY_HEADER") => (IdentityHost::APP_SERVICE, url),
            (_, Some(url)) if has("MSI_SECRET") => (IdentityHost::AZURE_ML, url),
            (_, Some(url)) => (IdentityHost::CLOUD_SHELL, url),
            (Some(url), _) if has("IMDS_ENDPOINT") => (IdentityHost::ARC, url),
            // A half-announced endpoint is an error about its header, and never IMDS.
            (Some(url), _) => (IdentityHost::APP_SERVICE, url),
            (None, None) => return Self::IMDS,
        };
        Self::at(host, url, variable)
    }

    /// A `host` at `url`, with whatever else it needs from the platform's variables.
    pub fn at(
        host: &'static IdentityHost,
        url: &'a str,
        variable: impl Fn(&str) -> Option<&'a str>,
    ) -> Self {
        let on = |wanted, name| variable(name).filter(|_| host == wanted);
        let secret = if host == IdentityHost::AZURE_ML { "MSI_SECRET" } else { "IDENTITY_HEADER" };
        Self {
            secret: host.secret_header.and(variable(secret)),
            thumbprint: on(IdentityHost::SERVICE_FABRIC, "IDENTITY_SERVER_THUMBPRINT"),
            default_client_id: on(IdentityHost::AZURE_ML, "DEFAULT_IDENTITY_CLIENT_ID"),
            host,
            url,
            ..Self::ARC
        }
    }
}
