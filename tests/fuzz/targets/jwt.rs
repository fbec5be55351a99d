//! A JWT's claims against base64 and serde_json, and `exp` read in place against the claims.

#![cfg_attr(feature = "libfuzzer", no_main)]

use aztoken_core::jwt::{Claims, expiry};
use aztoken_core::{ErrorKind, UnixTime};
use aztoken_fuzz::{is_beyond_floats, reference_json};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;

aztoken_fuzz::target!(|bytes| {
    check(bytes);
    // A change to base64 seldom leaves JSON, so the input is also taken as the claims themselves.
    check(format!("e30.{}.c2ln", BASE64.encode(bytes)).as_bytes());
});

fn check(token: &[u8]) {
    let mut scratch = token.to_vec();
    let in_place = expiry(&mut scratch);
    assert_eq!(scratch, token);
    let (claims, theirs) = match (Claims::decode(token, &mut scratch), payload(token)) {
        (Ok(claims), payload) => (claims, reference_json(&payload.expect("base64 refuses it"))),
        (Err(failure), payload) => {
            assert_eq!(failure.kind(), ErrorKind::Protocol, "the token's length is enough");
            let payload = payload.unwrap_or_default();
            let may_be_deep = payload.iter().filter(|byte| b"[{".contains(byte)).count() > 32;
            return assert!(
                may_be_deep || !reference_json(&payload).is_ok_and(|it| it.is_object())
            );
        }
    };
    assert_eq!(in_place, claims.time("exp"));
    let theirs = match theirs {
        Err(error) if is_beyond_floats(&error) => return,
        theirs => theirs.unwrap(),
    };
    assert_eq!(reference_json(claims.json().as_bytes()).unwrap(), theirs);
    let tenant = theirs["tid"].as_str().filter(|text| !text.is_empty());
    assert_eq!(claims.text("tid").map(|it| it.to_string()).as_deref(), tenant);
    let audiences: Vec<_> = match theirs["aud"].as_array() {
        Some(list) => list.iter().filter_map(|it| it.as_str()).collect(),
        None => theirs["aud"].as_str().filter(|text| !text.is_empty()).into_iter().collect(),
    };
    assert!(claims.audiences().map(|it| it.to_string()).eq(audiences));
    if let Some(seconds) = theirs["exp"].as_i64() {
        assert_eq!(claims.time("exp"), Some(UnixTime::from_seconds(seconds)));
    }
}

fn payload(token: &[u8]) -> Option<Vec<u8>> {
    let [_, payload, _] = token.split(|&byte| byte == b'.').collect::<Vec<_>>()[..] else {
        return None;
    };
    BASE64.decode(payload.split(|&byte| byte == b'=').next()?).ok()
}
