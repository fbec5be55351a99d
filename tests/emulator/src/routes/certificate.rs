//! A certificate's assertion, at a token endpoint.

use super::Call;
use super::aadsts::Refusal;
use crate::certificate::{Flaw, Signed};

pub(super) fn is_self_issued(assertion: &str) -> bool {
    Signed::parse(assertion).is_some_and(|signed| signed.is_self_issued())
}

pub(super) fn redeem(call: &Call, client_id: &str, signed: &Signed) -> Result<(), Flaw> {
    let token_url = call.origin() + &call.request.path;
    let mut state = call.shared.lock();
    let app = state.directory.app_mut(client_id).map_err(|_| Flaw::Client)?;
    app.certificates.redeem(signed, client_id, &token_url, call.now)
}

/// The same, with Entra's errors.
pub(super) fn check(call: &Call, client_id: &str, assertion: &str) -> Result<(), Refusal> {
    let signed = Signed::parse(assertion).ok_or(Refusal::new(50027))?;
    redeem(call, client_id, &signed).map_err(|flaw| match flaw {
        Flaw::Malformed(field) => Refusal::about(50027, field),
        Flaw::Signature(reason) => Refusal::about(700027, reason),
        Flaw::Client => Refusal::new(700021),
        Flaw::Audience => Refusal::new(700023),
        Flaw::Time => Refusal::new(700024),
        Flaw::Replayed => Refusal::about(50012, "its jti was used before"),
    })
}
