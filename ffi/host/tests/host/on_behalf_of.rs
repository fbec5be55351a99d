//! Tokens for a user who called the app.

use aztoken::ErrorKind;
use aztoken_emulator::{CLIENT_ID, Emulator};
use serde_json::json;

use crate::support::*;

#[test]
fn each_user_gets_tokens_of_their_own_and_never_the_apps() {
    let (emulator, rig) = (Emulator::start(), Rig::networked());
    let users = ["ada", "bo"].map(|user| (user, emulator.mint_user_token(CLIENT_ID, user, 3600)));
    let federated = emulated_app(&emulator).federated_token_file(emulator.federated_token_file());
    let claims = |settings| emulator.verify_token(&rig.value(&rig.credential(settings))).unwrap();
    for app in [emulated_secret(&emulator), federated] {
        let before = emulator.request_count();
        for _ in 0..2 {
            for (user, token) in &users {
                assert_eq!(claims(app.clone().user_assertion(token))["oid"], *user);
                assert_eq!(claims(app.clone())["idtyp"], "app");
            }
        }
        assert_eq!(emulator.request_count(), before + 3);
    }
}

#[test]
fn a_token_that_is_no_valid_users_is_refused_and_the_app_does_not_stand_in() {
    let (emulator, rig) = (Emulator::start(), Rig::networked());
    let apps_own = rig.value(&rig.credential(emulated_secret(&emulator)));
    for (token, code) in [
        (emulator.mint_user_token(CLIENT_ID, "ada", -1), 500133),
        (emulator.mint_user_token("another-app", "ada", 3600), 500131),
        (apps_own, 50013),
    ] {
        let credential = rig.credential(emulated_secret(&emulator).user_assertion(token));
        let error = failure(rig.ask(&credential), ErrorKind::Rejected);
        assert_eq!(error.aadsts(), Some(code));
        assert!(error.hint().contains("user_assertion"), "{error}");
    }
    assert_eq!(emulator.request_count(), 4);
}

#[test]
fn conditional_access_hands_back_its_claims() {
    let rig = Rig::scripted();
    let claims = r#"{"access_token":{"capolids":{"essential":true,"values":["p"]}}}"#;
    let body = json!({"error": "interaction_required", "error_codes": [50076], "claims": claims});
    rig.script.always(400, &body.to_string());
    let result = rig.ask(&rig.credential(secret().user_assertion("U")));
    assert_eq!(failure(result, ErrorKind::InteractionRequired).claims(), Some(claims));
    assert_eq!(rig.script.count(), 1);
}

#[test]
fn a_source_that_cannot_act_for_a_user_says_so() {
    let error = Rig::scripted().refusal(imds().system_assigned(true).user_assertion("U"));
    assert_says(&error, "user_assertion");
}

#[test]
fn the_users_token_is_never_shown() {
    logs::capture();
    let rig = Rig::scripted();
    rig.script.answer(|sent| reply(400, &json!({"error_description": sent.body}).to_string()));
    let settings = app().client_secret("k").user_assertion("CANARY-user-token-0123456789");
    let credential = rig.credential(settings.clone());
    let error = rig.ask(&credential).unwrap_err();
    let shown = format!("{settings:?} {credential:?} {error} {error:?}");
    assert!(!shown.contains("CANARY"), "{shown}");
    assert_eq!(logs::containing("CANARY"), []);
}
