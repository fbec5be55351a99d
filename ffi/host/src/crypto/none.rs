//! A build that leaves cryptography to the application.

use std::sync::Arc;

use aztoken_core::Signature;
use rustls::crypto::CryptoProvider;

pub(crate) const CAN_SIGN: bool = false;

pub(crate) fn sign_rsa(_: &[u8], _: Signature, _: &[u8], _: &mut [u8]) -> Option<()> {
    None
}

/// The one that the application has installed in rustls.
pub(crate) fn tls_provider() -> Option<Arc<CryptoProvider>> {
    CryptoProvider::get_default().cloned()
}
