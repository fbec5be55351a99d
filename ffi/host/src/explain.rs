//! Turns a flow's failure into an error that says what to change.

use aztoken_core::jwt::Claims;
use aztoken_core::{ErrorKind, Report, aadsts};

use crate::Error;
use crate::plan::Plan;
use crate::redact::{echoes, scrub};
use crate::secret::SecretBytes;

/// Real claims fit in a header. The limit bounds the search for a secret in them.
const LONGEST_CLAIMS: usize = 16 << 10;

/// What the host knows about the flow's last step.
#[derive(Default)]
pub(crate) struct Circumstances {
    /// The host, path or program.
    pub(crate) target: String,
    /// The system's words, if the step could not be done.
    pub(crate) cause: Option<String>,
}

pub(crate) fn explain(
    report: &Report<'_>,
    plan: &Plan,
    last: &Circumstances,
    token: Option<&str>,
) -> Error {
    let failure = report.failure;
    let secrets: Vec<_> =
        plan.secrets().chain(token).map(str::as_bytes).chain([report.proof]).collect();
    let quote = |text: &dyn ToString| scrub(&text.to_string(), &secrets);
    let reply = report.reply();
    let known =
        failure.aadsts().and_then(aadsts::explain).filter(|_| failure.expired_at().is_none());

    let mut message = failure.aadsts().map(|code| format!("AADSTS{code}: ")).unwrap_or_default();
    message +=
        &known.as_ref().map_or_else(|| failure.to_string(), |known| known.meaning.to_owned());
    let context = [
        Some(last.target.clone()).filter(|target| !target.is_empty()),
        failure.status().map(|status| format!("HTTP {status}")),
        failure.aadsts().map(|_| format!("cloud {}", plan.cloud().name())),
    ];
    let context: Vec<_> = context.into_iter().flatten().collect();
    if !context.is_empty() {
        message += &format!(" ({})", context.join(", "));
    }
    let said = reply.filter(|_| known.is_none()).and_then(|reply| {
        reply.description().map(|words| quote(&words)).or_else(|| Some(quote(&reply.code()?)))
    });
    if let Some(words) = said.or_else(|| Some(quote(last.cause.as_ref()?))) {
        message += &format!(": {words}");
    }

    let mut hint = known.map_or(failure.hint(), |known| known.hint).to_owned();
    // Without a code the refusal is an issuer's, and the proof is not the assertion.
    if failure.kind() == ErrorKind::Rejected && failure.aadsts().is_some() {
        hint.extend(describe_assertion(report.proof));
    }

    let mut error = Error::new(failure.kind(), message, hint);
    let facts = error.facts_mut();
    (facts.aadsts, facts.status) = (failure.aadsts(), failure.status());
    facts.correlation_id = reply
        .and_then(|reply| Some(quote(&reply.correlation_id()?)))
        .or_else(|| Some(quote(&String::from_utf8_lossy(report.trace_id()?))));
    let claims = reply.and_then(|reply| Some(reply.claims()?.to_string()));
    // Claims go back to a server unchanged, so they are kept whole or not at all.
    facts.claims = claims.filter(|it| it.len() <= LONGEST_CLAIMS && !echoes(it, &secrets));
    error.retrying_after(failure.retry_after_millis())
}

/// The three values that a federated credential must match exactly.
fn describe_assertion(proof: &[u8]) -> Option<String> {
    let mut scratch = SecretBytes::new(vec![0; proof.len()]);
    let claims = Claims::decode(proof, &mut scratch).ok()?;
    let audiences: Vec<_> = claims.audiences().map(|audience| audience.to_string()).collect();
    let (issuer, subject, audience) =
        (claims.text("iss")?, claims.text("sub")?, audiences.join(", "));
    // A certificate's assertion is its own issuer, and matches no federated credential.
    (issuer.to_string() != subject.to_string()).then(|| {
        format!("; the assertion has issuer {issuer}, subject {subject} and audience {audience}")
    })
}
