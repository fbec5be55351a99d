//! What every file of the store has: one JSON object with a version, and a line with its checksum.

use std::ops::RangeInclusive;

use aztoken_core::json::{self, Value};

use super::digest;
use crate::binding::json::Object;
use crate::secret::Secret;

/// The version that is written.
pub(super) const VERSION: u32 = 2;

pub(super) fn begin() -> Object {
    Object::new().with("version", VERSION)
}

/// A flipped bit can leave valid JSON with a wrong token, so the second line is a checksum.
pub(super) fn seal(object: &Object) -> Secret {
    [object.as_str(), "\n", &digest(&[object.as_str().as_bytes()]), "\n"].concat().into()
}

/// `None` for a damaged file, or one of another version.
pub(super) fn open(bytes: &[u8], versions: RangeInclusive<u32>) -> Option<Value<'_>> {
    let (json, sum) = str::from_utf8(bytes).ok()?.split_once('\n')?;
    let object = json::parse(json.as_bytes())
        .ok()
        .filter(|_| sum.trim_end() == digest(&[json.as_bytes()]))?;
    versions.contains(&object.get("version")?.as_integer()?.try_into().ok()?).then_some(object)
}

/// A member that holds a token.
pub(super) fn secret(object: Value<'_>, key: &str) -> Option<Secret> {
    let text =
        object.text(key).filter(|text| text.chars().all(|letter| letter.is_ascii_graphic()))?;
    Some(Secret::from_json(text))
}
