//! Text from users' files, and text for messages.

use zeroize::Zeroizing;

use crate::secret::SecretBytes;

/// The limit of a file, a document, a program's output and what a callback returns.
pub const MAX_FILE: usize = 1 << 20;

/// UTF-8 without a byte order mark, also from the UTF-16 that PowerShell's `>` writes. Bytes that
/// have no such mark stay as they are. `None` if they are not in the encoding that the mark names.
pub fn decode(bytes: SecretBytes) -> Option<SecretBytes> {
    let text = match &bytes[..] {
        [0xef, 0xbb, 0xbf, rest @ ..] => str::from_utf8(rest).ok()?.to_owned(),
        [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes)?,
        _ => return Some(bytes),
    };
    Some(text.into_bytes().into())
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, []) = bytes.as_chunks() else { return None };
    String::from_utf16(&Zeroizing::new(pairs.iter().copied().map(unit).collect::<Vec<_>>())).ok()
}

/// Undoes percent-encoding, in a buffer that never grows and so leaves no copy behind.
pub(crate) fn percent_decode(text: &str) -> SecretBytes {
    let mut bytes = SecretBytes::new(Vec::with_capacity(text.len()));
    bytes.extend(percent_encoding::percent_decode_str(text));
    bytes
}

/// `text` on one line, without anything that a terminal would obey.
pub fn printable(text: &str) -> String {
    let reorders = |letter| matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(|letter: char| letter.is_control() || reorders(letter), " ")
}

/// A list for a message.
pub fn join(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
