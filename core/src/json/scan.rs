//! Finds where a JSON value ends, without recursion, and refuses anything outside RFC 8259.

use super::text::unescape;

/// The deepest nesting that is accepted: one bit of a `u32` for each open bracket.
pub const MAX_DEPTH: u8 = 32;

/// Why a document was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// It stops being JSON at this byte offset.
    Syntax(usize),
    /// It nests deeper than [`MAX_DEPTH`].
    TooDeep,
}

pub(super) struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    pub(super) const fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// Reads one whole value and returns its text.
    pub(super) fn value(&mut self) -> Result<&'a str, Error> {
        self.peek_token();
        let start = self.at;
        let (mut depth, mut objects) = (0_u8, 0_u32);
        loop {
            if objects & 1 == 1 {
                self.key()?;
            }
            if let Some(open @ (b'{' | b'[')) = self.peek_token() {
                if depth == MAX_DEPTH {
                    return Err(Error::TooDeep);
                }
                self.skip(1);
                depth = depth.saturating_add(1);
                objects = objects << 1 | u32::from(open == b'{');
                if self.peek_token() != Some(closer(objects)) {
                    continue;
                }
            } else {
                self.scalar()?;
            }
            while depth > 0 && self.peek_token() == Some(closer(objects)) {
                self.skip(1);
                depth = depth.saturating_sub(1);
                objects >>= 1;
            }
            if depth == 0 {
                return self.text.get(start..self.at).ok_or(self.error());
            }
            self.expect(b',')?;
        }
    }

    pub(super) fn end(&mut self) -> Result<(), Error> {
        self.peek_token().map_or(Ok(()), |_| Err(self.error()))
    }

    pub(super) fn next_token(&mut self) -> Option<u8> {
        self.peek_token().inspect(|_| self.skip(1))
    }

    fn key(&mut self) -> Result<(), Error> {
        self.string()?;
        self.expect(b':')
    }

    fn scalar(&mut self) -> Result<(), Error> {
        if self.peek_token() == Some(b'"') {
            return self.string();
        }
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let word = self.rest().split(|byte| !in_word(byte)).next().unwrap_or_default();
        if !matches!(word, b"true" | b"false" | b"null") && !is_number(word) {
            return Err(self.error());
        }
        self.skip(word.len());
        Ok(())
    }

    fn string(&mut self) -> Result<(), Error> {
        self.expect(b'"')?;
        loop {
            match self.rest().first() {
                Some(b'"') => return self.expect(b'"'),
                Some(b'\\') => self.skip(unescape(self.rest()).ok_or(self.error())?.1),
                Some(b' '..) => self.skip(1),
                _ => return Err(self.error()),
            }
        }
    }

    fn expect(&mut self, token: u8) -> Result<(), Error> {
        if self.peek_token() != Some(token) {
            return Err(self.error());
        }
        self.skip(1);
        Ok(())
    }

    /// Skips white space and returns the next byte.
    fn peek_token(&mut self) -> Option<u8> {
        while let Some(b' ' | b'\t' | b'\r' | b'\n') = self.rest().first() {
            self.skip(1);
        }
        self.rest().first().copied()
    }

    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn skip(&mut self, count: usize) {
        self.at = self.at.saturating_add(count);
    }

    const fn error(&self) -> Error {
        Error::Syntax(self.at)
    }
}

const fn closer(objects: u32) -> u8 {
    if objects & 1 == 1 { b'}' } else { b']' }
}

pub(super) fn is_number(word: &[u8]) -> bool {
    fn after_digits(text: &[u8]) -> Option<&[u8]> {
        let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        text.get(count..).filter(|_| count > 0)
    }
    let whole = match word.strip_prefix(b"-").unwrap_or(word) {
        [b'0', rest @ ..] => Some(rest),
        digits => after_digits(digits),
    };
    let fraction = match whole {
        Some([b'.', digits @ ..]) => after_digits(digits),
        other => other,
    };
    let exponent = match fraction {
        Some([b'e' | b'E', b'+' | b'-', digits @ ..] | [b'e' | b'E', digits @ ..]) => {
            after_digits(digits)
        }
        other => other,
    };
    exponent.is_some_and(<[u8]>::is_empty)
}
