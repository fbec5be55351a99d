//! The people who sign in, and what Entra says about them.

use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::{TENANT_ID, jwt};

/// The name of the person who signs in by default.
pub const USER_NAME: &str = "alice@contoso.example";
/// The `oid` of [`USER_NAME`].
pub const USER_OBJECT_ID: &str = "0b1ec700-0000-4000-8000-0000000000f1";

/// Everyone's home is the default tenant.
#[derive(Clone)]
pub(crate) struct Person {
    pub(crate) name: String,
    pub(crate) object_id: String,
}

impl Person {
    /// A name gives the same object id in every emulator. As in Entra, its letter case does not matter.
    pub(crate) fn named(name: &str) -> Self {
        let name = name.to_lowercase();
        let object_id = if name == USER_NAME {
            USER_OBJECT_ID.into()
        } else {
            let hash = digest(&SHA256, name.as_bytes());
            jwt::guid(*hash.as_ref().first_chunk().expect("SHA-256 has 32 bytes"))
        };
        Self { name, object_id }
    }

    /// The reply's `client_info`, from which MSAL makes the account's id.
    pub(crate) fn client_info(&self) -> String {
        jwt::encode(json!({"uid": self.object_id, "utid": TENANT_ID}).to_string().as_bytes())
    }

    /// The ID token that goes with an access token of these claims.
    pub(crate) fn id_token(&self, issuer: &str, access: &Value) -> String {
        jwt::sign(&json!({
            "aud": access["appid"], "iss": issuer, "tid": access["tid"],
            "iat": access["iat"], "nbf": access["nbf"], "exp": access["exp"],
            "oid": self.object_id, "sub": self.object_id,
            "preferred_username": self.name, "ver": "2.0",
        }))
    }
}
