//! What the issuers refuse that a correct client never sends, and outside issuers' keys.

use aztoken_emulator::{
    Assertion, CLIENT_ID, Command, Emulator, FEDERATED_ISSUER, JOB_TOKEN, KUBERNETES_TOKEN,
    SERVICE_CONNECTION_ID, TENANT_ID,
};
use serde_json::json;

use crate::client::*;

#[test]
fn a_token_request_must_be_well_formed() {
    let emulator = Emulator::start();
    let line = "POST /api/v1/namespaces/default/serviceaccounts/workload/token";
    let status = |media: &str, kind: &str, audiences: &[&str], life: u32| {
        let headers =
            format!("Authorization: Bearer {KUBERNETES_TOKEN}\r\nContent-Type: {media}\r\n");
        let spec = json!({"audiences": audiences, "expirationSeconds": life});
        let body = json!({"apiVersion": "authentication.k8s.io/v1", "kind": kind, "spec": spec});
        send(&emulator, &request(line, &headers, &body.to_string())).status
    };
    assert_eq!(status("application/json", "TokenRequest", &["a"], 600), 201);
    assert_eq!(status("text/plain", "TokenRequest", &["a"], 600), 415);
    assert_eq!(status("application/json", "TokenReview", &["a"], 600), 400);
    assert_eq!(status("application/json", "TokenRequest", &[], 600), 422);
    assert_eq!(status("application/json", "TokenRequest", &["a"], 599), 422);
}

#[test]
fn the_ci_issuers_demand_their_method_and_query() {
    let emulator = Emulator::start();
    let bearer = format!("Authorization: Bearer {JOB_TOKEN}\r\n");
    let pipelines = format!("/pipelines/oidctoken?serviceConnectionId={SERVICE_CONNECTION_ID}");
    for (line, status) in [
        ("GET /github/idtoken?api-version=2.0&audience=a".into(), 200),
        ("GET /github/idtoken?api-version=2.0?audience=a".into(), 400),
        ("POST /github/idtoken?api-version=2.0".into(), 405),
        (format!("POST {pipelines}&api-version=7.1"), 200),
        (format!("POST {pipelines}"), 400),
        (format!("GET {pipelines}&api-version=7.1"), 405),
    ] {
        assert_eq!(send(&emulator, &request(&line, &bearer, "")).status, status, "{line}");
    }
    assert_eq!(send(&emulator, &request(&format!("POST {pipelines}"), "", "")).status, 302);
}

#[test]
fn a_trusted_issuers_assertions_are_checked_against_its_keys_alone() {
    let emulator = Emulator::start();
    let keys = request(&format!("GET /{TENANT_ID}/discovery/v2.0/keys"), "", "");
    let jwks = send(&emulator, &keys).json();
    let exchange = |life_seconds| {
        let assertion = Assertion { life_seconds, ..Assertion::default() };
        federate(&emulator, CLIENT_ID, &emulator.mint_assertion(&assertion))
    };
    emulator.trust_issuer(FEDERATED_ISSUER, jwks.clone());
    assert_eq!(exchange(60).status, 200);
    exchange(-1).assert_refused(700024);
    for field in ["kid", "e"] {
        let mut other = jwks.clone();
        other["keys"][0][field] = "Aw".into();
        emulator.trust_issuer(FEDERATED_ISSUER, other);
        exchange(60).assert_refused(700027);
    }
    let keyless = Command::TrustIssuer { issuer: "a".into(), jwks: json!({"keys": []}) };
    assert!(emulator.run(keyless).unwrap_err().contains("no RSA key"));
}

#[test]
fn on_behalf_of_must_be_asked_for_by_name() {
    let emulator = Emulator::start();
    let user = emulator.mint_user_token(CLIENT_ID, "ada", 60);
    let grant = ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer");
    let fields = [grant, ("assertion", &user), ("requested_token_use", "on_behalf_of")];
    assert_eq!(token(&emulator, &fields).claims(&emulator)["oid"], "ada");
    token(&emulator, &fields[..2]).assert_refused(900144);
}
