//! Text written into lent memory.

use core::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;

use crate::http::Url;
use crate::span::Span;

/// All but RFC 3986's unreserved characters.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// Base64 is converted in blocks of these sizes, on the stack.
pub(crate) const DECODED_BLOCK: usize = 48;
pub(crate) const ENCODED_BLOCK: usize = 64;

/// Appends to a buffer. Past the end it only counts, so that the size needed is known.
pub(crate) struct Writer<'a> {
    room: core::slice::IterMut<'a, u8>,
    len: usize,
    mark: usize,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(buffer: &'a mut [u8]) -> Self {
        Self::after(0, buffer)
    }

    /// For the `room` that follows a buffer's first `len` bytes, which count as written.
    pub(crate) fn after(len: usize, room: &'a mut [u8]) -> Self {
        Self { room: room.iter_mut(), len, mark: len }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// What was written since the last cut.
    pub(crate) fn cut(&mut self) -> Span {
        Span { start: core::mem::replace(&mut self.mark, self.len), end: self.len }
    }

    pub(crate) fn byte(&mut self, byte: u8) -> &mut Self {
        if let Some(place) = self.room.next() {
            *place = byte;
        }
        self.len = self.len.saturating_add(1);
        self
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        bytes.iter().fold(self, |out, &byte| out.byte(byte))
    }

    pub(crate) fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    /// Percent-encodes `bytes`.
    pub(crate) fn encoded(&mut self, bytes: &[u8]) -> &mut Self {
        percent_encode(bytes, RESERVED).fold(self, Self::text)
    }

    /// A further field of a form or a query.
    pub(crate) fn field(&mut self, name: &str, value: &[u8]) -> &mut Self {
        self.byte(b'&').text(name).byte(b'=').encoded(value)
    }

    /// A header line. The caller has checked that `value` holds no line break.
    pub(crate) fn header(&mut self, name: &str, value: &[u8]) -> &mut Self {
        self.text(name).text(": ").bytes(value).text("\r\n")
    }

    pub(crate) fn authorization(&mut self, scheme: &str, value: &[u8]) -> &mut Self {
        self.text("Authorization: ").text(scheme).text(" ").bytes(value).text("\r\n")
    }

    pub(crate) fn form_header(&mut self) -> &mut Self {
        self.text("Content-Type: application/x-www-form-urlencoded\r\n")
    }

    /// A URL, and what must come before a further field of its query.
    pub(crate) fn open_query(&mut self, url: Url<'_>) -> &mut Self {
        self.text(url.as_str()).text(if url.has_query() { "&" } else { "?" })
    }

    /// A program's arguments or variables, each ended by a NUL.
    pub(crate) fn words(&mut self, words: &[&str]) -> &mut Self {
        words.iter().fold(self, |out, word| out.text(word).byte(0))
    }

    pub(crate) fn hex(&mut self, bytes: &[u8]) -> &mut Self {
        let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        let digits = nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16));
        digits.fold(self, |out, digit| out.byte(digit as u8))
    }

    pub(crate) fn base64<E: base64ct::Encoding>(&mut self, bytes: &[u8]) -> &mut Self {
        bytes.chunks(DECODED_BLOCK).fold(self, |out, chunk| {
            out.text(E::encode(chunk, &mut [0; ENCODED_BLOCK]).unwrap_or_default())
        })
    }

    /// serde-json-core does not tell the size of what did not fit, so then `upper_bound` counts.
    pub(crate) fn json(&mut self, value: &impl Serialize, upper_bound: usize) -> &mut Self {
        let room = core::mem::take(&mut self.room).into_slice();
        let len = serde_json_core::to_slice(value, room)
            .unwrap_or(upper_bound.max(room.len().saturating_add(1)));
        self.room = room.get_mut(len..).unwrap_or_default().iter_mut();
        self.len = self.len.saturating_add(len);
        self
    }
}

/// Upper bound on the JSON of a struct with these texts and a few short fields of fixed size.
pub(crate) fn json_size_bound<'t>(texts: impl IntoIterator<Item = &'t str>) -> usize {
    // The longest escape of one byte is `\u001F`.
    texts.into_iter().fold(256, |sum, text| sum.saturating_add(text.len().saturating_mul(6)))
}

/// Displays its parts one after another.
pub(crate) struct Concat<'a, const N: usize>(pub(crate) [&'a str; N]);

impl<const N: usize> fmt::Display for Concat<'_, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| f.write_str(part))
    }
}
