//! JSON numbers, read without floating point, which costs a microcontroller 20 KB.

use crate::cursor::{Cursor, parse_unsigned};

pub(super) struct Number<'a> {
    is_negative: bool,
    /// The digits as they were written, with any decimal point.
    mantissa: &'a [u8],
    /// How many digits lie before the point, once the exponent has moved it.
    places: usize,
}

impl<'a> Number<'a> {
    /// `None` unless all of `text` is one number.
    pub(super) fn parse(text: &'a [u8]) -> Option<Self> {
        let mut text = Cursor(text);
        let is_negative = text.eat(b"-");
        let mantissa = text.clone().take_while(|&byte| byte.is_ascii_digit() || byte == b'.');
        let mut places = text.digits().filter(|digits| !matches!(digits, [b'0', _, ..]))?.len();
        if text.eat(b".") {
            text.digits()?;
        }
        if text.eat(b"e") {
            let shrinks = !text.eat(b"+") && text.eat(b"-");
            let shift = parse_unsigned(text.digits()?)?;
            places =
                if shrinks { places.saturating_sub(shift) } else { places.saturating_add(shift) };
        }
        text.0.is_empty().then_some(Self { is_negative, mantissa, places })
    }
}

/// The whole part of a number. One that is too large saturates.
pub(crate) fn whole_part(text: &[u8]) -> Option<i64> {
    let Number { is_negative, mantissa, places } = Number::parse(text)?;
    let mut digits = mantissa.iter().filter(|&&byte| byte != b'.');
    let mut size = 0_u64;
    // Twenty more places than there are digits saturate any number but zero.
    for _ in 0..places.min(mantissa.len().saturating_add(20)) {
        let digit = digits.next().map_or(0, |digit| digit & 15);
        size = size.saturating_mul(10).saturating_add(digit.into());
    }
    Some(match i64::try_from(size) {
        Ok(size) if is_negative => size.wrapping_neg(),
        Ok(size) => size,
        Err(_) if is_negative => i64::MIN,
        Err(_) => i64::MAX,
    })
}
