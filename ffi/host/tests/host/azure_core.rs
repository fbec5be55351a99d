//! The credential as Microsoft's Rust clients see it.

use std::task::{Context, Poll, Waker};

use aztoken::ErrorKind;
use azure_core::credentials::{AccessToken, TokenCredential};

use crate::support::*;

fn get_token(rig: &Rig, credential: &dyn TokenCredential) -> azure_core::Result<AccessToken> {
    let mut call = credential.get_token(&[SCOPE], None);
    for _ in 0..2 {
        if let Poll::Ready(result) = call.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
        rig.client.settle();
    }
    panic!("the call never ended");
}

#[test]
fn a_token_keeps_its_value_and_expiry() {
    let rig = Rig::scripted();
    let token = get_token(&rig, &rig.credential(secret())).unwrap();
    assert_eq!(token.token.secret(), "T1");
    assert_eq!(u64::try_from(token.expires_on.unix_timestamp()), Ok(T + 3600));
}

#[test]
fn a_failure_is_a_credential_error_that_holds_ours() {
    let rig = Rig::scripted();
    rig.script.reject();
    let error = get_token(&rig, &rig.credential(secret())).unwrap_err();
    assert_eq!(error.kind(), &azure_core::error::ErrorKind::Credential);
    assert_eq!(error.downcast_ref::<aztoken::Error>().unwrap().kind(), ErrorKind::Rejected);
}
