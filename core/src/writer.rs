//! Text written into lent memory, and offsets that find it again.

/// A part of a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Span {
    pub(crate) const fn at(start: usize, len: usize) -> Self {
        Self { start, end: start.saturating_add(len) }
    }

    /// Where `part`, which was borrowed from `buffer`, lies in it.
    pub(crate) fn locate(part: &[u8], buffer: &[u8]) -> Self {
        Self::at(part.as_ptr().addr().wrapping_sub(buffer.as_ptr().addr()), part.len())
    }

    pub(crate) const fn len(self) -> usize {
        self.end.saturating_sub(self.start)
    }

    pub(crate) const fn shifted(self, by: usize) -> Self {
        Self::at(self.start.saturating_add(by), self.len())
    }

    pub(crate) fn bytes(self, buffer: &[u8]) -> &[u8] {
        buffer.get(self.start..self.end).unwrap_or_default()
    }

    pub(crate) fn text(self, buffer: &[u8]) -> &str {
        core::str::from_utf8(self.bytes(buffer)).unwrap_or_default()
    }

    /// Moves these bytes down to `start`, and returns their new place.
    pub(crate) fn move_down(self, buffer: &mut [u8], start: usize) -> Self {
        if start <= self.start && self.start <= self.end && self.end <= buffer.len() {
            buffer.copy_within(self.start..self.end, start);
        }
        Self::at(start, self.len())
    }
}

/// Appends to a buffer. Past the end it only counts, so that the size needed is known.
pub(crate) struct Writer<'a> {
    buffer: &'a mut [u8],
    len: usize,
    mark: usize,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, len: 0, mark: 0 }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// What was written since the last cut.
    pub(crate) fn cut(&mut self) -> Span {
        Span { start: core::mem::replace(&mut self.mark, self.len), end: self.len }
    }

    pub(crate) fn byte(&mut self, byte: u8) -> &mut Self {
        if let Some(place) = self.buffer.get_mut(self.len) {
            *place = byte;
        }
        self.len = self.len.saturating_add(1);
        self
    }

    #[inline(never)]
    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        bytes.iter().fold(self, |out, &byte| out.byte(byte))
    }

    pub(crate) fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    /// Percent-encodes all but RFC 3986's unreserved characters.
    #[inline(never)]
    pub(crate) fn encoded(&mut self, bytes: &[u8]) -> &mut Self {
        let hex = |nibble| hex_digit(nibble).to_ascii_uppercase();
        bytes.iter().fold(self, |out, &byte| {
            if byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_' | b'~') {
                out.byte(byte)
            } else {
                out.byte(b'%').byte(hex(byte >> 4)).byte(hex(byte & 15))
            }
        })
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
        self.header("Content-Type", b"application/x-www-form-urlencoded")
    }

    /// A program's arguments or variables, each ended by a NUL.
    pub(crate) fn words(&mut self, words: &[&str]) -> &mut Self {
        words.iter().fold(self, |out, word| out.text(word).byte(0))
    }

    pub(crate) fn hex(&mut self, bytes: &[u8]) -> &mut Self {
        bytes
            .iter()
            .fold(self, |out, &byte| out.byte(hex_digit(byte >> 4)).byte(hex_digit(byte & 15)))
    }

    pub(crate) fn guid(&mut self, bytes: &[u8; 16]) -> &mut Self {
        bytes.iter().enumerate().fold(self, |out, (index, &byte)| {
            out.text(if matches!(index, 4 | 6 | 8 | 10) { "-" } else { "" }).hex(&[byte])
        })
    }

    pub(crate) fn base64<E: base64ct::Encoding>(&mut self, bytes: &[u8]) -> &mut Self {
        bytes
            .chunks(48)
            .fold(self, |out, chunk| out.text(E::encode(chunk, &mut [0; 64]).unwrap_or_default()))
    }

    pub(crate) fn json_string(&mut self, text: &str) -> &mut Self {
        let escaped = text.bytes().fold(self.byte(b'"'), |out, byte| match byte {
            b'"' | b'\\' | 0..b' ' => out.text("\\u00").hex(&[byte]),
            _ => out.byte(byte),
        });
        escaped.byte(b'"')
    }
}

/// The digits of `number`, without the weight of `core::fmt`.
pub(crate) fn decimal(number: usize) -> heapless::Vec<u8, 20> {
    let rests = core::iter::successors(Some(number), |rest| (*rest >= 10).then_some(rest / 10));
    let mut digits = heapless::Vec::new();
    for rest in rests {
        // Twenty digits hold any `usize`.
        let _ = digits.push(b'0' | (rest % 10) as u8);
    }
    digits.reverse();
    digits
}

fn hex_digit(nibble: u8) -> u8 {
    *b"0123456789abcdef".get(usize::from(nibble)).unwrap_or(&b'0')
}
