//! What the readers of PEM and PFX return.

use crate::ber::SecretBytes;
use crate::problem::Problem;
use crate::rsa::PrivateKey;

/// The certificates and keys of a file, in the file's order.
#[derive(Default)]
pub(crate) struct Contents {
    pub(crate) certificates: Vec<Vec<u8>>,
    pub(crate) keys: Vec<StoredKey>,
}

pub(crate) enum StoredKey {
    /// A key, or why it is unusable. The problem is reported only if the caller needs the key.
    Parsed(Result<PrivateKey, Problem>),
    /// Encrypted PKCS#8, which is decrypted only if the caller needs the key.
    Encrypted(SecretBytes),
}
