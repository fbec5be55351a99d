//! PEM, and bare base64. Lines may have any width, and the line breaks may be missing.

use base64ct::{Base64, Encoding};

use crate::ber::SecretBytes;
use crate::contents::{Contents, StoredKey};
use crate::problem::Problem;
use crate::rsa::PrivateKey;

const BEGIN: &[u8] = b"-----BEGIN ";
const DASHES: &[u8] = b"-----";

pub(crate) fn is_pem(bytes: &[u8]) -> bool {
    split(bytes, BEGIN).is_some()
}

/// Text between the blocks, and blocks of other kinds, are skipped.
pub(crate) fn read(mut text: &[u8]) -> Result<Contents, Problem> {
    let mut contents = Contents::default();
    while let Some((_, block)) = split(text, BEGIN) {
        let (label, rest) = split(block, DASHES).ok_or(Problem::DamagedPem)?;
        let (body, rest) = split(rest, b"-----END ").ok_or(Problem::DamagedPem)?;
        text = rest;
        let der = || base64(body).ok_or(Problem::DamagedPem);
        contents.keys.push(match label {
            b"CERTIFICATE" => {
                contents.certificates.push(der()?.to_vec());
                continue;
            }
            b"EC PRIVATE KEY" | b"DSA PRIVATE KEY" => StoredKey::Parsed(Err(Problem::NotRsa)),
            _ if split(body, b"DEK-Info:").is_some() => StoredKey::Parsed(Err(Problem::DekInfo)),
            b"RSA PRIVATE KEY" => StoredKey::Parsed(PrivateKey::from_pkcs1(der()?)),
            b"PRIVATE KEY" => StoredKey::Parsed(PrivateKey::from_pkcs8(&der()?)),
            b"ENCRYPTED PRIVATE KEY" => StoredKey::Encrypted(der()?),
            _ => continue,
        });
    }
    Ok(contents)
}

/// Decodes base64 that may be broken into lines.
pub(crate) fn base64(text: &[u8]) -> Option<SecretBytes> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let mut bytes = SecretBytes::new(Vec::with_capacity(text.len()));
    bytes.extend(text.iter().filter(|byte| !byte.is_ascii_whitespace()));
    let len = Base64::decode_in_place(&mut bytes).ok()?.len();
    bytes.truncate(len);
    Some(bytes)
}

/// The text before and after the first `mark`.
fn split<'a>(text: &'a [u8], mark: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let at = text.windows(mark.len()).position(|window| window == mark)?;
    Some((text.get(..at)?, text.get(at + mark.len()..)?))
}
