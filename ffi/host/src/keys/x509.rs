//! What it takes to find the leaf and to order its chain.

use super::asn1::{BIT_STRING, INTEGER, Reader, SEQUENCE};

pub(super) struct Certificate<'a> {
    der: &'a [u8],
    issuer: &'a [u8],
    subject: &'a [u8],
    /// The tag and the text of its expiry, which sort by time: only years from 2050 have the later tag.
    pub(super) expiry: (u8, &'a [u8]),
    pub(super) public_key: &'a [u8],
}

impl<'a> Certificate<'a> {
    pub(super) fn parse(der: &'a [u8]) -> Option<Self> {
        let mut whole = Reader(der);
        let mut signed = whole.sequence()?.sequence()?;
        let _version = signed.explicit();
        let _serial = signed.take(INTEGER)?;
        let _algorithm = signed.sequence()?;
        let issuer = signed.take(SEQUENCE)?;
        let mut validity = signed.sequence()?;
        let mut time = || validity.0.first().and_then(|&tag| Some((tag, validity.take(tag)?)));
        let (_start, expiry) = (time()?, time()?);
        let subject = signed.take(SEQUENCE)?;
        let mut key = signed.sequence()?;
        let _algorithm = key.sequence()?;
        let public_key = key.take(BIT_STRING)?.strip_prefix(&[0])?;
        whole.0.is_empty().then_some(Self { der, issuer, subject, expiry, public_key })
    }
}

/// The leaf, then each certificate's issuer as `x5c` demands, then any others.
pub(super) fn chain(mut certificates: Vec<Certificate<'_>>, leaf: usize) -> Vec<u8> {
    let (mut chain, mut next) = (Vec::new(), leaf);
    while next < certificates.len() {
        let last = certificates.remove(next);
        chain.extend_from_slice(last.der);
        next = certificates.iter().position(|it| it.subject == last.issuer).unwrap_or(0);
    }
    chain
}
