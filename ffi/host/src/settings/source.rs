//! The names of the sources.

use std::fmt;
use std::str::FromStr;

use crate::{Error, join};

macro_rules! sources {
    ($(#[doc = $help:literal] $source:ident $name:literal,)+) => {
        /// A way to prove an identity. A credential has exactly one: there is no chain.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Source { $(#[doc = $help] $source,)+ }

        impl Source {
            /// Every source.
            pub const ALL: &'static [Self] = &[$(Self::$source),+];

            /// Its value in the `source` setting.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$source => $name,)+ }
            }

            pub(crate) const fn name_with_nul(self) -> &'static str {
                match self { $(Self::$source => concat!($name, "\0"),)+ }
            }
        }
    };
}

sources! {
    /// An app's secret.
    ClientSecret "client_secret",
    /// An app's certificate and its key.
    ClientCertificate "client_certificate",
    /// A federated assertion, such as the file that Kubernetes projects.
    WorkloadIdentity "workload_identity",
    /// A named Kubernetes service account, through the TokenRequest API.
    KubernetesServiceAccount "kubernetes_service_account",
    /// A GitHub Actions job's OIDC token.
    GithubActions "github_actions",
    /// An Azure Pipelines service connection's OIDC token.
    AzurePipelines "azure_pipelines",
    /// A program that prints a federated assertion.
    AssertionCommand "assertion_command",
    /// A callback that returns a federated assertion.
    AssertionCallback "assertion_callback",
    /// The identity that Azure gives to this machine.
    ManagedIdentity "managed_identity",
    /// An app that trusts one of this machine's user-assigned identities.
    ManagedIdentityFederation "managed_identity_federation",
    /// Whoever is signed in to `az`.
    AzureCli "azure_cli",
    /// Whoever is signed in to `azd`.
    AzureDeveloperCli "azure_developer_cli",
    /// A person who signs in once, with a code on another device.
    DeviceCode "device_code",
    /// Access tokens that were got elsewhere.
    AccessToken "access_token",
    /// A program that prints an access token.
    TokenCommand "token_command",
}

impl Source {
    /// Whether it ends with an app's proof at the token endpoint.
    pub(crate) fn proves_app(self) -> bool {
        super::Name::UserAssertion.setting().is_used_by(self)
    }
}

impl FromStr for Source {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let wanted = name.replace('-', "_");
        Self::ALL
            .iter()
            .copied()
            .find(|source| source.name().eq_ignore_ascii_case(&wanted))
            .ok_or_else(|| {
                Error::config(
                    format!("there is no source {name:.64}"),
                    format!("set source to one of {}", join(Self::ALL, ", ")),
                )
            })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
