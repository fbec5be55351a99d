//! Proofs that the application makes itself.

use std::pin::Pin;
use std::time::Duration;

use aztoken_core::Signature;
use aztoken_settings::secret::SecretBytes;
use aztoken_settings::{Callbacks, Result};

/// A future of any type.
pub type BoxFuture<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// How a credential reaches the application's callbacks.
pub struct CallbackHandler {
    /// Which ones it has.
    pub present: Callbacks,
    /// Credentials with equal settings and an equal key share their tokens. Without a key, one whose
    /// callback proves the identity, or that signs a person in, shares with no other.
    pub key: Option<String>,
    /// Asks one of them.
    pub ask: Box<dyn Fn(CallbackRequest) -> BoxFuture<Result<SecretBytes>> + Send + Sync>,
}

/// What a callback is asked for.
#[expect(missing_docs, reason = "the fields are the callback's arguments")]
pub enum CallbackRequest {
    /// A federated assertion.
    Assertion { audience: String, timeout: Duration },
    /// A signature.
    Signature { scheme: Signature, message: Vec<u8> },
    /// To show a person where to sign in. The answer's bytes are ignored.
    Prompt { url: String, user_code: String },
}
