//! What rebuilds a credential in an engine that was restored from a backup.

use aztoken_engine::CacheId;
use aztoken_settings::secret::Secret;
use aztoken_settings::{Answer, json};
use serde::{Deserialize, Serialize};

/// With its settings and variables, this is all that made a credential what it is.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Resumption {
    pub(crate) answers: Vec<Answer>,
    pub(crate) cache_id: Option<CacheId>,
}

/// Only a resumable session has one, so that other programs link none of this code.
#[derive(Clone, Copy)]
pub(crate) struct ResumptionCodec {
    pub(crate) read: fn(&str) -> Option<Resumption>,
    pub(crate) write: fn(&Resumption) -> Secret,
}

pub(crate) const CODEC: ResumptionCodec =
    ResumptionCodec { read: |text| serde_json::from_str(text).ok(), write: json::write };
