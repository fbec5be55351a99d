//! Settings that are given outright, and values that must not change a request's shape.

use aztoken::{ErrorKind, Settings, Source, TokenRequest};
use aztoken_settings::{Setting, SettingKind};
use serde_json::json;

use crate::support::*;

#[test]
fn a_json_document_makes_a_credential() {
    let rig = Rig::scripted();
    let document = json!({
        "tenant_id": " tenant-a\t", "client_id": "app-a\n", "client_secret": "k+9/x=&y%2F~z",
        "subscription_id": "sub-a", "authority_host": AUTHORITY, "timeout_seconds": 5,
        "allowed_hosts": LOOPBACK, "use_environment": false,
    });
    let credential = rig.credential(Settings::from_json(&format!("\u{feff}{document}")).unwrap());
    let ids = (credential.tenant_id(), credential.client_id(), credential.subscription_id());
    assert_eq!(ids, (Some("tenant-a"), Some("app-a"), Some("sub-a")));
    assert_eq!(credential.source(), Source::ClientSecret);
    rig.value(&credential);
    assert_eq!(rig.script.last().field("client_secret").unwrap(), "k+9/x=&y%2F~z");
}

#[test]
fn a_misspelt_name_is_refused_with_a_suggestion() {
    for result in [Settings::from_json(r#"{"clientid":"a"}"#), Settings::new().set("clint_id", "a")]
    {
        assert_says(&failure(result, ErrorKind::Config), "client_id");
    }
    let result = secret()
        .set("source", "client_secrets")
        .and_then(|it| Rig::scripted().client.credential(it));
    assert_says(&failure(result, ErrorKind::Config), "client_secret");
}

#[test]
fn a_document_of_the_wrong_shape_is_refused() {
    let nested = format!(r#"{{"keep_warm":{}{}}}"#, "[".repeat(5000), "]".repeat(5000));
    for document in [
        "",
        "[]",
        r#"{"client_id":"a""#,
        r#"{"client_id":1}"#,
        r#"{"client_id":"a","client_id":"b"}"#,
        r#"{"system_assigned":"perhaps"}"#,
        r#"{"keep_warm":[1]}"#,
        &nested,
    ] {
        failure(Settings::from_json(document), ErrorKind::Config);
    }
    let huge = format!("{{{}}}", " ".repeat(1 << 20));
    assert_says(&failure(Settings::from_json(&huge), ErrorKind::Config), "1 MiB");
}

#[test]
fn every_empty_setting_is_refused_by_name() {
    let rig = Rig::scripted();
    for setting in Setting::ALL {
        for blank in ["", " "] {
            let result =
                secret().set(setting.name(), blank).and_then(|it| rig.client.credential(it));
            assert_says(&failure(result, ErrorKind::Config), setting.name());
        }
    }
}

#[test]
fn every_setting_has_help_and_no_secret_has_a_flag() {
    for setting in Setting::ALL {
        assert!(!setting.help().is_empty(), "{}", setting.name());
        assert!(setting.kind() != SettingKind::Secret || !setting.has_flag(), "{}", setting.name());
    }
}

#[test]
fn a_missing_conflicting_or_unused_setting_is_named() {
    let rig = Rig::scripted();
    for (settings, name) in [
        (machine(&[]), "source"),
        (app(), "client_secret"),
        (secret().allowed_hosts(["https://localhost"]), "allowed_hosts"),
        (secret().allowed_hosts(["a.example,b.example"]), "allowed_hosts"),
        (app().source(Source::ClientSecret), "client_secret"),
        (machine(&[]).client_id("a").client_secret("s"), "tenant_id"),
        (machine(&[]).tenant_id("a").client_secret("s"), "client_id"),
        (secret().client_secret_file("secret"), "client_secret_file"),
        (secret().federated_token("J1"), "federated_token"),
        (secret().source(Source::ClientSecret).msi_endpoint(IMDS), "msi_endpoint"),
        (imds().system_assigned(true).client_secret("s"), "client_secret"),
        (imds().system_assigned(true).msi_host("toaster"), "msi_host"),
        (secret().client_id("app\r\nX: y"), "client_id"),
        (secret().authority_host("https://user@localhost"), "authority_host"),
        (secret().authority_host("https://localhost/?a=b"), "authority_host"),
        (secret().proxy("gopher://localhost"), "proxy"),
    ] {
        assert_says(&rig.refusal(settings), name);
    }
}

#[test]
fn a_timeout_must_be_a_positive_number() {
    let rig = Rig::scripted();
    for seconds in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_says(&rig.refusal(secret().timeout_seconds(seconds)), "timeout_seconds");
    }
}

#[test]
fn a_tenant_is_a_guid_a_domain_name_or_a_plain_word() {
    let rig = Rig::scripted();
    for tenant in [aztoken_emulator::TENANT_ID, "contoso.example", "adfs"] {
        rig.value(&rig.credential(secret().tenant_id(tenant)));
    }
    for tenant in ["a/b", "..", "a?b", "a#b", "a&b", "a%2f", "a b", "a\r\nb", "\"a\"", "é"] {
        assert_says(&rig.refusal(secret().tenant_id(tenant)), "tenant_id");
    }
}

#[test]
fn a_value_with_separators_is_encoded_or_refused() {
    for value in ["a/b", "a&evil=1", "a?b#c", "a\r\nEvil: 1", "a\nb", "a%26b"] {
        for (settings, scope, field, count) in [
            (secret().client_id(value), SCOPE, "client_id", 4),
            (app().client_secret(value), SCOPE, "client_secret", 4),
            (app().federated_token(value), SCOPE, "client_assertion", 5),
            (secret(), value, "scope", 4),
            (imds().client_id(value), SCOPE, "client_id", 3),
            (imds().managed_identity_object_id(value), SCOPE, "object_id", 3),
            (imds().system_assigned(true), value, "resource", 2),
        ] {
            let rig = Rig::scripted();
            let result = rig.client.credential(settings).and_then(|it| it.token(scope));
            if value.contains('\n') {
                failure(result, ErrorKind::Config);
                assert_eq!(rig.script.count(), 0);
            } else {
                result.unwrap();
                let sent = rig.script.last();
                assert_eq!(
                    (sent.field(field).as_deref(), sent.fields().len()),
                    (Some(value), count)
                );
            }
        }
    }
}

#[test]
fn a_request_without_a_usable_scope_leaves_no_trace() {
    let rig = Rig::scripted();
    let credential = rig.credential(secret());
    failure(credential.token(""), ErrorKind::Config);
    failure(credential.token_with(&TokenRequest::new([""; 0])), ErrorKind::Config);
    assert_eq!((rig.script.count(), rig.client.stats().entries), (0, 0));
}

#[test]
fn a_secret_given_as_its_file_is_refused_without_being_shown() {
    let secret = "abc8Q~CANARY.0123456789_abcdefghijklmnop";
    let error = Settings::new().set("client_secret_file", secret).unwrap_err();
    assert_eq!(error.message(), "client_secret_file looks like the secret itself");
    assert!(!format!("{error:?}").contains("CANARY"));
}
