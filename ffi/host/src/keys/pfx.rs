//! The layout of a PFX (PKCS#12, RFC 7292).

use super::asn1::{CONSTRUCTED, FIRST_FIELD, INTEGER, OCTET_STRING, OID, Reader};
use super::password::Password;
use super::{Contents, Problem, StoredKey, Wiped};

const DATA: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x07\x01";
const ENCRYPTED_DATA: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x07\x06";
const KEY_BAG: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01\x01";
const ENCRYPTED_KEY_BAG: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01\x02";
const CERTIFICATE_BAG: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01\x03";

pub(super) fn read(bytes: &[u8], password: &str) -> Result<Contents, Problem> {
    let parts = || {
        let mut pfx = Reader(bytes).sequence()?;
        let _version = pfx.take(INTEGER)?;
        Some((pfx.typed()?.1.octets(OCTET_STRING)?, pfx.sequence()))
    };
    let (body, mac) = parts().ok_or(Problem::DamagedPfx)?;
    let mut password = Password::new(password);
    if let Some(mac) = mac {
        password.verify(mac, &body)?;
    }
    let mut contents = Contents::default();
    let mut safes = Reader(&body).sequence().ok_or(Problem::DamagedPfx)?;
    while !safes.0.is_empty() {
        let bags = match safes.typed().ok_or(Problem::DamagedPfx)? {
            (DATA, mut safe) => safe.octets(OCTET_STRING).ok_or(Problem::DamagedPfx)?,
            (ENCRYPTED_DATA, safe) => {
                let (algorithm, data) = encrypted(safe).ok_or(Problem::DamagedPfx)?;
                password.decrypt(algorithm, &data)?
            }
            _ => return Err(Problem::UnknownEncryption),
        };
        read_bags(&bags, &mut password, &mut contents)?;
    }
    Ok(contents)
}

/// The algorithm and the ciphertext of an `EncryptedData`.
fn encrypted(mut safe: Reader<'_>) -> Option<(Reader<'_>, Wiped)> {
    let mut data = safe.sequence()?;
    let _version = data.take(INTEGER)?;
    let mut info = data.sequence()?;
    let _kind = info.take(OID)?;
    Some((info.sequence()?, info.octets(FIRST_FIELD)?))
}

fn read_bags(
    bags: &[u8],
    password: &mut Password<'_>,
    contents: &mut Contents,
) -> Result<(), Problem> {
    let mut bags = Reader(bags).sequence().ok_or(Problem::DamagedPfx)?;
    while !bags.0.is_empty() {
        match bags.typed().ok_or(Problem::DamagedPfx)? {
            (KEY_BAG, key) => contents.keys.push(StoredKey::Pkcs8(key.0.to_vec().into())),
            (ENCRYPTED_KEY_BAG, key) => {
                contents.keys.push(StoredKey::Pkcs8(password.decrypt_key(key)?))
            }
            (CERTIFICATE_BAG, mut bag) => {
                let der = bag.typed().and_then(|(_, mut value)| value.octets(OCTET_STRING));
                contents.certificates.push(der.ok_or(Problem::DamagedCertificate)?.to_vec());
            }
            _ => {}
        }
    }
    Ok(())
}

impl<'a> Reader<'a> {
    /// A sequence of an OID and the value that it describes.
    fn typed(&mut self) -> Option<(&'a [u8], Self)> {
        let mut pair = self.sequence()?;
        Some((pair.take(OID)?, pair.explicit()?))
    }

    /// An octet string, which BER may cut into pieces.
    pub(super) fn octets(&mut self, tag: u8) -> Option<Wiped> {
        if let Some(whole) = self.take(tag) {
            return Some(whole.to_vec().into());
        }
        let mut pieces = Self(self.take(tag | CONSTRUCTED)?);
        let mut joined = Wiped::new(Vec::with_capacity(pieces.0.len()));
        while !pieces.0.is_empty() {
            joined.extend_from_slice(pieces.take(OCTET_STRING)?);
        }
        Some(joined)
    }
}
