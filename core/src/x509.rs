//! Splits a chain of certificates, and reads when one expires.

use der::asn1::{AnyRef, GeneralizedTime, UtcTime};
use der::{Decode, Reader, SliceReader, Tag, Tagged};

use crate::UnixTime;

/// The DER elements that stand back to back in `bytes`, up to the first that is malformed.
pub(crate) fn elements(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut reader = SliceReader::new(bytes).ok();
    core::iter::from_fn(move || reader.as_mut()?.tlv_bytes().ok())
}

/// When the first certificate of `chain` expires.
pub(crate) fn not_after(chain: &[u8]) -> Option<UnixTime> {
    let signed_part = nth_sequence(nth_sequence(chain, 0)?, 0)?;
    // The algorithm and the issuer come before the validity.
    let time = elements(nth_sequence(signed_part, 2)?).nth(1)?;
    let since_epoch = match UtcTime::from_der(time) {
        Ok(time) => time.to_unix_duration(),
        Err(_) => GeneralizedTime::from_der(time).ok()?.to_unix_duration(),
    };
    since_epoch.as_secs().try_into().ok().map(UnixTime::from_seconds)
}

fn nth_sequence(bytes: &[u8], nth: usize) -> Option<&[u8]> {
    let parsed = elements(bytes).map_while(|element| AnyRef::from_der(element).ok());
    parsed.filter(|element| element.tag() == Tag::Sequence).nth(nth).map(AnyRef::value)
}
