//! JSON strings, unescaped as they are read. serde-json-core's unescaper refuses surrogate pairs.

use core::fmt::{self, Write};

use serde::Deserialize;
use serde_json_core::str::EscapedStr;

use crate::span::Span;

/// The content of a JSON string. It displays unescaped.
#[derive(Clone, Copy, Deserialize)]
#[serde(transparent)]
pub struct Text<'a>(#[serde(borrow)] EscapedStr<'a>);

impl<'a> Text<'a> {
    pub(super) const fn new(escaped: &'a str) -> Self {
        Self(EscapedStr(escaped))
    }

    /// The content as it was written, escapes included.
    pub const fn escaped(self) -> &'a str {
        self.0.0
    }

    /// The unescaped characters.
    pub fn chars(self) -> impl Iterator<Item = char> + Clone {
        let mut rest = self.escaped();
        core::iter::from_fn(move || next_char(&mut rest))
    }

    /// Whether it equals `other`.
    pub fn is(self, other: &str) -> bool {
        self.equals(other, |letter| letter)
    }

    /// Whether it equals `other` but for the case of ASCII letters.
    pub fn is_ignoring_case(self, other: &str) -> bool {
        self.equals(other, |letter| letter.to_ascii_lowercase())
    }

    fn equals(self, other: &str, fold: fn(char) -> char) -> bool {
        self.chars().map(fold).eq(other.chars().map(fold))
    }

    /// The unescaped text, if it fits.
    pub(crate) fn to_fixed<const N: usize>(self) -> Option<heapless::String<N>> {
        let mut text = heapless::String::new();
        self.chars().try_for_each(|letter| text.push(letter)).ok()?;
        Some(text)
    }

    /// The same for a date or a number.
    pub(crate) fn short(self) -> Option<heapless::Vec<u8, 48>> {
        self.to_fixed().map(heapless::String::into_bytes)
    }

    /// Unescapes the ASCII string at `span` where it lies. `None` if it is not ASCII.
    pub(crate) fn unescape_in_place(buffer: &mut [u8], span: Span) -> Option<Span> {
        let (mut read, mut write) = (span.start, span.start);
        while let Some(rest @ [first, ..]) = buffer.get(read..span.end) {
            let (letter, len) =
                if *first == b'\\' { unescape(rest)? } else { (char::from(*first), 1) };
            *buffer.get_mut(write)? = u8::try_from(letter).ok().filter(u8::is_ascii)?;
            (read, write) = (read.saturating_add(len), write.saturating_add(1));
        }
        Some(Span { start: span.start, end: write })
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.chars().try_for_each(|letter| f.write_char(letter))
    }
}

fn next_char(rest: &mut &str) -> Option<char> {
    let (letter, len) = match rest.chars().next()? {
        '\\' => unescape(rest.as_bytes())?,
        letter => (letter, letter.len_utf8()),
    };
    *rest = rest.get(len..)?;
    Some(letter)
}

/// The character that the escape at the start of `bytes` stands for, and the escape's length.
pub(super) fn unescape(bytes: &[u8]) -> Option<(char, usize)> {
    if let Some(first) = code_unit(bytes) {
        let second = bytes.get(6..).and_then(code_unit);
        let letter = char::decode_utf16([first].into_iter().chain(second)).next()?.ok()?;
        return Some((letter, letter.len_utf16().saturating_mul(6)));
    }
    let [b'\\', name, ..] = bytes else { return None };
    let letter = match name {
        b'"' | b'\\' | b'/' => char::from(*name),
        b'b' => '\x08',
        b'f' => '\x0C',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => return None,
    };
    Some((letter, 2))
}

fn code_unit(bytes: &[u8]) -> Option<u16> {
    let [b'\\', b'u', digits @ ..] = bytes.first_chunk::<6>()? else { return None };
    digits
        .iter()
        .try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}
