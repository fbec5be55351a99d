//! Just enough DER to split a chain of certificates and to read when one expires.

use crate::writer::Writer;
use crate::{UnixTime, date};

const SEQUENCE: u8 = 0x30;
const UTC_TIME: u8 = 0x17;

#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    tag: u8,
    content: &'a [u8],
    pub(crate) whole: &'a [u8],
}

/// The elements that stand back to back in `bytes`, up to the first that is malformed.
pub(crate) fn elements(mut bytes: &[u8]) -> impl Iterator<Item = Element<'_>> {
    core::iter::from_fn(move || {
        let (tag, len, rest) = match *bytes {
            [tag, len @ 0..=0x7f, ref rest @ ..] | [tag, 0x81, len, ref rest @ ..] => {
                (tag, len.into(), rest)
            }
            [tag, 0x82, high, low, ref rest @ ..] => {
                (tag, u16::from_be_bytes([high, low]).into(), rest)
            }
            _ => return None,
        };
        let (content, rest) = rest.split_at_checked(len)?;
        let whole = bytes.get(..bytes.len().checked_sub(rest.len())?)?;
        bytes = rest;
        Some(Element { tag, content, whole })
    })
}

/// When the first certificate of `chain` expires.
pub(crate) fn not_after(chain: &[u8]) -> Option<UnixTime> {
    let sequence =
        |bytes, nth| elements(bytes).filter(|it| it.tag == SEQUENCE).nth(nth).map(|it| it.content);
    // In the signed part, the algorithm and the issuer come before the validity.
    let validity = sequence(sequence(sequence(chain, 0)?, 0)?, 2)?;
    let time = elements(validity).nth(1)?;
    let (century, digits): (&[u8], _) = match (time.tag, time.content) {
        (UTC_TIME, digits @ [b'0'..b'5', ..]) => (b"20", digits),
        (UTC_TIME, digits) => (b"19", digits),
        (_, digits) => digits.split_at_checked(2)?,
    };
    let mut text = [0; 20];
    let mut out = Writer::new(&mut text);
    out.bytes(century);
    for (pair, punctuation) in digits.chunks(2).zip(*b"--T::Z") {
        out.bytes(pair).byte(punctuation);
    }
    date::parse_timestamp(&text).map(UnixTime::from_seconds)
}
