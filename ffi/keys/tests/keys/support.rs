//! The test keys, and a small ASN.1 writer for variants of them.

use std::path::Path;

use asn1_rs::{Any, FromBer};
use aztoken_keys::{KeyMaterial, Problem};
use base64ct::{Base64, Encoding};

pub(crate) fn file(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/emulator/test-keys");
    std::fs::read(folder.join(name)).unwrap()
}

/// The content of a file's first PEM block with this label.
pub(crate) fn block(name: &str, label: &str) -> Vec<u8> {
    let text = String::from_utf8(file(name)).unwrap();
    let (_, body) = text.split_once(&format!("-----BEGIN {label}-----")).unwrap();
    Base64::decode_vec(&body.split_once('-').unwrap().0.replace('\n', "")).unwrap()
}

pub(crate) fn certificate() -> Vec<u8> {
    block("app.pem", "CERTIFICATE")
}

pub(crate) fn pkcs8() -> Vec<u8> {
    block("app.pem", "PRIVATE KEY")
}

pub(crate) fn pem(label: &str, der: &[u8]) -> Vec<u8> {
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", Base64::encode_string(der))
        .into()
}

/// Loads a file, checks that its key is the app's, and returns its chain.
pub(crate) fn load(bytes: &[u8], password: &str) -> Result<Vec<u8>, Problem> {
    let material = KeyMaterial::load(bytes, Some(password), true)?;
    let key = material.private_key()?;
    assert_eq!((key.pkcs1(), key.signature_len()), (&*block("pkcs1.key", "RSA PRIVATE KEY"), 256));
    Ok(material.chain().to_vec())
}

/// An element whose length takes four bytes, which BER allows and DER does not.
pub(crate) fn element(tag: u8, content: &[u8]) -> Vec<u8> {
    [&[tag, 0x84][..], &u32::try_from(content.len()).unwrap().to_be_bytes(), content].concat()
}

pub(crate) fn sequence(fields: &[&[u8]]) -> Vec<u8> {
    element(0x30, &fields.concat())
}

/// The encoded fields of a sequence.
pub(crate) fn fields(der: &[u8]) -> Vec<Vec<u8>> {
    let (mut content, mut fields) = (Any::from_ber(der).unwrap().1.data, Vec::new());
    while let Ok((rest, _)) = Any::from_ber(content) {
        fields.push(content[..content.len() - rest.len()].to_vec());
        content = rest;
    }
    fields
}
