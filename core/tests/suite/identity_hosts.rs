//! What the core decides about each managed-identity host.

use aztoken_core::ErrorKind::*;
use aztoken_core::source::*;
use aztoken_core::*;

use crate::support::*;

const URL: &str = "https://127.0.0.1:1/token";
const KEY: &str = "/var/opt/azcmagent/tokens/a.key";

fn own_identity(host: &'static IdentityHost) -> impl Source {
    managed_identity(IdentityEndpoint::new(host, URL, Some("h")), Selector::SystemAssigned)
}

fn challenged(source: &dyn Source, path: &str, file: Answer<'_>) -> Run {
    let header = format!("WWW-Authenticate: Basic realm={path}\r\n");
    run(source, REQUEST, &[reply(401, &header, ""), file, ok(TOKEN_A)])
}

#[test]
fn hosts_are_detected_in_order() {
    for (variables, host) in [
        (
            "IDENTITY_ENDPOINT IDENTITY_HEADER IDENTITY_SERVER_THUMBPRINT MSI_ENDPOINT",
            "service_fabric",
        ),
        ("IDENTITY_ENDPOINT IDENTITY_HEADER MSI_ENDPOINT MSI_SECRET IMDS_ENDPOINT", "app_service"),
        ("MSI_ENDPOINT MSI_SECRET IDENTITY_ENDPOINT IMDS_ENDPOINT", "azure_ml"),
        ("MSI_ENDPOINT IDENTITY_ENDPOINT IMDS_ENDPOINT", "cloud_shell"),
        ("IDENTITY_ENDPOINT IMDS_ENDPOINT", "arc"),
        ("IDENTITY_ENDPOINT", "app_service"),
        ("", "imds"),
    ] {
        let found = IdentityEndpoint::detect(|name| variables.split(' ').find(|&set| set == name));
        assert_eq!(found.host.name(), host, "{variables}");
        let (url, secret) = match host {
            "imds" => (IdentityEndpoint::IMDS.url, None),
            "azure_ml" => ("MSI_ENDPOINT", Some("MSI_SECRET")),
            "cloud_shell" => ("MSI_ENDPOINT", None),
            _ => ("IDENTITY_ENDPOINT", variables.split(' ').find(|&it| it == "IDENTITY_HEADER")),
        };
        assert_eq!((found.url, found.secret), (url, secret), "{variables}");
    }
}

#[test]
fn only_imds_tries_a_404_again_and_every_host_a_429_or_5xx() {
    for &host in IdentityHost::ALL {
        for (status, passes) in [(400, false), (404, host.is_imds()), (429, true), (500, true)] {
            let refusal = reply(status, "", r#"{"error":{"code":"X","message":"m"}}"#);
            let run = run(&own_identity(host), REQUEST, &[refusal]);
            let expected = (Err(if passes { Unavailable } else { Rejected }), passes);
            assert_eq!((run.life(), run.sent.len() > 1), expected, "{} {status}", host.name());
        }
    }
}

#[test]
fn a_selector_that_the_host_would_ignore_is_never_sent() {
    for (host, selector) in [
        (IdentityHost::AZURE_ML, Selector::ObjectId("a")),
        (IdentityHost::CLOUD_SHELL, Selector::ClientId("a")),
        (IdentityHost::SERVICE_FABRIC, Selector::ResourceId("a")),
    ] {
        let source = managed_identity(IdentityEndpoint::new(host, URL, Some("h")), selector);
        assert_eq!(run(&source, REQUEST, &[]).life(), Err(Config));
    }
}

#[test]
fn azure_mls_default_identity_is_checked_like_a_chosen_one() {
    let mut endpoint = IdentityEndpoint::new(IdentityHost::AZURE_ML, URL, Some("h"));
    endpoint.default_client_id = Some("mine");
    let source = managed_identity(endpoint, Selector::SystemAssigned);
    let other = ok(r#"{"access_token":"A","expires_in":60,"client_id":"other"}"#);
    assert_eq!(run(&source, REQUEST, &[other]).life(), Err(Protocol));
}

#[test]
fn only_service_fabric_hears_of_cae() {
    let mut request = REQUEST;
    (request.enable_cae, request.claims, request.challenged_token) = (true, Some("{}"), Some("B"));
    for &host in IdentityHost::ALL {
        let sent = run(&own_identity(host), request, &[ok(TOKEN_A)]).sent.remove(0);
        let has = |name| sent.fields().iter().any(|field| field.0 == name);
        let told = host == IdentityHost::SERVICE_FABRIC;
        let found = ["xms_cc", "token_sha256_to_refresh", "claims"].map(has);
        assert_eq!(found, [told, told, false], "{}", host.name());
    }
}

#[test]
fn arc_reads_only_key_files_directly_in_its_directory() {
    let source = own_identity(IdentityHost::ARC);
    assert_eq!(challenged(&source, KEY, Answer::Bytes(b"k")).files, [KEY]);
    for path in [
        "/a.key",
        "a.key",
        r"/var/opt/azcmagent/tokens\a.key",
        "/var/opt/azcmagent/tokens2/a.key",
        "/var/opt/azcmagent/tokens/../a.key",
        "/var/opt/azcmagent/tokens/b/a.key",
        "/var/opt/azcmagent/tokens/a.pem",
    ] {
        let run = challenged(&source, path, Answer::Bytes(b"k"));
        assert_eq!((run.life(), run.files.len()), (Err(Protocol), 0), "{path}");
    }
}

#[test]
fn arcs_directory_may_be_spelled_for_windows_or_with_a_final_separator() {
    for (directory, path) in [(r"C:\Tokens", r"C:\Tokens\a.key"), ("/keys/", "/keys/a.key")] {
        let mut endpoint = IdentityEndpoint::ARC;
        endpoint.key_directory = directory;
        let source = managed_identity(endpoint, Selector::SystemAssigned);
        assert_eq!(challenged(&source, path, Answer::Bytes(b"k")).token(), "A");
    }
}

#[test]
fn arcs_key_is_sent_as_it_is_up_to_4096_bytes() {
    let (source, key) = (own_identity(IdentityHost::ARC), "+".repeat(4097));
    let run = challenged(&source, KEY, Answer::Bytes(&key.as_bytes()[1..]));
    assert!(run.sent[1].headers.contains(&format!("Authorization: Basic {}\r\n", &key[1..])));
    assert_eq!(challenged(&source, KEY, Answer::Bytes(key.as_bytes())).life(), Err(Protocol));
}

#[test]
fn arc_explains_a_key_that_may_not_be_read_and_takes_no_token_without_a_challenge() {
    let source = own_identity(IdentityHost::ARC);
    let denied = challenged(&source, KEY, Answer::Fault(Fault::Denied));
    assert!(denied.failure().hint().contains("himds"));
    assert_eq!(run(&source, REQUEST, &[ok(TOKEN_A)]).life(), Err(Protocol));
}
