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
    /// A federated assertion, such as the file that Kubernetes projects.
    WorkloadIdentity "workload_identity",
    /// The identity that Azure gives to this machine.
    ManagedIdentity "managed_identity",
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
