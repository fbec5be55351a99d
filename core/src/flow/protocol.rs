//! What a flow needs from a source.

use super::{Context, Event, Pending};
use crate::error::Outcome;

/// Where a [`Flow`](crate::Flow) gets its token. Only the constructors in
/// [`source`](crate::source) make one.
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait Source: Protocol {}

pub(crate) trait Protocol {
    fn advance(&self, cx: &mut Context<'_>, event: Event) -> Outcome<Pending>;
}

/// Makes a source. `advance` takes the start of a try, or the answer to the last step, and names
/// the next step.
pub(crate) fn source_from(
    advance: impl Fn(&mut Context<'_>, Event) -> Outcome<Pending>,
) -> impl Source {
    FromFn(advance)
}

struct FromFn<F>(F);

impl<F: Fn(&mut Context<'_>, Event) -> Outcome<Pending>> Source for FromFn<F> {}

impl<F: Fn(&mut Context<'_>, Event) -> Outcome<Pending>> Protocol for FromFn<F> {
    fn advance(&self, cx: &mut Context<'_>, event: Event) -> Outcome<Pending> {
        (self.0)(cx, event)
    }
}
