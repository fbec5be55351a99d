//! What a client must know to get an identity's tokens.

use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

/// It has no `Debug` or `Display`, so it cannot be logged by accident.
#[derive(Clone)]
pub(crate) struct Secret(Zeroizing<String>);

impl Secret {
    /// What [`parse`](Self::parse) takes: text that is safe in a URL's path and in a header.
    pub(super) const RULE: &str = "32 to 256 letters, digits, - or _";

    /// 256 random bits, in hexadecimal.
    pub(crate) fn random() -> Self {
        let mut bytes = Zeroizing::new([0; 32]);
        getrandom::getrandom(&mut *bytes).expect("the system has a source of random numbers");
        let mut text = Zeroizing::new(String::with_capacity(2 * bytes.len()));
        let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
        text.extend(digits.filter_map(|digit| char::from_digit(digit.into(), 16)));
        Self(text)
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let is_plain =
            text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        (is_plain && (32..=256).contains(&text.len())).then(|| Self(text.to_owned().into()))
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }

    /// The time that this takes depends only on the lengths.
    pub(super) fn matches(&self, offered: &[u8]) -> bool {
        self.0.as_bytes().ct_eq(offered).into()
    }
}
