//! Writing JSON that may hold a secret, and finding out why a text is not JSON.

use std::mem;

use aztoken_core::json;
use serde::Serialize;

use crate::secret::{Secret, SecretWriter};

/// `value` on one line.
pub fn write(value: &(impl Serialize + ?Sized)) -> Secret {
    let mut out = SecretWriter::default();
    // Writing to memory fails only for a map whose keys are not strings, and we have none.
    let _ = serde_json::to_writer(&mut out, value);
    String::from_utf8(mem::take(&mut out.0)).unwrap_or_default().into()
}

/// The number of the line in which the byte at `offset` stands, from 1.
pub fn line_at(text: &[u8], offset: usize) -> usize {
    text.iter().take(offset).filter(|&&byte| byte == b'\n').count() + 1
}

/// Words that follow "the message", for text that the core's scanner refuses.
pub fn describe(error: json::Error) -> String {
    match error {
        json::Error::Syntax(offset) => format!("stops being JSON at byte {offset}"),
        json::Error::TooDeep => format!("nests deeper than {} levels", json::MAX_DEPTH),
    }
}
