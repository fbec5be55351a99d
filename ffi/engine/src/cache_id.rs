//! A fingerprint as JSON.

use aztoken_core::Fingerprint;
use aztoken_settings::secret::base64;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A [`Credential::cache_id`](crate::Credential::cache_id) that can be kept outside the engine. A weak
/// secret can be guessed from it, so keep it out of logs.
#[derive(Clone, Copy)]
pub struct CacheId(pub Fingerprint);

impl Serialize for CacheId {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        base64::serialize(self.0.as_bytes(), out)
    }
}

impl<'de> Deserialize<'de> for CacheId {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let bytes = base64::deserialize(input)?[..].try_into().map_err(de::Error::custom)?;
        Ok(Self(Fingerprint::from_bytes(bytes)))
    }
}
