//! Why a driver cannot take a route, in words that every driver shares.

use serde::Deserialize;

use crate::error::Error;

/// A failure to connect that no retry mends.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum RouteError {
    /// The file of roots with this name cannot be read.
    UnreadableRoots { name: String, cause: String },
    /// The roots with this name hold no certificate.
    NoCertificate { name: String },
    /// The system has no roots, and no others were given.
    NoSystemRoots {},
    /// The proxy's certificate was refused. The cause names the proxy.
    UntrustedProxy { cause: String },
    /// The proxy at this host answered 407.
    ProxyLogin { host: String },
}

impl From<RouteError> for Error {
    fn from(error: RouteError) -> Self {
        let pem = "ca_file, like a cluster's CA, must be a readable file of PEM certificates";
        match error {
            RouteError::UnreadableRoots { name, cause } => {
                Self::config(format!("cannot read {name}: {cause}"), pem)
            }
            RouteError::NoCertificate { name } => {
                Self::config(format!("{name} holds no certificate"), pem)
            }
            RouteError::NoSystemRoots {} => Self::config(
                "the system has no CA certificates, so no server can be trusted",
                "install them (often the package ca-certificates), correct SSL_CERT_FILE and \
                 SSL_CERT_DIR, or name a CA in ca_file",
            ),
            RouteError::UntrustedProxy { cause } => {
                Self::config(cause, "name the proxy's CA in ca_file")
            }
            RouteError::ProxyLogin { host } => Self::config(
                format!("the proxy {host} answered 407"),
                "put USER:PASSWORD@ in the proxy's URL",
            ),
        }
    }
}
