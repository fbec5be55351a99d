//! A federated assertion that the caller makes.

use super::entra::{Assertion, with_assertion};
use super::{App, Source};
use crate::error::problems;
use crate::flow::{Event, Pending};

problems! {
    NOT_A_JWT: Config, "the callback's assertion is not one line of visible ASCII",
        "it must return the JWT alone";
    FAILED: Unavailable, "the callback gave no assertion", "see its own error";
}

/// Proves `app`'s identity with an assertion for `audience`, which every exchange asks for with
/// [`Step::Supply`](crate::Step::Supply).
pub fn assertion_callback<'a>(app: App<'a>, audience: &'a str) -> impl Source + 'a {
    with_assertion(app, Assertion::Fresh, move |cx, event| match event {
        Event::Start => {
            cx.copy_in([audience.as_bytes()]).map(|[it]| Some(Pending::SupplyAssertion(it)))
        }
        Event::Bytes(assertion) => cx.keep_line(assertion, &NOT_A_JWT).map(|()| None),
        _ => Err(&FAILED),
    })
}
