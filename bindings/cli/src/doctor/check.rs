//! One line of the checklist.

use aztoken::{Error, ErrorKind};

/// How a check ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    /// Nothing is wrong.
    Ok,
    /// Worth a look, though a token may still be issued.
    Warn,
    /// It stands in the way of a token.
    Fail,
    /// It was not checked.
    Skip,
}

impl Status {
    /// In lower case.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Warn => "warn",
            Self::Fail => "fail",
            Self::Skip => "skip",
        }
    }
}

/// One finding.
#[derive(Debug)]
pub(crate) struct Check {
    /// What was checked. No two in a checklist share it.
    pub(crate) name: &'static str,
    /// How it ended.
    pub(crate) status: Status,
    /// What was found, in one line.
    pub(crate) summary: String,
    /// The facts behind it, each with a label.
    pub(crate) details: Vec<(String, String)>,
    /// What to change.
    pub(crate) hint: Option<String>,
    /// The kind of error, if it failed.
    pub(crate) kind: Option<ErrorKind>,
}

impl Check {
    pub(super) fn new(name: &'static str, status: Status, summary: impl Into<String>) -> Self {
        Self { name, status, summary: summary.into(), details: Vec::new(), hint: None, kind: None }
    }

    pub(super) fn failed(name: &'static str, error: &Error) -> Self {
        let check = Self::new(name, Status::Fail, error.message()).hint(error.hint());
        Self { kind: Some(error.kind()), ..check }
            .details(error.correlation_id().map(|id| ("correlation id", id)))
    }

    pub(super) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub(super) fn details(
        mut self,
        details: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        self.details.extend(details.into_iter().map(|(label, text)| (label.into(), text.into())));
        self
    }
}
