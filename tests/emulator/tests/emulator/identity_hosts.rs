use aztoken_emulator::*;

use crate::client::*;

const METADATA: &str = "Metadata: true\r\n";

fn get(emulator: &Emulator, url: &str, query: &str, headers: &str) -> Response {
    let path = url.splitn(4, '/').last().unwrap();
    send(emulator, &request(&format!("GET /{path}?{query}"), headers, ""))
}

#[test]
fn azure_ml_refuses_the_spellings_of_other_hosts() {
    let emulator = Emulator::start();
    let secret = format!("secret: {IDENTITY_HEADER}\r\n");
    for (version, selector, headers, status) in [
        ("2017-09-01", "clientid", &*secret, 200),
        ("2017-09-01", "client_id", &secret, 400),
        ("2019-08-01", "clientid", &secret, 400),
        ("2017-09-01", "clientid", METADATA, 403),
    ] {
        let query =
            format!("api-version={version}&resource=r&{selector}={USER_ASSIGNED_CLIENT_ID}");
        assert_eq!(get(&emulator, &emulator.azure_ml_url(), &query, headers).status, status);
    }
}

#[test]
fn cloud_shell_takes_only_a_form_with_a_resource() {
    let emulator = Emulator::start();
    let line = emulator.cloud_shell_url().replace(&emulator.http_url(), "POST ");
    for (header, form, status) in [
        (METADATA, "resource=r", 200),
        ("", "resource=r", 400),
        (METADATA, "resource=r&client_id=a", 400),
        (METADATA, "resource=r/.default", 400),
    ] {
        assert_eq!(send(&emulator, &request(&line, &[header, FORM].concat(), form)).status, status);
    }
    assert_eq!(get(&emulator, &emulator.cloud_shell_url(), "resource=r", METADATA).status, 405);
}

#[test]
fn service_fabric_is_not_served_without_tls() {
    let emulator = Emulator::start();
    let (query, secret) =
        ("api-version=2019-07-01-preview&resource=r", format!("Secret: {IDENTITY_HEADER}\r\n"));
    assert_eq!(get(&emulator, &emulator.service_fabric_url(), query, &secret).status, 400);
}

#[test]
fn an_arc_key_works_once_and_an_old_agent_ignores_the_selector() {
    let emulator = Emulator::start();
    let query = format!("api-version=2020-06-01&resource=r&client_id={USER_ASSIGNED_CLIENT_ID}");
    for (url, client_id) in [
        (emulator.arc_url(), USER_ASSIGNED_CLIENT_ID),
        (emulator.old_arc_url(), SYSTEM_ASSIGNED_CLIENT_ID),
    ] {
        let challenge = get(&emulator, &url, &query, METADATA);
        let path = challenge.headers["www-authenticate"].strip_prefix("Basic realm=").unwrap();
        let key = std::fs::read_to_string(path).unwrap();
        let headers = format!("{METADATA}Authorization: Basic {key}\r\n");
        assert_eq!(get(&emulator, &url, &query, &headers).claims(&emulator)["appid"], client_id);
        assert_eq!(get(&emulator, &url, &query, &headers).status, 401);
    }
}
