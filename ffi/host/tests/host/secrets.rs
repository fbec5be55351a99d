//! What errors, logs and `Debug` say, and what they never say.

use aztoken::{ErrorKind, Settings, Source, TokenRequest};
use aztoken_emulator::{Emulator, Fault};
use log::Level;
use serde_json::json;

use crate::support::*;

const PROOF: &str = "CANARY+1/x=&y~CANARY";

#[track_caller]
fn assert_silent(shown: &str) {
    assert!(!shown.contains("CANARY"), "{shown}");
    assert_eq!(logs::containing("CANARY"), []);
}

fn canaries() -> [Settings; 3] {
    let app_service = machine(&[("IDENTITY_ENDPOINT", IMDS), ("IDENTITY_HEADER", PROOF)]);
    [
        app().client_secret(PROOF),
        app().federated_token(PROOF),
        app_service.source(Source::ManagedIdentity).system_assigned(true),
    ]
}

#[test]
fn debug_shows_no_secret_and_no_token() {
    logs::capture();
    let rig = Rig::scripted();
    rig.script.answer(|_| ok("CANARY"));
    for settings in canaries() {
        let credential = rig.credential(settings.clone());
        let token = rig.ask(&credential).unwrap();
        let call = credential.token_with_async(&TokenRequest::new([SCOPE]));
        assert!(credential.invalidate(token.value()));
        assert_silent(&format!(
            "{settings:#?} {credential:#?} {token:#?} {call:?} {:?}",
            rig.client
        ));
    }
    assert_silent(&format!("{:?}", ok("CANARY")));
    let broker = imds().msi_endpoint("http://localhost/a@CANARY").system_assigned(true);
    rig.credential(broker.clone());
    assert_silent(&format!("{broker:?} {:?}", app().authority_host("https://me:CANARY@localhost")));
}

#[test]
fn a_server_that_echoes_the_request_gets_no_secret_into_an_error() {
    logs::capture();
    for settings in canaries() {
        for echo in 0..6 {
            let rig = Rig::scripted();
            rig.script.answer(move |sent| {
                let refusal = |text: &str| {
                    let fields = ["error", "error_description", "correlation_id", "claims"];
                    let fields =
                        fields.map(|name| (name.to_owned(), json!(format!("got\r\n{text}"))));
                    reply(400, &serde_json::Value::from_iter(fields).to_string())
                };
                match echo {
                    0 => reply(400, &format!("<html>{} {PROOF}</html>", sent.body)),
                    1 => reply(200, r#"{"access_token":"CANARY","expires_"#),
                    2 => refusal(PROOF),
                    3 => refusal(&sent.body),
                    4 => refusal(&format!("{}{PROOF}", "x".repeat(290)).repeat(10)),
                    _ => refusal(&PROOF[..16]),
                }
            });
            let error = rig.ask(&rig.credential(settings.clone())).unwrap_err();
            assert!(!error.to_string().contains(char::is_control), "{error:?}");
            assert_silent(&format!(
                "{error} {error:?} {:?}",
                (error.claims(), error.correlation_id())
            ));
        }
    }
}

#[test]
fn nothing_that_crosses_the_wire_is_logged() {
    logs::capture();
    let (emulator, rig) = (Emulator::start(), Rig::networked());
    emulator.fail_next(1, Fault::reply(200, r#"{"access_token":"CANARY","expires_in":3600}"#));
    let cut_off = "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{\"access_token\":\"CANARY";
    emulator.fail_always(Fault::Raw { bytes: cut_off.into() });
    let credential = rig.credential(emulated_app(&emulator).client_secret(PROOF));
    assert_eq!(credential.token(OTHER_SCOPE).unwrap().value(), "CANARY");
    assert_silent(&format!("{:?}", rig.ask(&credential).unwrap_err()));
    assert!(!logs::containing(&emulator.https_url()[8..]).is_empty(), "nothing was logged");
}

#[test]
fn a_secret_in_a_bad_setting_is_not_quoted() {
    logs::capture();
    let rig = Rig::scripted();
    for settings in [
        Settings::from_json(r#"{"client_secret":["CANARY"]}"#),
        Settings::from_json(r#"{"client_secret":"CANARY"#),
        Settings::from_json(r#""CANARY""#),
        Settings::from_json(r#"{"client_secrets":"CANARY"}"#),
        Ok(app().client_secret("CANARY\nCANARY")),
        Ok(secret().authority_host("https://me:CANARY@localhost")),
        Ok(imds().system_assigned(true).msi_endpoint("http://me:CANARY@localhost")),
    ] {
        let result = settings.and_then(|it| rig.client.credential(it)).and_then(|it| rig.ask(&it));
        assert_silent(&format!("{:?}", failure(result, ErrorKind::Config)));
    }
}

#[test]
fn the_log_says_which_identity_was_chosen_and_why_and_warns_once_of_a_failed_fetch() {
    logs::capture();
    let rig = Rig::scripted();
    rig.script.reject();
    let credential = rig.credential(secret().client_id("app-logged"));
    let at_level = |level, text| {
        let records = logs::containing(text).into_iter();
        records.filter(|record| record.0 == level).map(|record| record.1).collect::<Vec<_>>()
    };
    let chosen = at_level(Level::Info, "app-logged").concat();
    for part in ["client_secret", "tenant-a", credential.reason()] {
        assert!(chosen.contains(part), "{chosen}");
    }
    for _ in 0..5 {
        failure(credential.token("api://logged/.default"), ErrorKind::Rejected);
    }
    rig.client.settle();
    assert_eq!(at_level(Level::Warn, "api://logged").len(), 1);
}
