//! The ways to prove an identity.
//!
//! Each has its own file and constructor, and nothing names them all, so a program links only
//! those that it uses.

mod access_token;
mod assertion_callback;
mod assertion_command;
mod azure_cli;
mod azure_developer_cli;
mod azure_pipelines;
mod client_certificate;
mod client_secret;
mod developer_tool;
mod device_code;
mod entra;
mod github_actions;
mod holder;
mod issuer;
mod kubernetes;
mod managed_identity;
mod material;
mod program;
/// For the crates of this project; not covered by the promise of compatibility.
#[doc(hidden)]
pub mod supplied;
mod token_command;
mod workload_identity;

pub use access_token::access_token;
pub use assertion_callback::assertion_callback;
pub use assertion_command::assertion_command;
#[doc(hidden)]
pub use azure_cli::AzureAccount;
pub use azure_cli::azure_cli;
pub use azure_developer_cli::azure_developer_cli;
pub use azure_pipelines::azure_pipelines;
pub use client_certificate::{Certificate, client_certificate};
pub use client_secret::client_secret;
pub use device_code::{SignIn, device_code};
pub use entra::App;
pub use github_actions::github_actions;
pub use holder::Holder;
pub use kubernetes::{ServiceAccount, kubernetes_service_account};
pub use managed_identity::{
    IdentityEndpoint, IdentityHost, Selector, managed_identity, managed_identity_federation,
};
pub use material::Material;
pub use token_command::token_command;
pub use workload_identity::workload_identity;

use crate::Failure;
use crate::error::Outcome;
use crate::flow::{Context, Heard, Pending};

/// Whether there was nobody to ask: no tool, or no sign-in. A refusal or an outage is no absence.
#[doc(hidden)]
pub fn is_absent(failure: &Failure) -> bool {
    let absences = [
        &azure_cli::NOT_INSTALLED,
        &azure_cli::SIGNED_OUT,
        &azure_developer_cli::NOT_INSTALLED,
        &azure_developer_cli::SIGNED_OUT,
        &device_code::NOBODY_TO_PROMPT,
    ];
    failure.aadsts().is_none() && absences.contains(&failure.problem)
}

/// Where a [`Flow`](crate::Flow) gets its token. Only this module's constructors make one.
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait Source: Protocol {}

pub(crate) trait Protocol {
    /// Takes the answer to the last step, or the start of a try, and names the next step.
    fn advance(&self, cx: &mut Context<'_>, heard: Heard) -> Outcome<Pending>;
}
