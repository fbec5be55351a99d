//! Apps' certificates, and the assertions that their keys sign.

use std::collections::HashSet;

use base64ct::{Base64, Base64UrlUnpadded, Encoding};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, RSA_PSS_2048_8192_SHA256, UnparsedPublicKey};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::server::ParsedCertificate;
use serde_json::Value;

/// The default app's certificate and key. They are public: never trust them outside a test.
pub const CERTIFICATE_PEM: &str = include_str!("../test-keys/app.pem");

const MAX_LIFE_SECONDS: i64 = 600;
/// What stands before an RSA key of 2048 bits or more in its `SubjectPublicKeyInfo`.
const KEY_PREFIX_LEN: usize = 24;
const RSA_ENCRYPTION: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01";

/// Why an assertion is refused.
pub(crate) enum Flaw {
    Malformed(&'static str),
    Signature(&'static str),
    Client,
    Audience,
    Time,
    Replayed,
}

/// An assertion as it came, with nothing checked.
pub(crate) struct Signed<'a> {
    message: &'a str,
    pub(crate) header: Value,
    claims: Value,
    signature: Vec<u8>,
}

impl<'a> Signed<'a> {
    pub(crate) fn parse(assertion: &'a str) -> Option<Self> {
        let decode = |part| Base64UrlUnpadded::decode_vec(part).ok();
        let json = |part| serde_json::from_slice(&decode(part)?).ok();
        let (message, signature) = assertion.rsplit_once('.')?;
        let (header, claims) = message.split_once('.')?;
        Some(Self {
            message,
            header: json(header)?,
            claims: json(claims)?,
            signature: decode(signature)?,
        })
    }

    /// Whether an app issued it. An outside issuer is named by a URL.
    pub(crate) fn is_self_issued(&self) -> bool {
        self.claims["iss"].as_str().is_some_and(|issuer| !issuer.contains("://"))
            && self.header.get("kid").is_none()
    }

    fn check_claims(&self, client_id: &str, token_url: &str, now: i64) -> Result<&str, Flaw> {
        let text = |name| {
            self.claims[name].as_str().filter(|it| !it.is_empty()).ok_or(Flaw::Malformed(name))
        };
        let time = |name| self.claims[name].as_i64().ok_or(Flaw::Malformed(name));
        let (start, expiry) = (time("nbf")?, time("exp")?);
        if ![text("iss")?, text("sub")?].iter().all(|id| id.eq_ignore_ascii_case(client_id)) {
            Err(Flaw::Client)
        } else if text("aud")? != token_url {
            Err(Flaw::Audience)
        } else if !(start..expiry).contains(&now) || expiry.saturating_sub(start) > MAX_LIFE_SECONDS
        {
            Err(Flaw::Time)
        } else {
            text("jti")
        }
    }

    fn check_chain(&self, leaf: &[u8]) -> Result<(), Flaw> {
        let Some(chain) = self.header.get("x5c") else { return Ok(()) };
        let decode = |entry: &Value| {
            let der = Base64::decode_vec(entry.as_str()?).ok()?;
            let parses = ParsedCertificate::try_from(&der.as_slice().into()).is_ok();
            parses.then_some(der)
        };
        let chain =
            chain.as_array().and_then(|chain| chain.iter().map(decode).collect::<Option<Vec<_>>>());
        match chain.as_deref() {
            Some([first, ..]) if first == leaf => Ok(()),
            _ => Err(Flaw::Malformed("x5c")),
        }
    }
}

#[derive(Clone)]
struct Certificate {
    der: Vec<u8>,
    public_key: Vec<u8>,
}

/// One app's certificates, and the `jti` of each assertion that it has used.
#[derive(Clone, Default)]
pub(crate) struct Certificates {
    registered: Vec<Certificate>,
    used: HashSet<String>,
}

impl Certificates {
    /// Registers the first certificate in `pem`.
    pub(crate) fn add(&mut self, pem: &str) -> Result<(), String> {
        let der = CertificateDer::from_pem_slice(pem.as_bytes())
            .map_err(|_| "pem holds no certificate")?;
        let parsed =
            ParsedCertificate::try_from(&der).map_err(|_| "the certificate is not X.509 v3")?;
        match parsed.subject_public_key_info().split_at_checked(KEY_PREFIX_LEN) {
            Some((prefix, key)) if prefix[8..].starts_with(RSA_ENCRYPTION) => {
                self.registered.push(Certificate { der: der.to_vec(), public_key: key.to_vec() });
                Ok(())
            }
            _ => Err("the certificate needs an RSA key of 2048 bits or more".into()),
        }
    }

    /// Checks an assertion, and uses it up.
    pub(crate) fn redeem(
        &mut self,
        signed: &Signed,
        client_id: &str,
        token_url: &str,
        now: i64,
    ) -> Result<(), Flaw> {
        let (field, hash, scheme) = match signed.header["alg"].as_str() {
            Some("PS256") => ("x5t#S256", &SHA256, &RSA_PSS_2048_8192_SHA256),
            Some("RS256") => ("x5t", &SHA1_FOR_LEGACY_USE_ONLY, &RSA_PKCS1_2048_8192_SHA256),
            _ => return Err(Flaw::Malformed("alg")),
        };
        let thumbprint = signed.header[field].as_str().ok_or(Flaw::Malformed(field))?;
        let certificate = self
            .registered
            .iter()
            .find(|it| {
                Base64UrlUnpadded::encode_string(digest(hash, &it.der).as_ref()) == thumbprint
            })
            .ok_or(Flaw::Signature("the certificate is not registered on the application"))?;
        UnparsedPublicKey::new(scheme, &certificate.public_key)
            .verify(signed.message.as_bytes(), &signed.signature)
            .map_err(|_| Flaw::Signature("the certificate's key did not sign it"))?;
        signed.check_chain(&certificate.der)?;
        let id = signed.check_claims(client_id, token_url, now)?;
        if self.used.insert(id.into()) { Ok(()) } else { Err(Flaw::Replayed) }
    }
}
