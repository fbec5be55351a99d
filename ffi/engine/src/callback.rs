//! Proofs that the application makes itself.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use aztoken_core::Signature;
use aztoken_settings::secret::SecretBytes;
use aztoken_settings::{Callbacks, Result};

/// A future of any type.
pub type BoxFuture<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// One of the application's callbacks. It must return at once: see [`Link::call`](crate::Link::call).
pub type Callback = Arc<dyn Fn(CallbackRequest) -> BoxFuture<Result<SecretBytes>> + Send + Sync>;

/// A credential's callbacks.
#[derive(Clone, Default)]
pub struct CallbackHandler {
    /// Gets [`CallbackRequest::Assertion`].
    pub assertion: Option<Callback>,
    /// Gets [`CallbackRequest::Signature`].
    pub signer: Option<Callback>,
    /// Gets [`CallbackRequest::Prompt`].
    pub prompt: Option<Callback>,
    /// Credentials with equal settings and an equal key share their tokens. Without a key, one whose
    /// callback proves the identity, or that signs a person in, shares with no other.
    pub key: Option<String>,
}

impl CallbackHandler {
    /// Which ones it has.
    pub fn present(&self) -> Callbacks {
        let [assertion, signer, prompt] =
            [&self.assertion, &self.signer, &self.prompt].map(Option::is_some);
        Callbacks { assertion, signer, prompt }
    }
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
