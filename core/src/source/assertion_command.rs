//! A program that prints a federated assertion.

use super::entra::{Assertion, with_assertion};
use super::{App, Source, program};
use crate::error::problems;
use crate::flow::Event;

problems! {
    NOT_A_JWT: Protocol, "the command did not print one line of visible ASCII",
        "it must print the JWT alone, and anything else to stderr";
}

/// Proves `app`'s identity with what `command` prints. It runs for every exchange, with
/// `audience` in `AZTOKEN_AUDIENCE`.
pub fn assertion_command<'a>(
    app: App<'a>,
    command: &'a [&'a str],
    audience: &'a str,
) -> impl Source + 'a {
    with_assertion(app, Assertion::Fresh, move |cx, event| {
        if let Event::Start = event {
            return program::run(cx, command, |out| {
                _ = out.text("AZTOKEN_AUDIENCE=").words(&[audience])
            })
            .map(Some);
        }
        let output = program::output(cx, event, &program::NOT_FOUND, |_, _| &program::FAILED)?;
        cx.keep_line(output, &NOT_A_JWT).map(|()| None)
    })
}
