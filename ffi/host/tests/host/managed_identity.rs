//! Managed identity on IMDS and App Service.

use std::time::Duration;

use aztoken::{Clock, ErrorKind, Settings, Source};
use aztoken_emulator::*;

use crate::support::*;

fn on_imds(emulator: &Emulator) -> Settings {
    imds().msi_endpoint(emulator.imds_url())
}

fn on_app_service(emulator: &Emulator, header: &str) -> Settings {
    let url = emulator.app_service_url();
    machine(&[("IDENTITY_ENDPOINT", &url), ("IDENTITY_HEADER", header)])
        .source(Source::ManagedIdentity)
}

#[test]
fn each_selector_gets_its_identity_on_both_hosts() {
    let (emulator, rig) = (Emulator::start(), Rig::networked());
    for host in [on_imds(&emulator), on_app_service(&emulator, IDENTITY_HEADER)] {
        for (name, value, client_id) in [
            ("system_assigned", "true", SYSTEM_ASSIGNED_CLIENT_ID),
            ("client_id", USER_ASSIGNED_CLIENT_ID, USER_ASSIGNED_CLIENT_ID),
            ("managed_identity_object_id", USER_ASSIGNED_OBJECT_ID, USER_ASSIGNED_CLIENT_ID),
            ("managed_identity_resource_id", USER_ASSIGNED_RESOURCE_ID, USER_ASSIGNED_CLIENT_ID),
        ] {
            let token = rig.ask(&rig.credential(host.clone().set(name, value).unwrap())).unwrap();
            assert_eq!(emulator.verify_token(token.value()).unwrap()["appid"], client_id);
            assert_eq!(token.source(), Source::ManagedIdentity);
        }
    }
    assert_eq!(emulator.request_count(), 8);
}

#[test]
fn exactly_one_selector_is_needed() {
    let rig = Rig::scripted();
    assert_says(&rig.refusal(imds()), "system_assigned");
    rig.refusal(imds().system_assigned(false));
    rig.refusal(imds().client_id(""));
    rig.refusal(imds().client_id("a").system_assigned(true));
    rig.refusal(imds().client_id("a").managed_identity_object_id("b"));
}

#[test]
fn an_identity_that_is_not_assigned_is_not_retried_and_the_error_names_the_setting() {
    let (emulator, rig) = (Emulator::start(), Rig::networked());
    emulator.remove_identity(SYSTEM_ASSIGNED_CLIENT_ID);
    emulator.remove_identity(USER_ASSIGNED_CLIENT_ID);
    let credential = rig.credential(on_imds(&emulator).system_assigned(true));
    assert_says(&failure(rig.ask(&credential), ErrorKind::Rejected), "client_id");
    assert_eq!(emulator.request_count(), 1);
}

#[test]
fn a_reply_for_another_identity_is_refused() {
    let rig = Rig::scripted();
    rig.script.always(200, r#"{"access_token":"A","expires_in":3600,"client_id":"node"}"#);
    failure(rig.ask(&rig.credential(imds().client_id("app-a"))), ErrorKind::Protocol);
}

#[test]
fn imds_is_asked_for_seventy_seconds_while_it_is_updated() {
    let rig = Rig::scripted();
    let back = rig.clock.uptime() + Duration::from_secs(70);
    rig.script.answer(move |sent| if sent.uptime < back { reply(410, "") } else { ok("A") });
    assert_eq!(rig.value(&rig.credential(imds().system_assigned(true))), "A");
}

#[test]
fn retries_on_imds_end_at_the_deadline() {
    let rig = Rig::scripted();
    rig.script.always(410, "");
    let start = rig.clock.uptime();
    let credential = rig.credential(imds().system_assigned(true).timeout_seconds(10.0));
    assert_eq!(failure(rig.ask(&credential), ErrorKind::Unavailable).status(), Some(410));
    assert!(rig.clock.uptime() - start <= Duration::from_secs(10));
}

#[test]
fn a_slow_endpoint_is_waited_for() {
    let rig = Rig::scripted();
    rig.script.hold("");
    let call = waiting(rig.credential(imds().system_assigned(true)).token_async(SCOPE));
    rig.script.wait_for_requests(1);
    rig.clock.advance(Duration::from_secs(6));
    let call = waiting(call);
    rig.script.release();
    assert_eq!(rig.finish(call).unwrap().value(), "T1");
    assert!(rig.script.last().timeout > Duration::from_secs(6));
}

#[test]
fn a_timeout_is_not_remembered_as_absence() {
    let rig = Rig::scripted();
    rig.script.answer(|_| Err(std::io::ErrorKind::TimedOut.into()));
    let credential = rig.credential(imds().system_assigned(true));
    failure(rig.ask(&credential), ErrorKind::Timeout);
    rig.script.recover();
    rig.pass(30);
    assert!(rig.ask(&credential).is_ok());
}

#[test]
fn something_else_at_the_address_is_known_by_the_structure_of_its_reply() {
    let emulator = Emulator::start();
    for bytes in [
        &b"HTTP/1.1 403 Acc\xe8s refus\xe9\r\nContent-Length: 6\r\n\r\nrefus\xe9"[..],
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<html></html>",
    ] {
        let rig = Rig::networked();
        emulator.fail_next(1, Fault::Raw { bytes: bytes.to_vec() });
        let credential = rig.credential(on_imds(&emulator).system_assigned(true));
        failure(rig.ask(&credential), ErrorKind::Protocol);
    }
    assert_eq!(emulator.request_count(), 2);
}

#[test]
fn a_chunked_nested_error_is_read() {
    let (emulator, rig) = (Emulator::start(), Rig::networked());
    let chunks = [r#"{"error":{"code":"X","#, r#""message":"no such thing"}}"#, ""];
    let chunks = chunks.map(|chunk| format!("{:x}\r\n{chunk}\r\n", chunk.len())).concat();
    let reply = format!("HTTP/1.1 400 Bad\r\nTransfer-Encoding: chunked\r\n\r\n{chunks}");
    emulator.fail_always(Fault::Raw { bytes: reply.into() });
    let credential =
        rig.credential(on_app_service(&emulator, IDENTITY_HEADER).system_assigned(true));
    assert_says(&failure(rig.ask(&credential), ErrorKind::Rejected), "no such thing");
}

#[test]
fn the_identity_header_goes_only_to_the_endpoint_that_the_platform_named() {
    let (emulator, rig) = (Emulator::start(), Rig::networked());
    let settings = on_app_service(&emulator, IDENTITY_HEADER).msi_endpoint(emulator.imds_url());
    rig.value(&rig.credential(settings.system_assigned(true)));
    assert_eq!(emulator.requests()[0].header("X-IDENTITY-HEADER"), None);
}

#[test]
fn a_scope_loses_its_default_suffix_and_nothing_else() {
    let rig = Rig::scripted();
    rig.script.answer(|sent| ok(&sent.field("resource").unwrap()));
    let credential = rig.credential(imds().system_assigned(true));
    for resource in ["https://db.example.test/", "https://db.example.test", CLIENT_ID] {
        assert_eq!(credential.token(&format!("{resource}/.default")).unwrap().value(), resource);
    }
}

#[test]
fn a_request_that_names_a_tenant_gets_no_token_that_does_not_show_it() {
    let rig = Rig::scripted();
    let credential = rig.credential(imds().system_assigned(true));
    rig.value(&credential);
    let request = aztoken::TokenRequest::new([SCOPE]).tenant_id("tenant-b");
    assert_says(&failure(credential.token_with(&request), ErrorKind::Config), "set tenant_id");
    assert_eq!(rig.value(&credential), "T1");
}

#[test]
fn the_default_endpoint_is_the_metadata_address() {
    let rig = Rig::scripted();
    let settings = machine(&[]).source(Source::ManagedIdentity).system_assigned(true);
    let result = rig.client.credential(settings).and_then(|credential| rig.ask(&credential));
    assert_says(&failure(result, ErrorKind::Config), "169.254.169.254");
    assert_eq!(rig.script.count(), 0);
}
