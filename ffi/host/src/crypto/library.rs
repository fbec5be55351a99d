//! aws-lc-rs or ring, which have the same API.

use std::sync::Arc;

use aztoken_core::Signature;
use rustls::crypto::{CryptoProvider, KeyProvider};
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::SigningKey;
#[cfg(feature = "aws-lc-rs")]
use {aws_lc_rs as library, rustls::crypto::aws_lc_rs as for_tls};
#[cfg(not(feature = "aws-lc-rs"))]
#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but is small and starts at once"
)]
use {ring as library, rustls::crypto::ring as for_tls};

use self::library::signature::{RSA_PKCS1_SHA256, RSA_PSS_SHA256, RsaEncoding};

pub(crate) const CAN_SIGN: bool = true;

/// `signature` must be as long as the key's modulus.
pub(crate) fn sign_rsa(
    pkcs1: &[u8],
    scheme: Signature,
    message: &[u8],
    signature: &mut [u8],
) -> Option<()> {
    let padding: &dyn RsaEncoding = match scheme {
        Signature::Ps256 => &RSA_PSS_SHA256,
        Signature::Rs256 => &RSA_PKCS1_SHA256,
        _ => return None,
    };
    let key = library::rsa::KeyPair::from_der(pkcs1).ok()?;
    key.sign(padding, &library::rand::SystemRandom::new(), message, signature).ok()
}

#[allow(deprecated, reason = "as at the import")]
pub(crate) fn tls_provider() -> Option<Arc<CryptoProvider>> {
    Some(Arc::new(CryptoProvider { key_provider: &NoKeys, ..for_tls::default_provider() }))
}

/// No client certificate is ever sent, and saying so keeps the code for their keys out.
#[derive(Debug)]
struct NoKeys;

impl KeyProvider for NoKeys {
    fn load_private_key(
        &self,
        _: PrivateKeyDer<'static>,
    ) -> Result<Arc<dyn SigningKey>, rustls::Error> {
        Err(rustls::Error::General("client certificates are not supported".into()))
    }
}
