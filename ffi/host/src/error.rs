//! The one error type.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use aztoken_core::{ErrorKind, Failure};

use crate::redact::printable;

/// The result of anything here that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong and what to change. It holds no secret, so it is safe to log.
#[derive(Clone, Debug)]
pub struct Error {
    facts: Arc<Facts>,
    retry_after_millis: Option<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Facts {
    kind: ErrorKind,
    message: String,
    hint: String,
    pub(crate) aadsts: Option<u32>,
    pub(crate) status: Option<u16>,
    pub(crate) correlation_id: Option<String>,
    pub(crate) claims: Option<String>,
    pub(crate) source_is_absent: bool,
    would_wait: bool,
}

impl Error {
    /// An error of your own, such as a callback's. Known secrets are struck out of a callback's.
    pub fn new(kind: ErrorKind, message: impl AsRef<str>, hint: impl AsRef<str>) -> Self {
        let (message, hint) = (printable(message.as_ref()), printable(hint.as_ref()));
        let facts = Facts {
            kind,
            message,
            hint,
            aadsts: None,
            status: None,
            correlation_id: None,
            claims: None,
            source_is_absent: false,
            would_wait: false,
        };
        Self { facts: Arc::new(facts), retry_after_millis: None }
    }

    pub(crate) fn config(message: impl AsRef<str>, hint: impl AsRef<str>) -> Self {
        Self::new(ErrorKind::Config, message, hint)
    }

    pub(crate) fn of(failure: Failure) -> Self {
        Self::new(failure.kind(), failure.to_string(), failure.hint())
    }

    /// For settings that must not wait. Their caller tries again on a thread that may.
    pub(crate) fn would_wait() -> Self {
        let mut error =
            Self::new(ErrorKind::Unavailable, "the cloud is not known yet", "try again");
        error.facts_mut().would_wait = true;
        error
    }

    pub(crate) fn is_would_wait(&self) -> bool {
        self.facts.would_wait
    }

    pub(crate) fn source_is_absent(&self) -> bool {
        self.facts.source_is_absent
    }

    pub(crate) fn facts_mut(&mut self) -> &mut Facts {
        Arc::make_mut(&mut self.facts)
    }

    pub(crate) fn map_texts(mut self, change: impl Fn(&str) -> String) -> Self {
        let facts = self.facts_mut();
        (facts.message, facts.hint) = (change(&facts.message), change(&facts.hint));
        self
    }

    pub(crate) fn retrying_after(self, millis: Option<u32>) -> Self {
        Self { retry_after_millis: millis, ..self }
    }

    pub(crate) fn retry_after_millis(&self) -> Option<u32> {
        self.retry_after_millis
    }

    /// What a caller can do about it.
    pub fn kind(&self) -> ErrorKind {
        self.facts.kind
    }

    /// What happened, in one line.
    pub fn message(&self) -> &str {
        &self.facts.message
    }

    /// What to change.
    pub fn hint(&self) -> &str {
        &self.facts.hint
    }

    /// Entra's error number.
    pub fn aadsts(&self) -> Option<u32> {
        self.facts.aadsts
    }

    /// The status of the reply that caused it.
    pub fn status(&self) -> Option<u16> {
        self.facts.status
    }

    /// The id that finds the request in Entra's sign-in log.
    pub fn correlation_id(&self) -> Option<&str> {
        self.facts.correlation_id.as_deref()
    }

    /// The JSON claims that Conditional Access demands, to hand back to the user's client.
    pub fn claims(&self) -> Option<&str> {
        self.facts.claims.as_deref()
    }

    /// For how long this error is replayed without a new request.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after_millis.map(|millis| Duration::from_millis(millis.into()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (hint: {})", self.message(), self.hint())
    }
}

impl std::error::Error for Error {}
