//! Answers to a 401, and the auxiliary header.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use aztoken::{Credential, ErrorKind, Result, TokenRequest};

use crate::support::*;

const CHALLENGE: &str = r#"Bearer error="insufficient_claims", claims="eyJhIjoxfQ==""#;
const VAULT: &str = "mine.vault.azure.net";

fn request() -> TokenRequest {
    TokenRequest::new([SCOPE])
}

fn naming(tenant: &str) -> String {
    format!(
        "Bearer authorization=https://elsewhere.test/{tenant}, resource=https://vault.azure.net"
    )
}

fn discover(credential: &Credential, tenant: &str, host: &str) -> Result<TokenRequest> {
    credential.answer_challenge(&TokenRequest::default(), None, &naming(tenant), host)
}

#[test]
fn claims_replace_the_refused_token_without_dropping_it_first() {
    let rig = Rig::scripted();
    let credential = rig.credential(secret());
    let refused = rig.value(&credential);
    let retry = credential.answer_challenge(&request(), Some(&refused), CHALLENGE, "").unwrap();
    assert_eq!(rig.value(&credential), "T1");
    assert_eq!(credential.token_with(&retry).unwrap().value(), "T2");
    assert_eq!(rig.script.last().field("claims").unwrap(), r#"{"a":1}"#);
    assert_eq!(rig.value(&credential), "T2");
}

#[test]
fn another_401_drops_the_token_and_cannot_move_a_request_that_has_scopes() {
    let rig = Rig::scripted();
    let credential = rig.credential(secret());
    let refused = rig.value(&credential);
    let retry = credential.answer_challenge(&request(), Some(&refused), &naming("b"), VAULT);
    assert_eq!(credential.token_with(&retry.unwrap()).unwrap().value(), "T2");
    assert_eq!(rig.value(&credential), "T2");
}

#[test]
fn unreadable_claims_are_an_error_and_drop_the_token() {
    let rig = Rig::scripted();
    let credential = rig.credential(secret());
    let (refused, header) = (rig.value(&credential), CHALLENGE.replace("eyJ", "!"));
    let answer = credential.answer_challenge(&request(), Some(&refused), &header, "");
    assert_says(&failure(answer, ErrorKind::Protocol), "base64");
    assert_eq!(rig.value(&credential), "T2");
}

#[test]
fn a_vault_chooses_among_allowed_tenants_and_never_the_authority() {
    let rig = Rig::scripted();
    let credential = rig.credential(secret().additional_tenants(["b"]));
    for tenant in ["tenant-a", "b"] {
        credential.token_with(&discover(&credential, tenant, VAULT).unwrap()).unwrap();
        let sent = rig.script.last();
        assert!(sent.url.starts_with(&format!("{AUTHORITY}/{tenant}/")), "{}", sent.url);
        assert_eq!(sent.field("scope").unwrap(), "https://vault.azure.net/.default");
    }
    let stranger = failure(discover(&credential, "c", VAULT), ErrorKind::Config);
    assert_says(&stranger, "additional_tenants");
    failure(discover(&credential, "b", "other.test"), ErrorKind::Protocol);
}

#[test]
fn auxiliary_tokens_are_fetched_side_by_side_and_cached() {
    let rig = Rig::scripted();
    rig.script.answer(|sent| ok(sent.url.split('/').nth(3).unwrap()));
    rig.script.hold("");
    let tenants = ["b", "*", "tenant-a", "c", "B", "d"];
    let credential = rig.credential(secret().additional_tenants(tenants));
    let coming = credential.auxiliary_header_async(&request().claims("{}"), &[]);
    rig.script.wait_for_requests(3);
    rig.script.release();
    rig.client.settle();
    let polled = pin!(coming).poll(&mut Context::from_waker(Waker::noop()));
    let Poll::Ready(Ok(Some(header))) = polled else { panic!("{polled:?}") };
    assert_eq!(header.value(), "Bearer b, Bearer c, Bearer d");
    assert!(!format!("{header:?}").contains("Bearer"));
    assert_eq!(rig.script.last().field("claims"), None);
    let chosen = credential.auxiliary_header(&request(), &["d"]).unwrap().unwrap();
    assert_eq!((chosen.value(), rig.script.count()), ("Bearer d", 3));
}

#[test]
fn auxiliary_tenants_are_checked_before_anything_is_sent() {
    let rig = Rig::scripted();
    assert!(rig.credential(secret()).auxiliary_header(&request(), &[]).unwrap().is_none());
    let four = secret().additional_tenants(["b", "c", "d", "e"]);
    for (settings, tenants, words) in [
        (four.clone(), &[][..], "at most 3"),
        (four, &["b", "f"], "additional_tenants"),
        (imds().system_assigned(true), &["b"], "other tenants"),
    ] {
        let header = rig.credential(settings).auxiliary_header(&request(), tenants);
        assert_says(&failure(header, ErrorKind::Config), words);
    }
    assert_eq!(rig.script.count(), 0);
}
