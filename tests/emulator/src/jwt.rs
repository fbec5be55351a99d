//! RS256 tokens. ring cannot generate RSA keys, so one published test key signs them all.

use std::sync::LazyLock;

use base64ct::{Base64UrlUnpadded, Encoding};
use ring::rand::SystemRandom;
use ring::rsa::{KeyPair, PublicKeyComponents};
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, RSA_PKCS1_SHA256, UnparsedPublicKey};
use rustls::pki_types::{PrivatePkcs8KeyDer, pem::PemObject};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::FederatedCredential;
use crate::directory::Principal;

const KEY_ID: &str = "aztoken-emulator";

static KEY: LazyLock<KeyPair> = LazyLock::new(|| {
    let der = PrivatePkcs8KeyDer::from_pem_slice(include_bytes!("public-test-key.pem"))
        .expect("the test key is PEM");
    KeyPair::from_pkcs8(der.secret_pkcs8_der()).expect("the test key is RSA")
});

/// A federated assertion to mint. The default fits the default app and lasts an hour.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Assertion {
    /// Its `iss`.
    pub issuer: String,
    /// Its `sub`.
    pub subject: String,
    /// Its `aud`.
    pub audience: String,
    /// Seconds until it expires. Zero or less gives one that has expired.
    pub life_seconds: i32,
}

impl Default for Assertion {
    fn default() -> Self {
        let FederatedCredential { issuer, subject, audience } = FederatedCredential::default();
        Self { issuer, subject, audience, life_seconds: 3600 }
    }
}

impl Assertion {
    pub(crate) fn sign(&self, now: i64) -> String {
        let expiry = now + i64::from(self.life_seconds);
        let issued = now.min(expiry - 1);
        sign(&json!({
            "iss": self.issuer, "sub": self.subject, "aud": [self.audience],
            "iat": issued, "nbf": issued, "exp": expiry, "jti": random_guid(),
        }))
    }
}

/// The claims of an app-only token, in the v1.0 format that Azure's services receive.
pub(crate) fn access_claims(principal: &Principal, audience: &str, now: i64, life: u32) -> Value {
    json!({
        "aud": audience, "iss": format!("https://sts.windows.net/{}/", principal.tenant_id),
        "iat": now, "nbf": now, "exp": now + i64::from(life),
        "tid": principal.tenant_id, "appid": principal.client_id,
        "oid": principal.object_id, "sub": principal.object_id,
        "idtyp": "app", "uti": encode(&random_bytes()), "ver": "1.0",
    })
}

pub(crate) fn sign(claims: &Value) -> String {
    let header = json!({"typ": "JWT", "alg": "RS256", "kid": KEY_ID});
    let message = format!(
        "{}.{}",
        encode(header.to_string().as_bytes()),
        encode(claims.to_string().as_bytes())
    );
    let mut signature = vec![0; KEY.public().modulus_len()];
    KEY.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message.as_bytes(), &mut signature)
        .expect("the buffer has the modulus's length");
    format!("{message}.{}", encode(&signature))
}

#[derive(Debug)]
pub(crate) enum Invalid {
    Malformed,
    Signature,
    Time,
}

/// Checks the signature and the time range, and returns the claims.
pub(crate) fn verify(token: &str, now: i64) -> Result<Value, Invalid> {
    let (message, signature) = token.rsplit_once('.').ok_or(Invalid::Malformed)?;
    let (header, claims) = message.split_once('.').ok_or(Invalid::Malformed)?;
    let (header, claims, signature) =
        (decode_json(header)?, decode_json(claims)?, decode(signature)?);
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, KEY.public());
    if header["alg"] != "RS256" || key.verify(message.as_bytes(), &signature).is_err() {
        return Err(Invalid::Signature);
    }
    check_time(claims, now)
}

pub(crate) fn check_time(claims: Value, now: i64) -> Result<Value, Invalid> {
    let expiry = claims["exp"].as_i64().ok_or(Invalid::Malformed)?;
    if now >= expiry || claims["nbf"].as_i64().is_some_and(|start| now < start) {
        return Err(Invalid::Time);
    }
    Ok(claims)
}

pub(crate) fn key_set() -> Value {
    let key = PublicKeyComponents::<Vec<u8>>::from(KEY.public());
    json!({"keys": [{"kty": "RSA", "use": "sig", "kid": KEY_ID, "n": encode(&key.n), "e": encode(&key.e)}]})
}

pub(crate) fn encode(bytes: &[u8]) -> String {
    Base64UrlUnpadded::encode_string(bytes)
}

pub(crate) fn decode(part: &str) -> Result<Vec<u8>, Invalid> {
    Base64UrlUnpadded::decode_vec(part).map_err(|_| Invalid::Malformed)
}

pub(crate) fn decode_json(part: &str) -> Result<Value, Invalid> {
    serde_json::from_slice(&decode(part)?).map_err(|_| Invalid::Malformed)
}

fn random_bytes() -> [u8; 16] {
    ring::rand::generate(&SystemRandom::new()).expect("the system has randomness").expose()
}

pub(crate) fn random_guid() -> String {
    guid(random_bytes())
}

pub(crate) fn guid(bytes: [u8; 16]) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}
