//! Reads bytes from the front, for the parsers of dates, numbers, JSON and HTTP.

/// The bytes that are still to be read.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a>(pub(crate) &'a [u8]);

impl<'a> Cursor<'a> {
    /// The next `count` bytes, or all that are left.
    pub(crate) fn take(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at_checked(count).unwrap_or((self.0, &[]));
        self.0 = rest;
        taken
    }

    /// A pointer and no generic closure, so that firmware holds one copy of the loop.
    pub(crate) fn take_while(&mut self, wanted: fn(&u8) -> bool) -> &'a [u8] {
        self.take(self.0.iter().take_while(|byte| wanted(byte)).count())
    }

    /// Skips the next `stop`, and returns what came before it. Without one, nothing is read.
    pub(crate) fn take_through(&mut self, stop: u8) -> Option<&'a [u8]> {
        let before = self.take(self.0.iter().position(|&byte| byte == stop)?);
        self.take(1);
        Some(before)
    }

    /// Skips `expected`, in any letter case, if it comes next.
    pub(crate) fn eat(&mut self, expected: &[u8]) -> bool {
        match self.0.split_at_checked(expected.len()) {
            Some((next, rest)) if next.eq_ignore_ascii_case(expected) => {
                self.0 = rest;
                true
            }
            _ => false,
        }
    }

    pub(crate) fn require(&mut self, expected: &[u8]) -> Option<()> {
        self.eat(expected).then_some(())
    }

    /// One or more decimal digits.
    pub(crate) fn digits(&mut self) -> Option<&'a [u8]> {
        Some(self.take_while(u8::is_ascii_digit)).filter(|digits| !digits.is_empty())
    }
}

/// One or more decimal digits and nothing else. Unlike `str::parse`, it refuses a sign, and a
/// number that is too large saturates.
pub(crate) fn parse_unsigned(digits: &[u8]) -> Option<usize> {
    digits.first()?;
    digits.iter().try_fold(0_usize, |sum, &digit| {
        Some(sum.saturating_mul(10).saturating_add(char::from(digit).to_digit(10)? as usize))
    })
}
