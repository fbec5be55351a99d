//! What each source needs from the settings and the machine.

mod az_profile;
mod azure_cli;
mod job;
mod kubernetes;
mod lending;
mod managed;
mod supplied;

pub(crate) use az_profile::AzProfile;
pub(crate) use supplied::audiences_in;

use aztoken_core::source::SignIn;

use super::choice::Choice;
use super::cloud::Held;
use super::facts::Facts;
use super::layers;
use super::values::{Origin, Values};
use crate::config::Document;
use crate::net::PeerRule;
use crate::program::Launcher;
use crate::settings::Name;
use crate::{Error, Result, Source, join};
use azure_cli::AzureCli;
use job::Job;
use managed::Endpoint;
use supplied::Supplied;

/// A source, with what it took from the machine. That is boxed, since most sources take nothing.
pub(super) enum Proof {
    ClientSecret,
    ClientCertificate,
    /// With the URL of the cluster's token proxy, if that is used.
    WorkloadIdentity(Option<String>),
    KubernetesServiceAccount,
    GithubActions(Box<Job>),
    AzurePipelines(Box<Job>),
    AssertionCommand(Box<Launcher>),
    AssertionCallback,
    ManagedIdentity(Box<Endpoint>),
    ManagedIdentityFederation(Box<Endpoint>),
    AzureCli(Box<AzureCli>),
    AzureDeveloperCli(Box<Launcher>),
    DeviceCode,
    AccessToken(Box<Supplied>),
    TokenCommand(Box<Supplied>),
}

/// What a source is resolved from, and adds to.
pub(super) struct Draft<'a, 'e> {
    pub(super) choice: &'a Choice,
    pub(super) values: &'a mut Values,
    pub(super) cloud: &'a mut Held,
    pub(super) facts: &'a mut Facts<'e>,
    /// How the source's own server is reached, where that differs from the rest.
    pub(super) rule: &'a mut Option<PeerRule>,
    pub(super) document: Option<&'a Document>,
}

impl Proof {
    pub(super) fn resolve(draft: &mut Draft<'_, '_>) -> Result<Self> {
        Ok(match draft.choice.source {
            Source::ClientSecret => {
                draft.require_app(&[Name::ClientSecret, Name::ClientSecretFile])?;
                Self::ClientSecret
            }
            Source::ClientCertificate => {
                draft.require_app(&[Name::CertificateFile, Name::Certificate])?;
                Self::ClientCertificate
            }
            Source::WorkloadIdentity => {
                Self::WorkloadIdentity(kubernetes::workload_identity(draft)?)
            }
            Source::KubernetesServiceAccount => {
                kubernetes::service_account(draft)?;
                Self::KubernetesServiceAccount
            }
            Source::GithubActions => Self::GithubActions(Job::github_actions(draft)?.into()),
            Source::AzurePipelines => Self::AzurePipelines(Job::azure_pipelines(draft)?.into()),
            Source::AssertionCommand => {
                // `command` alone always means this source, whatever else is set or printed.
                draft.require_app(&[Name::Command]).map_err(|error| {
                    let other = "if it prints an access token, set source to token_command";
                    Error::config(error.message(), format!("{}; {other}", error.hint()))
                })?;
                Self::AssertionCommand(draft.facts.launcher(".")?.into())
            }
            Source::AssertionCallback => {
                draft.require_app(&[])?;
                Self::AssertionCallback
            }
            Source::ManagedIdentity => Self::ManagedIdentity(Endpoint::for_tokens(draft)?.into()),
            Source::ManagedIdentityFederation => {
                Self::ManagedIdentityFederation(Endpoint::for_assertions(draft)?.into())
            }
            Source::DeviceCode => {
                draft.values.fill(
                    Name::ClientId,
                    Some(SignIn::USUAL_CLIENT_ID),
                    Origin::Implied,
                )?;
                Self::DeviceCode
            }
            Source::AccessToken => Self::AccessToken(Box::new(Supplied::tokens(draft)?)),
            Source::TokenCommand => Self::TokenCommand(Box::new(Supplied::command(draft)?)),
            Source::AzureCli => Self::AzureCli(Box::new(AzureCli::resolve(draft)?)),
            Source::AzureDeveloperCli => {
                Self::AzureDeveloperCli(azure_cli::launcher(draft)?.into())
            }
        })
    }

    /// IMDS can be away for 70 seconds while it is updated, and a person has 15 minutes to sign in.
    pub(super) fn default_timeout_seconds(&self) -> u32 {
        match self {
            Self::DeviceCode => 900,
            _ if self.endpoint().is_some_and(Endpoint::is_imds) => 90,
            _ => 30,
        }
    }

    pub(super) fn launcher(&self) -> Option<&Launcher> {
        match self {
            Self::AssertionCommand(launcher) | Self::AzureDeveloperCli(launcher) => Some(launcher),
            Self::AzureCli(az) => Some(&az.launcher),
            Self::TokenCommand(it) => it.launcher.as_ref(),
            _ => None,
        }
    }

    pub(super) fn endpoint(&self) -> Option<&Endpoint> {
        if let Self::ManagedIdentity(it) | Self::ManagedIdentityFederation(it) = self {
            Some(it)
        } else {
            None
        }
    }

    pub(super) fn job(&self) -> Option<&Job> {
        if let Self::GithubActions(job) | Self::AzurePipelines(job) = self {
            Some(job)
        } else {
            None
        }
    }
}

impl Draft<'_, '_> {
    /// An app needs its ids, and one of `proofs` if there are any.
    fn require_app(&self, proofs: &[Name]) -> Result<()> {
        self.require(&[&[Name::TenantId], &[Name::ClientId], proofs])
    }

    /// One setting of each group must be set.
    fn require(&self, needs: &[&[Name]]) -> Result<()> {
        let is_missing = |any_of: &&[Name]| {
            !any_of.is_empty() && !any_of.iter().any(|&name| self.values.has(name))
        };
        let missing: Vec<_> = needs.iter().copied().filter(is_missing).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let names = join(missing.iter().map(|any_of| join(*any_of, " or ")), ", and ");
        let mut hint = format!("set {names}");
        if self.values.has(Name::UseEnvironment) {
            let variables = missing.iter().map(|any_of| layers::usual_variable(any_of[0]));
            hint += &format!(" (in the environment: {})", join(variables, ", "));
        }
        let Choice { source, reason, .. } = self.choice;
        Err(Error::config(format!("{source} needs {names} (it is used because {reason})"), hint))
    }
}
