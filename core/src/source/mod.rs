//! The ways to prove an identity.
//!
//! Each has its own file and constructor, and nothing names them all, so a program links only
//! those that it uses.

mod client_secret;
mod entra;
mod managed_identity;
mod material;
mod workload_identity;

pub use client_secret::client_secret;
pub use entra::App;
pub use managed_identity::{IdentityEndpoint, IdentityHost, Selector, managed_identity};
pub use material::Material;
pub use workload_identity::workload_identity;

use crate::error::Outcome;
use crate::flow::{Context, Heard, Pending};

/// Where a [`Flow`](crate::Flow) gets its token. Only this module's constructors make one.
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait Source: Protocol {}

pub(crate) trait Protocol {
    /// Takes the answer to the last step, or the start of a try, and names the next step.
    fn advance(&self, cx: &mut Context<'_>, heard: Heard) -> Outcome<Pending>;
}
