//! The result of a call that writes.

use serde::{Serialize, Serializer};

/// What a call did, or in a dry run would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It was missing.
    Created,
    /// It was there, with other values.
    Updated,
    /// It was there.
    Removed,
    /// All was as it should be.
    Unchanged,
}

impl Outcome {
    /// Its name in JSON.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Updated => "updated",
            Self::Removed => "removed",
            Self::Unchanged => "unchanged",
        }
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.name())
    }
}

/// The result of a call that writes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Change<T> {
    /// What was done.
    pub outcome: Outcome,
    /// What it was done to. In a dry run, ids that only the server can give are empty.
    #[serde(flatten)]
    pub value: T,
}
