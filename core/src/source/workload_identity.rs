//! A federated assertion that something else supplies, such as Kubernetes' projected file.

use super::entra::{Exchange, Proof};
use super::{App, Material, Source};
use crate::error::{Outcome, problems};
use crate::flow::{Context, Heard, Pending, Retries};
use crate::request::is_visible;

problems! {
    EMPTY_FILE: Unavailable, "the federated token's file is empty",
        "check whatever writes federated_token_file";
    BAD_TOKEN: Config, "the federated token is not one line of visible ASCII",
        "federated_token, or federated_token_file, must hold the JWT alone";
}

/// Proves `app`'s identity with a JWT from an issuer that it trusts.
pub fn workload_identity<'a>(app: App<'a>, token: Material<'a>) -> impl Source + 'a {
    Exchange { app, proof: Federated(token) }
}

struct Federated<'a>(Material<'a>);

impl Proof for Federated<'_> {
    fn prove(&self, cx: &mut Context<'_>, _: &App<'_>, heard: Heard) -> Outcome<Option<Pending>> {
        match self.0.load(cx, heard)? {
            // It may have been caught while it was being rewritten.
            None if cx.kept().is_empty() && self.is_renewable() => {
                cx.retry(&Retries::USUAL, &EMPTY_FILE).map(Some)
            }
            None if !is_visible(cx.kept()) => Err(&BAD_TOKEN),
            step => Ok(step),
        }
    }

    fn is_renewable(&self) -> bool {
        matches!(self.0, Material::File(_))
    }
}
