//! Text and bytes that are wiped on drop and never printed.

use std::fmt;
use std::ops::Deref;

use aztoken_core::json::Text;
use zeroize::Zeroizing;

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Secret(Zeroizing<String>);

impl<T: Into<String>> From<T> for Secret {
    fn from(text: T) -> Self {
        Self(Zeroizing::new(text.into()))
    }
}

impl Deref for Secret {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[redacted]")
    }
}

impl Secret {
    /// Collects into room that is known to be enough, since growing would leave copies behind.
    pub(crate) fn collect(room: usize, letters: impl Iterator<Item = char>) -> Self {
        let mut text = String::with_capacity(room);
        text.extend(letters);
        text.into()
    }

    /// A JSON string, which is never longer for being unescaped.
    pub(crate) fn from_json(text: Text<'_>) -> Self {
        Self::collect(text.escaped().len(), text.chars())
    }
}

pub(crate) type SecretBytes = Zeroizing<Vec<u8>>;

/// Lengthens `bytes` to at least `len` without leaving a copy behind.
pub(crate) fn grow(bytes: &mut SecretBytes, len: usize) {
    if bytes.len() < len {
        let mut longer = Zeroizing::new(vec![0; len]);
        longer[..bytes.len()].copy_from_slice(bytes);
        *bytes = longer;
    }
}
