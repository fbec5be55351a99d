//! Signs with the key that `aztoken-keys` reads, and turns that crate's problems into errors.

use aztoken_core::Signature;
use aztoken_keys::Problem;

use crate::{Error, Result, crypto};

pub(crate) struct KeyMaterial(aztoken_keys::KeyMaterial);

impl KeyMaterial {
    pub(crate) fn load(bytes: &[u8], password: Option<&str>, needs_key: bool) -> Result<Self> {
        Ok(Self(aztoken_keys::KeyMaterial::load(bytes, password, needs_key)?))
    }

    /// The DER certificates back to back, the leaf first.
    pub(crate) fn chain(&self) -> &[u8] {
        self.0.chain()
    }

    /// The key is parsed for each signature, because the signing library's form of it cannot be wiped.
    pub(crate) fn sign(&self, scheme: Signature, message: &[u8]) -> Result<Vec<u8>> {
        let key = self.0.private_key()?;
        if !crypto::CAN_SIGN {
            return Err(Problem::BuiltWithout("`ring` or `aws-lc-rs`").into());
        }
        let mut signature = vec![0; key.signature_len()];
        crypto::sign_rsa(key.pkcs1(), scheme, message, &mut signature)
            .ok_or(Problem::CannotSign)?;
        Ok(signature)
    }
}

#[doc(hidden)]
impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::new(problem.kind(), problem.message(), problem.hint())
    }
}
