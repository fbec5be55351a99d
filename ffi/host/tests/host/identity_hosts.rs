//! Managed identity on Azure ML, Cloud Shell, Service Fabric and Arc, and as an assertion.

use std::fs;
use std::path::Path;

use aztoken::{ErrorKind, Settings, Source, TokenRequest};
use aztoken_emulator::*;
use serde_json::Value;

use crate::support::*;

const CLIENT: (&str, &str) = ("client_id", USER_ASSIGNED_CLIENT_ID);
const OBJECT: (&str, &str) = ("managed_identity_object_id", USER_ASSIGNED_OBJECT_ID);
const RESOURCE: (&str, &str) = ("managed_identity_resource_id", USER_ASSIGNED_RESOURCE_ID);
const CLAIMS: &str = r#"{"access_token":{"nbf":{"essential":true,"value":"1800000000"}}}"#;

fn on(variables: &[(&str, &str)]) -> Settings {
    machine(variables).source(Source::ManagedIdentity)
}

fn azure_ml(emulator: &Emulator, default_client_id: &str) -> Settings {
    on(&[
        ("MSI_ENDPOINT", &emulator.azure_ml_url()),
        ("MSI_SECRET", IDENTITY_HEADER),
        ("DEFAULT_IDENTITY_CLIENT_ID", default_client_id),
    ])
}

fn cloud_shell(emulator: &Emulator) -> Settings {
    on(&[("MSI_ENDPOINT", &emulator.cloud_shell_url())])
}

fn fabric_at(url: &str, secret: &str, pin: &str) -> Settings {
    on(&[
        ("IDENTITY_ENDPOINT", url),
        ("IDENTITY_HEADER", secret),
        ("IDENTITY_SERVER_THUMBPRINT", pin),
    ])
}

fn fabric(emulator: &Emulator) -> Settings {
    fabric_at(&emulator.service_fabric_url(), IDENTITY_HEADER, emulator.service_fabric_thumbprint())
}

fn arc_at(emulator: &Emulator, url: &str) -> Settings {
    on(&[
        ("IDENTITY_ENDPOINT", url),
        ("IMDS_ENDPOINT", &emulator.http_url()),
        ("AZTOKEN_ARC_KEY_DIRECTORY", emulator.arc_key_directory().to_str().unwrap()),
    ])
}

fn arc(emulator: &Emulator) -> Settings {
    arc_at(emulator, &emulator.arc_url())
}

fn select(settings: Settings, (name, value): (&str, &str)) -> Settings {
    settings.set(name, value).unwrap()
}

fn federated(host: Settings, emulator: &Emulator) -> Settings {
    let app = host.source(Source::ManagedIdentityFederation).tenant_id(TENANT_ID);
    let app = app.client_id(CLIENT_ID).managed_identity_client_id(USER_ASSIGNED_CLIENT_ID);
    app.authority_host(emulator.https_url()).ca_file(emulator.ca_file())
}

fn trust_identity(emulator: &Emulator, audience: &str) {
    let trust = FederatedCredential::for_identity(USER_ASSIGNED_OBJECT_ID, audience).unwrap();
    emulator.add_federated_credential(CLIENT_ID, trust);
}

#[track_caller]
fn claims_of(emulator: &Emulator, settings: Settings) -> Value {
    let rig = Rig::networked();
    emulator.verify_token(&rig.value(&rig.credential(settings))).unwrap()
}

#[track_caller]
fn error_of(settings: Settings, kind: ErrorKind) -> aztoken::Error {
    let rig = Rig::networked();
    failure(rig.client.credential(settings).and_then(|credential| rig.ask(&credential)), kind)
}

fn challenge_with(emulator: &Emulator, path: &Path) {
    let header = ("WWW-Authenticate".into(), format!("Basic realm={}", path.display()));
    let (headers, body) = ([header].into(), String::new());
    emulator.fail_next(1, Fault::Status { status: 401, headers, body });
}

#[test]
fn each_host_serves_its_own_identity() {
    let emulator = Emulator::start();
    for (host, object_id) in [
        (azure_ml(&emulator, ""), SYSTEM_ASSIGNED_OBJECT_ID),
        (azure_ml(&emulator, USER_ASSIGNED_CLIENT_ID), USER_ASSIGNED_OBJECT_ID),
        (cloud_shell(&emulator), CLOUD_SHELL_OBJECT_ID),
        (fabric(&emulator), SYSTEM_ASSIGNED_OBJECT_ID),
        (arc(&emulator), SYSTEM_ASSIGNED_OBJECT_ID),
        (arc_at(&emulator, &emulator.old_arc_url()), SYSTEM_ASSIGNED_OBJECT_ID),
    ] {
        let claims = claims_of(&emulator, host.system_assigned(true));
        assert_eq!([&claims["oid"], &claims["aud"]], [object_id, "api://orders"]);
    }
}

#[test]
fn a_selector_that_the_host_honours_gets_its_identity() {
    let emulator = Emulator::start();
    let on_arc = [CLIENT, OBJECT, RESOURCE].map(|selector| select(arc(&emulator), selector));
    let on_azure_ml = select(azure_ml(&emulator, SYSTEM_ASSIGNED_CLIENT_ID), CLIENT);
    for settings in on_arc.into_iter().chain([on_azure_ml]) {
        assert_eq!(claims_of(&emulator, settings)["oid"], USER_ASSIGNED_OBJECT_ID);
    }
}

#[test]
fn a_selector_that_the_host_cannot_honour_is_refused_by_name() {
    let (emulator, rig) = (Emulator::start(), Rig::networked());
    for (host, name, selectors) in [
        (azure_ml(&emulator, ""), "azure_ml", &[OBJECT, RESOURCE][..]),
        (cloud_shell(&emulator), "cloud_shell", &[CLIENT, OBJECT, RESOURCE]),
        (fabric(&emulator), "service_fabric", &[CLIENT, OBJECT, RESOURCE]),
    ] {
        for &selector in selectors {
            let error = rig.refusal(select(host.clone(), selector));
            assert_says(&error, name);
            assert_says(&error, selector.0);
        }
    }
    let error = rig.refusal(federated(fabric(&emulator), &emulator));
    assert!(error.hint().contains("source"), "{error}");
    assert_eq!(emulator.request_count(), 0);
}

#[test]
fn an_old_arc_agent_does_not_pass_off_the_machines_identity() {
    let emulator = Emulator::start();
    let old = arc_at(&emulator, &emulator.old_arc_url());
    let selected = [CLIENT, OBJECT, RESOURCE].map(|selector| select(old.clone(), selector));
    for settings in selected.into_iter().chain([federated(old, &emulator)]) {
        assert_says(&error_of(settings, ErrorKind::Protocol), "another identity");
    }
    assert!(emulator.requests().iter().all(|request| request.method == "GET"));
}

#[test]
fn a_wrong_pin_sends_no_secret_even_to_a_trusted_server() {
    let (emulator, other) = (Emulator::start(), Emulator::start());
    for url in [emulator.service_fabric_url(), emulator.https_url()] {
        let settings = fabric_at(&url, IDENTITY_HEADER, other.service_fabric_thumbprint());
        let settings = settings.system_assigned(true).ca_file(emulator.ca_file());
        assert_says(&error_of(settings, ErrorKind::Config), "IDENTITY_SERVER_THUMBPRINT");
    }
    assert_eq!(emulator.request_count(), 0);
}

#[test]
fn a_connection_under_one_pin_is_not_lent_to_another() {
    let (emulator, rig) = (Emulator::start(), Rig::networked());
    rig.value(&rig.credential(fabric(&emulator).system_assigned(true)));
    let wrong = fabric_at(&emulator.service_fabric_url(), IDENTITY_HEADER, &"0".repeat(40));
    failure(rig.ask(&rig.credential(wrong.system_assigned(true))), ErrorKind::Config);
    assert_eq!(emulator.request_count(), 1);
}

#[test]
fn a_pin_is_forty_hex_digits_in_any_spelling_and_needs_https() {
    let emulator = Emulator::start();
    let (url, pin) = (emulator.service_fabric_url(), emulator.service_fabric_thumbprint());
    let with = |url: &str, pin: &str| fabric_at(url, IDENTITY_HEADER, pin).system_assigned(true);
    for bad in [&pin[1..], &pin[2..], &format!("{pin}00"), &"g".repeat(40)] {
        assert_says(&error_of(with(&url, bad), ErrorKind::Config), "40 hex digits");
    }
    assert_says(&error_of(with(&emulator.http_url(), pin), ErrorKind::Config), "https");
    assert_eq!(emulator.request_count(), 0);
    let spelled = format!("{}:{} {}", &pin[..2], &pin[2..4], &pin[4..]).to_ascii_lowercase();
    assert_eq!(claims_of(&emulator, with(&url, &spelled))["oid"], SYSTEM_ASSIGNED_OBJECT_ID);
}

#[test]
fn a_refusal_does_not_repeat_the_endpoints_secret() {
    let emulator = Emulator::start();
    let body = format!(r#"{{"error":{{"code":"X","message":"who is {IDENTITY_HEADER}"}}}}"#);
    emulator.fail_always(Fault::Status { status: 404, headers: [].into(), body });
    for host in [fabric(&emulator), azure_ml(&emulator, "")] {
        let error = error_of(host.system_assigned(true), ErrorKind::Rejected);
        assert!(!format!("{error} {error:?}").contains(IDENTITY_HEADER), "{error}");
    }
}

#[test]
fn service_fabric_is_told_of_cae_and_of_the_challenged_token() {
    let (emulator, rig) = (Emulator::start(), Rig::networked());
    let body = r#"{"access_token":"test_token","expires_in":3600}"#.into();
    emulator.fail_next(1, Fault::Status { status: 200, headers: [].into(), body });
    let credential = rig.credential(fabric(&emulator).system_assigned(true));
    let request = TokenRequest::new([SCOPE]).enable_cae(true);
    credential.token_with(&request).unwrap();
    emulator.verify_token(credential.token_with(&request.claims(CLAIMS)).unwrap().value()).unwrap();
    let requests = emulator.requests();
    let sent = |name| requests.iter().map(|it| it.query_value(name)).collect::<Vec<_>>();
    let digest = "cc0af97287543b65da2c7e1476426021826cab166f1e063ed012b855ff819656";
    assert_eq!(sent("xms_cc"), [Some("cp1"); 2]);
    assert_eq!(sent("token_sha256_to_refresh"), [None, Some(digest)]);
}

#[test]
fn arc_shakes_hands_anew_for_each_token_and_each_retry() {
    let (emulator, rig) = (Emulator::start(), Rig::networked());
    let credential = rig.credential(arc(&emulator).system_assigned(true));
    let stale = emulator.arc_key_directory().join("stale.key");
    fs::write(&stale, "stale").unwrap();
    challenge_with(&emulator, &stale);
    emulator.fail_next(1, Fault::status(503));
    rig.value(&credential);
    credential.token(OTHER_SCOPE).unwrap();
    let keys: Vec<_> =
        emulator.requests().iter().map(|it| it.header("authorization").is_some()).collect();
    assert_eq!(keys, [false, true].repeat(3));
}

#[test]
fn arc_sends_nothing_but_a_small_plain_key_file_of_its_own_directory() {
    let emulator = Emulator::start();
    let own = emulator.arc_key_directory();
    let outside = own.with_file_name("outside.key");
    let mut paths = vec![outside.clone(), own.join("../outside.key"), own.join("missing.key")];
    fs::write(&outside, "CANARY").unwrap();
    for (name, content) in [
        ("a.txt", "CANARY"),
        ("large.key", &"CANARY".repeat(700)),
        ("lines.key", "CANARY\r\nX: y"),
        ("null.key", "CANARY\0y"),
        ("empty.key", ""),
    ] {
        fs::write(own.join(name), content).unwrap();
        paths.push(own.join(name));
    }
    fs::create_dir(own.join("folder.key")).unwrap();
    paths.push(own.join("folder.key"));
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, own.join("link.key")).unwrap();
        paths.push(own.join("link.key"));
    }
    for (done, path) in paths.iter().enumerate() {
        challenge_with(&emulator, path);
        let error = error_of(arc(&emulator).system_assigned(true), ErrorKind::Protocol);
        assert!(!format!("{error:?}").contains("CANARY"), "{error}");
        assert_eq!(emulator.request_count(), done + 1, "{}", path.display());
    }
}

#[test]
fn an_identitys_token_is_exchanged_with_each_clouds_audience() {
    for (cloud, suffix) in [("public", ""), ("usgovernment", "USGov"), ("china", "China")] {
        let emulator = Emulator::start();
        trust_identity(&emulator, &format!("api://AzureADTokenExchange{suffix}"));
        let settings = federated(machine(&[]).msi_endpoint(emulator.imds_url()), &emulator);
        assert_eq!(claims_of(&emulator, settings.cloud(cloud))["appid"], CLIENT_ID);
    }
}

#[test]
fn every_exchange_has_a_fresh_assertion_on_every_host_that_can_choose() {
    let emulator = Emulator::start();
    trust_identity(&emulator, FEDERATED_AUDIENCE);
    let url = emulator.app_service_url();
    let app_service = on(&[("IDENTITY_ENDPOINT", &url), ("IDENTITY_HEADER", IDENTITY_HEADER)]);
    for host in [app_service, azure_ml(&emulator, ""), arc(&emulator)] {
        let credential = Rig::networked().credential(federated(host, &emulator));
        for scope in [SCOPE, OTHER_SCOPE] {
            let token = credential.token(scope).unwrap();
            assert_eq!(emulator.verify_token(token.value()).unwrap()["appid"], CLIENT_ID);
        }
    }
    let requests = emulator.requests();
    let assertions: std::collections::HashSet<_> =
        requests.iter().filter_map(|it| it.form_value("client_assertion")).collect();
    assert_eq!(assertions.len(), 6);
}

#[test]
fn an_app_that_does_not_trust_the_identity_is_told_what_to_trust() {
    let emulator = Emulator::start();
    let settings = federated(machine(&[]).msi_endpoint(emulator.imds_url()), &emulator);
    let error = error_of(settings, ErrorKind::Rejected);
    let trust = FederatedCredential::for_identity(USER_ASSIGNED_OBJECT_ID, FEDERATED_AUDIENCE);
    let FederatedCredential { issuer, subject, audience } = trust.unwrap();
    for part in [issuer, subject, audience] {
        assert_says(&error, &part);
    }
}
