//! A reader of ASN.1 that borrows, so that a key is never copied. It takes BER's open lengths,
//! which some exporters of PFX write.

pub(super) const INTEGER: u8 = 0x02;
pub(super) const BIT_STRING: u8 = 0x03;
pub(super) const OCTET_STRING: u8 = 0x04;
pub(super) const OID: u8 = 0x06;
pub(super) const SEQUENCE: u8 = 0x30;
pub(super) const CONSTRUCTED: u8 = 0x20;
/// `[0]`, primitive.
pub(super) const FIRST_FIELD: u8 = 0x80;

const MAX_DEPTH: u8 = 16;

/// Elements that stand back to back. Every method gives `None` for malformed input.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub(super) &'a [u8]);

impl<'a> Reader<'a> {
    /// The next element's content, if it has this tag. Otherwise nothing is consumed.
    pub(super) fn take(&mut self, tag: u8) -> Option<&'a [u8]> {
        if self.0.first() == Some(&tag) { self.nested(0) } else { None }
    }

    pub(super) fn sequence(&mut self) -> Option<Self> {
        self.take(SEQUENCE).map(Self)
    }

    /// The inside of an explicit `[0]`.
    pub(super) fn explicit(&mut self) -> Option<Self> {
        self.take(FIRST_FIELD | CONSTRUCTED).map(Self)
    }

    fn nested(&mut self, depth: u8) -> Option<&'a [u8]> {
        let (&[tag, first], rest) = self.0.split_first_chunk()?;
        let (content, rest) = match first {
            0..0x80 => rest.split_at_checked(first.into())?,
            0x80 if tag & CONSTRUCTED != 0 && depth < MAX_DEPTH => {
                let mut inside = Self(rest);
                while !inside.0.starts_with(&[0, 0]) {
                    inside.nested(depth + 1)?;
                }
                (rest.get(..rest.len() - inside.0.len())?, inside.0.get(2..)?)
            }
            0x81..=0x84 => {
                let (digits, rest) = rest.split_at_checked((first - 0x80).into())?;
                rest.split_at_checked(number(digits))?
            }
            _ => return None,
        };
        self.0 = rest;
        Some(content)
    }
}

/// A big-endian number, which saturates.
pub(super) fn number(digits: &[u8]) -> usize {
    digits.iter().fold(0, |sum: usize, &digit| sum.saturating_mul(256) | usize::from(digit))
}
