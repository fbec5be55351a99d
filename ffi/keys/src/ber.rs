//! The ASN.1 types that several formats share. `asn1_rs` decodes them as BER, which includes DER.
//!
//! A struct that derives `BerSequence` ignores the fields after its last one, so each struct in this
//! crate ends with the last field that is used.

use asn1_rs::{Any, BerParser, BerSequence, Error, FromBer, Oid, SequenceIterator, Tag, Tagged};
use zeroize::Zeroizing;

/// The first byte of a `SEQUENCE`.
pub(crate) const SEQUENCE: u8 = 0x30;

/// Bytes that are wiped on drop. Never grow them past their capacity: that would leave a copy.
pub(crate) type SecretBytes = Zeroizing<Vec<u8>>;

/// Decodes the value at the start of `bytes`, and ignores what follows it.
pub(crate) fn parse<'a, T: FromBer<'a>>(bytes: &'a [u8]) -> Option<T> {
    T::from_ber(bytes).ok().map(|(_, value)| value)
}

/// Decodes a `SEQUENCE` that fills all of `bytes`.
pub(crate) fn parse_exact<'a, T: FromBer<'a>>(bytes: &'a [u8]) -> Option<T> {
    let (rest, value) = T::from_ber(bytes).ok()?;
    // `asn1_rs` checks the number of a tag, but not its class.
    (bytes.starts_with(&[SEQUENCE]) && rest.is_empty()).then_some(value)
}

#[derive(BerSequence)]
pub(crate) struct AlgorithmIdentifier<'a> {
    pub(crate) oid: Oid<'a>,
    #[cfg_attr(not(feature = "pfx"), expect(dead_code, reason = "only encryption has parameters"))]
    pub(crate) parameters: Option<Any<'a>>,
}

/// The content of an `OCTET STRING`. BER may split it into pieces, which `asn1_rs` does not join.
pub(crate) struct Octets(pub(crate) SecretBytes);

impl Tagged for Octets {
    const TAG: Tag = Tag::OctetString;
}

impl TryFrom<Any<'_>> for Octets {
    type Error = Error;

    fn try_from(string: Any<'_>) -> Result<Self, Error> {
        string.tag().assert_eq(Self::TAG)?;
        if string.header.is_primitive() {
            return Ok(Self(string.data.to_vec().into()));
        }
        let mut joined = SecretBytes::new(Vec::with_capacity(string.data.len()));
        for piece in SequenceIterator::<Any<'_>, BerParser>::new(string.data) {
            let piece = piece?;
            piece.tag().assert_eq(Self::TAG)?;
            piece.header.assert_primitive()?;
            joined.extend_from_slice(piece.data);
        }
        Ok(Self(joined))
    }
}
