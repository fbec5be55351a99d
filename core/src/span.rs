//! Offsets into lent memory, which a flow keeps in place of references.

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

    #[inline(never)]
    pub(crate) fn bytes(self, buffer: &[u8]) -> &[u8] {
        buffer.get(self.start..self.end).unwrap_or_default()
    }

    pub(crate) fn bytes_mut(self, buffer: &mut [u8]) -> &mut [u8] {
        buffer.get_mut(self.start..self.end).unwrap_or_default()
    }

    pub(crate) fn text(self, buffer: &[u8]) -> &str {
        as_text(self.bytes(buffer))
    }

    /// Moves these bytes down to `start`, and returns their new place.
    pub(crate) fn move_down(self, buffer: &mut [u8], start: usize) -> Self {
        if start < self.start && self.start <= self.end && self.end <= buffer.len() {
            buffer.copy_within(self.start..self.end, start);
        }
        Self::at(start, self.len())
    }
}

/// For bytes that are known to be UTF-8. Any others give an empty text.
pub(crate) fn as_text(bytes: &[u8]) -> &str {
    core::str::from_utf8(bytes).unwrap_or_default()
}
