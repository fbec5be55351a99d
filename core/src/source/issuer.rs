//! What the sources share that get their assertion from an issuer over HTTP.

use crate::error::{Outcome, Problem};
use crate::flow::{Context, Event, Pending, REJECTED, Reply, Retries};
use crate::json::{Text, Value};

pub(super) struct Issuer {
    /// Finds the assertion in a successful reply.
    pub(super) assertion: fn(Value<'_>) -> Option<Text<'_>>,
    /// What a status means with this issuer, whatever the body says.
    pub(super) refusal: fn(u16) -> Option<&'static Problem>,
}

impl Issuer {
    /// Keeps the assertion and returns `None`, or returns a retry.
    pub(super) fn conclude(&self, cx: &mut Context<'_>, event: Event) -> Outcome<Option<Pending>> {
        match event {
            Event::Reply(reply @ Reply { status: 200..=202, .. }) => {
                cx.keep_from(reply, &|reply| Ok((self.assertion)(reply))).map(|()| None)
            }
            _ => cx.refused(event, &Retries::USUAL, &REJECTED).map(Some).map_err(|problem| {
                cx.progress.details.status.and_then(self.refusal).unwrap_or(problem)
            }),
        }
    }
}
