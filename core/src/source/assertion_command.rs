//! A program that prints a federated assertion.

use super::entra::{Exchange, Proof};
use super::{App, Source, program};
use crate::error::{Outcome, problems};
use crate::flow::{Context, Heard, Pending};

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
    Exchange { app, proof: Command { command, audience } }
}

struct Command<'a> {
    command: &'a [&'a str],
    audience: &'a str,
}

impl Proof for Command<'_> {
    fn prove(&self, cx: &mut Context<'_>, _: &App<'_>, heard: Heard) -> Outcome<Option<Pending>> {
        if let Heard::Start = heard {
            return program::run(cx, self.command, |out| {
                _ = out.text("AZTOKEN_AUDIENCE=").words(&[self.audience])
            })
            .map(Some);
        }
        let output = program::output(cx, heard, &program::NOT_FOUND, |_, _| &program::FAILED)?;
        cx.keep_line(output, &NOT_A_JWT).map(|()| None)
    }
}
