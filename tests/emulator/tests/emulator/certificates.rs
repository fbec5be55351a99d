//! Certificates' assertions, at Entra and at AD FS.

use std::time::UNIX_EPOCH;

use aztoken_emulator::{CERTIFICATE_PEM, CLIENT_ID, Command, Emulator, TENANT_ID};
use base64ct::{Base64, Base64UrlUnpadded as Url, Encoding};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use ring::signature::{RSA_PKCS1_SHA256, RSA_PSS_SHA256, RsaEncoding};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, pem::PemObject};
use serde_json::{Value, json};

use crate::client::*;

const OTHER_PEM: &str = include_str!("../../test-keys/other.pem");
const ADFS: &str = "/adfs/oauth2/token";

fn der(pem: &str) -> CertificateDer<'static> {
    CertificateDer::from_pem_slice(pem.as_bytes()).unwrap()
}

/// The header and the claims of a good assertion for Entra.
fn good(algorithm: &str, pem: &str) -> Value {
    let (field, hash) = if algorithm == "PS256" {
        ("x5t#S256", &SHA256)
    } else {
        ("x5t", &SHA1_FOR_LEGACY_USE_ONLY)
    };
    let now = UNIX_EPOCH.elapsed().unwrap();
    let audience = format!("http://localhost/{TENANT_ID}/oauth2/v2.0/token");
    json!([
        {"alg": algorithm, field: Url::encode_string(digest(hash, &der(pem)).as_ref())},
        {"aud": audience, "iss": CLIENT_ID, "sub": CLIENT_ID, "jti": algorithm,
         "nbf": now.as_secs() - 60, "exp": now.as_secs() + 540},
    ])
}

fn sign(parts: &Value, pem: &str) -> String {
    let message =
        [0, 1].map(|part| Url::encode_string(parts[part].to_string().as_bytes())).join(".");
    let key = PrivatePkcs8KeyDer::from_pem_slice(pem.as_bytes()).unwrap();
    let key = ring::rsa::KeyPair::from_pkcs8(key.secret_pkcs8_der()).unwrap();
    let padding: &dyn RsaEncoding =
        if parts[0]["alg"] == "PS256" { &RSA_PSS_SHA256 } else { &RSA_PKCS1_SHA256 };
    let mut signature = vec![0; key.public().modulus_len()];
    key.sign(padding, &ring::rand::SystemRandom::new(), message.as_bytes(), &mut signature)
        .unwrap();
    format!("{message}.{}", Url::encode_string(&signature))
}

#[test]
fn an_assertion_of_either_scheme_works_once() {
    let emulator = Emulator::start();
    for algorithm in ["PS256", "RS256"] {
        let assertion = sign(&good(algorithm, CERTIFICATE_PEM), CERTIFICATE_PEM);
        assert_eq!(
            federate(&emulator, CLIENT_ID, &assertion).claims(&emulator)["appid"],
            CLIENT_ID
        );
        federate(&emulator, CLIENT_ID, &assertion).assert_refused(50012);
    }
}

#[test]
fn only_a_registered_certificates_own_key_is_accepted() {
    let emulator = Emulator::start();
    let ask =
        |certificate, key| federate(&emulator, CLIENT_ID, &sign(&good("PS256", certificate), key));
    ask(OTHER_PEM, OTHER_PEM).assert_refused(700027);
    emulator.add_certificate(CLIENT_ID, OTHER_PEM);
    ask(CERTIFICATE_PEM, OTHER_PEM).assert_refused(700027);
    ask(OTHER_PEM, OTHER_PEM).claims(&emulator);
    for pem in
        ["", include_str!("../../test-keys/ec.pem"), include_str!("../../test-keys/short.pem")]
    {
        let command = Command::AddCertificate { client_id: CLIENT_ID.into(), pem: pem.into() };
        assert!(emulator.run(command).is_err());
    }
}

#[test]
fn each_field_is_checked() {
    let emulator = Emulator::start();
    let now = UNIX_EPOCH.elapsed().unwrap().as_secs();
    for (part, field, value, code) in [
        (0, "alg", json!("RS256"), 50027),
        (0, "alg", json!("none"), 50027),
        (0, "x5c", json!([Base64::encode_string(&der(OTHER_PEM))]), 50027),
        (0, "x5c", json!([Base64::encode_string(&der(CERTIFICATE_PEM)), "AAAA"]), 50027),
        (1, "aud", json!("http://localhost/"), 700023),
        (1, "iss", json!("another"), 700021),
        (1, "sub", json!("another"), 700021),
        (1, "jti", Value::Null, 50027),
        (1, "nbf", json!(now + 300), 700024),
        (1, "exp", json!(now - 1), 700024),
        (1, "exp", json!(now + 3600), 700024),
    ] {
        let mut parts = good("PS256", CERTIFICATE_PEM);
        parts[part][field] = value;
        federate(&emulator, CLIENT_ID, &sign(&parts, CERTIFICATE_PEM)).assert_refused(code);
    }
}

#[test]
fn ad_fs_wants_a_resource_and_rs256() {
    let emulator = Emulator::start();
    let post = |changes: &[(&str, &str)]| {
        send(&emulator, &request(&format!("POST {ADFS}"), FORM, &form(changes)))
    };
    let resource = [("scope", ""), ("resource", "api://orders")];
    let signed = |algorithm| {
        let mut parts = good(algorithm, CERTIFICATE_PEM);
        parts[1]["aud"] = format!("http://localhost{ADFS}").into();
        let kind =
            ("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
        let assertion = sign(&parts, CERTIFICATE_PEM);
        post(&[
            resource[0],
            resource[1],
            ("client_secret", ""),
            kind,
            ("client_assertion", &assertion),
        ])
    };
    assert_eq!(post(&[]).json()["error"], "invalid_resource");
    assert_eq!(post(&resource).claims(&emulator)["aud"], "api://orders");
    assert_eq!(signed("RS256").json()["token_type"], "bearer");
    let refusal = signed("PS256");
    assert_eq!((refusal.status, &refusal.json()["error"]), (400, &json!("invalid_client")));
    assert_eq!(refusal.json().get("error_codes"), None);
}
