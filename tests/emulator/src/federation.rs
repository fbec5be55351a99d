//! Who issues assertions: the emulated cluster and CI systems, and outside issuers that are trusted.

use std::collections::HashMap;

use ring::signature::{RSA_PKCS1_2048_8192_SHA256, RsaPublicKeyComponents};
use serde_json::{Value, json};

use crate::jwt::{self, Invalid};
use crate::routes::{issuers, token_proxy};
use crate::state::Shared;
use crate::{Command, Emulator, FederatedCredential};

/// The pod's own token, which the emulated cluster accepts until another is set.
pub const KUBERNETES_TOKEN: &str = "emulator-pod-token";
/// The service account whose tokens the default app accepts.
pub const SERVICE_ACCOUNT: &str = "default/workload";
/// The value for `ACTIONS_ID_TOKEN_REQUEST_TOKEN` and `SYSTEM_ACCESSTOKEN`.
pub const JOB_TOKEN: &str = "job.request.token";
/// The pipeline's only service connection.
pub const SERVICE_CONNECTION_ID: &str = "5e471ce0-0000-4000-8000-00000000000f";
/// The name that the token proxy demands in the TLS handshake. It resolves nowhere.
pub const TOKEN_PROXY_SNI_NAME: &str = "token-proxy.example.test";
/// The audience that the token proxy demands of an assertion.
pub const TOKEN_PROXY_AUDIENCE: &str = "api://AKSIdentityBinding";

impl FederatedCredential {
    /// Accepts the emulated GitHub Actions job. The default app has it.
    pub fn github_actions() -> Self {
        Self {
            issuer: "https://github.example.test".into(),
            subject: "repo:example/orders:ref:refs/heads/main".into(),
            ..Self::default()
        }
    }

    /// Accepts the emulated pipeline's service connection. The default app has it.
    pub fn azure_pipelines() -> Self {
        Self {
            issuer: "https://pipelines.example.test".into(),
            subject: "sc://example/orders/deploy".into(),
            ..Self::default()
        }
    }
}

pub(crate) struct Federation {
    pub(crate) kubernetes_token: String,
    /// Each `namespace/name`, and whether the pod may create tokens for it.
    pub(crate) service_accounts: HashMap<String, bool>,
    /// The keys of each outside issuer.
    issuers: HashMap<String, Vec<Key>>,
}

struct Key {
    id: Value,
    components: RsaPublicKeyComponents<Vec<u8>>,
}

impl Key {
    fn parse(key: &Value) -> Option<Self> {
        let number = |name: &str| jwt::decode(key[name].as_str()?).ok();
        let components = RsaPublicKeyComponents { n: number("n")?, e: number("e")? };
        Some(Self { id: key["kid"].clone(), components })
    }
}

impl Default for Federation {
    fn default() -> Self {
        Self {
            kubernetes_token: KUBERNETES_TOKEN.into(),
            service_accounts: HashMap::from([(SERVICE_ACCOUNT.into(), true)]),
            issuers: HashMap::new(),
        }
    }
}

impl Federation {
    pub(crate) fn trust(&mut self, issuer: String, jwks: &Value) -> Result<(), String> {
        let keys = jwks["keys"].as_array().into_iter().flatten();
        let keys: Vec<_> = keys.filter_map(Key::parse).collect();
        if keys.is_empty() {
            return Err("jwks holds no RSA key: give the issuer's whole key set".into());
        }
        self.issuers.insert(issuer, keys);
        Ok(())
    }
}

/// Checks an assertion against its issuer's keys, which are the emulator's own for any issuer not added.
pub(crate) fn verify(shared: &Shared, assertion: &str, now: i64) -> Result<Value, Invalid> {
    let (message, signature) = assertion.rsplit_once('.').ok_or(Invalid::Malformed)?;
    let (header, claims) = message.split_once('.').ok_or(Invalid::Malformed)?;
    let (header, claims) = (jwt::decode_json(header)?, jwt::decode_json(claims)?);
    let signature = jwt::decode(signature)?;
    let has_signed = |key: &Key| {
        let verified =
            key.components.verify(&RSA_PKCS1_2048_8192_SHA256, message.as_bytes(), &signature);
        header["alg"] == "RS256" && header["kid"] == key.id && verified.is_ok()
    };
    let issuer = claims["iss"].as_str().unwrap_or_default();
    let signed = shared.lock().federation.issuers.get(issuer).map(|it| it.iter().any(has_signed));
    match signed {
        None => jwt::verify(assertion, now),
        Some(false) => Err(Invalid::Signature),
        Some(true) => jwt::check_time(claims, now),
    }
}

/// The claims with which `user` calls the app, in the default tenant.
pub(crate) fn user_claims(client_id: &str, user: &str, now: i64, life_seconds: i32) -> Value {
    let expiry = now + i64::from(life_seconds);
    let issued = now.min(expiry - 1);
    json!({
        "aud": client_id, "iss": format!("https://sts.windows.net/{}/", crate::TENANT_ID),
        "iat": issued, "nbf": issued, "exp": expiry, "tid": crate::TENANT_ID,
        "oid": user, "sub": user, "idtyp": "user", "scp": "user_impersonation",
        "uti": jwt::random_guid(),
    })
}

/// Federation and on-behalf-of. The cluster's API server is at [`https_url`](Self::https_url).
impl Emulator {
    /// A value for `ACTIONS_ID_TOKEN_REQUEST_URL`.
    pub fn github_actions_url(&self) -> String {
        format!("{}{}?api-version=2.0", self.https_url(), issuers::GITHUB_PATH)
    }

    /// A value for `SYSTEM_OIDCREQUESTURI`.
    pub fn azure_pipelines_url(&self) -> String {
        self.https_url() + issuers::PIPELINES_PATH
    }

    /// A value for `AZURE_KUBERNETES_TOKEN_PROXY`.
    pub fn token_proxy_url(&self) -> String {
        self.https_url() + token_proxy::PREFIX
    }

    /// Adds `namespace/name` to the cluster, or changes whether the pod may create tokens for it.
    pub fn add_service_account(&self, name: &str, granted: bool) {
        self.must(Command::AddServiceAccount { name: name.into(), granted });
    }

    /// Replaces the pod's own token.
    pub fn set_kubernetes_token(&self, token: &str) {
        self.must(Command::SetKubernetesToken { token: token.into() });
    }

    /// From now on, an assertion of this issuer must be signed by a key of this JSON Web Key Set.
    #[track_caller]
    pub fn trust_issuer(&self, issuer: &str, jwks: Value) {
        self.must(Command::TrustIssuer { issuer: issuer.into(), jwks });
    }

    /// Signs the token with which a user calls an app. `user` becomes its `oid`.
    pub fn mint_user_token(&self, client_id: &str, user: &str, life_seconds: i32) -> String {
        jwt::sign(&user_claims(client_id, user, self.shared.now(), life_seconds))
    }
}
