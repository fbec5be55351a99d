//! RSA keys, in PKCS#1 (RFC 8017) and PKCS#8 (RFC 5208).

use std::ops::RangeInclusive;

use asn1_rs::{BerSequence, Integer, Tagged, oid};

use crate::ber::{self, AlgorithmIdentifier, Octets, SecretBytes};
use crate::problem::Problem;

const RSA_ENCRYPTION: &[u8] = &oid!(raw 1.2.840.113549.1.1.1);
/// The sizes that ring signs with. They apply to every signer, so that a key works with any of them.
const BITS: RangeInclusive<usize> = 2048..=4096;

#[derive(BerSequence)]
struct PrivateKeyInfo<'a> {
    _version: Integer<'a>,
    algorithm: AlgorithmIdentifier<'a>,
    private_key: Octets,
}

#[derive(BerSequence)]
struct RsaPrivateKey<'a> {
    _version: Integer<'a>,
    modulus: Integer<'a>,
    public_exponent: Integer<'a>,
}

#[derive(BerSequence)]
struct RsaPublicKey<'a> {
    modulus: Integer<'a>,
    public_exponent: Integer<'a>,
}

/// An RSA private key of 2048 to 4096 bits, which is wiped on drop.
pub struct PrivateKey {
    pkcs1: SecretBytes,
    bits: usize,
}

impl PrivateKey {
    /// The key as a PKCS#1 `RSAPrivateKey`. Only its modulus and public exponent have been read: the
    /// library that signs must validate the rest.
    pub fn pkcs1(&self) -> &[u8] {
        &self.pkcs1
    }

    /// The length in bytes of a signature by this key.
    pub fn signature_len(&self) -> usize {
        self.bits.div_ceil(8)
    }

    pub(crate) fn from_pkcs8(der: &[u8]) -> Result<Self, Problem> {
        let info: PrivateKeyInfo<'_> = ber::parse(der).ok_or(Problem::DamagedKey)?;
        match info.algorithm.oid.as_bytes() {
            RSA_ENCRYPTION => Self::from_pkcs1(info.private_key.0),
            _ => Err(Problem::NotRsa),
        }
    }

    pub(crate) fn from_pkcs1(pkcs1: SecretBytes) -> Result<Self, Problem> {
        let key: RsaPrivateKey<'_> = ber::parse_exact(&pkcs1).ok_or(Problem::DamagedKey)?;
        let modulus = key.modulus.as_ref();
        let leading_zeros = modulus.first().ok_or(Problem::DamagedKey)?.leading_zeros();
        let bits = modulus.len().saturating_mul(8) - leading_zeros as usize;
        if BITS.contains(&bits) { Ok(Self { pkcs1, bits }) } else { Err(Problem::KeySize(bits)) }
    }

    /// Whether `public_key`, from a certificate, is the public half of this key.
    pub(crate) fn matches(&self, public_key: &[u8]) -> bool {
        let ours = ber::parse::<RsaPrivateKey<'_>>(&self.pkcs1);
        ours.zip(ber::parse::<RsaPublicKey<'_>>(public_key)).is_some_and(|(ours, theirs)| {
            ours.modulus == theirs.modulus && ours.public_exponent == theirs.public_exponent
        })
    }
}
