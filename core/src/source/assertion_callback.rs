//! A federated assertion that the caller makes.

use super::entra::{Exchange, Proof};
use super::{App, Source};
use crate::error::{Outcome, problems};
use crate::flow::{Context, Heard, Pending};

problems! {
    NOT_A_JWT: Config, "the callback's assertion is not one line of visible ASCII",
        "it must return the JWT alone";
    FAILED: Unavailable, "the callback gave no assertion", "see its own error";
}

/// Proves `app`'s identity with an assertion for `audience`, which every exchange asks for with
/// [`Step::Supply`](crate::Step::Supply).
pub fn assertion_callback<'a>(app: App<'a>, audience: &'a str) -> impl Source + 'a {
    Exchange { app, proof: Callback { audience } }
}

struct Callback<'a> {
    audience: &'a str,
}

impl Proof for Callback<'_> {
    fn prove(&self, cx: &mut Context<'_>, _: &App<'_>, heard: Heard) -> Outcome<Option<Pending>> {
        match heard {
            Heard::Start => cx
                .copy_in([self.audience.as_bytes()])
                .map(|[it]| Some(Pending::SupplyAssertion(it))),
            Heard::Bytes(assertion) => cx.keep_line(assertion, &NOT_A_JWT).map(|()| None),
            _ => Err(&FAILED),
        }
    }
}
