//! Assertions from Kubernetes and from CI systems, and the AKS token proxy.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use aztoken::{Credential, Error, ErrorKind, Settings, Source};
use aztoken_emulator::{
    Assertion, CLIENT_ID, Emulator, Fault, JOB_TOKEN, KUBERNETES_TOKEN, Rule, SERVICE_ACCOUNT,
    SERVICE_CONNECTION_ID, TENANT_ID, TOKEN_PROXY_AUDIENCE, TOKEN_PROXY_SNI_NAME,
};
use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::support::*;

const ISSUED: [Source; 3] =
    [Source::KubernetesServiceAccount, Source::GithubActions, Source::AzurePipelines];
const PROXY: &str = "AZURE_KUBERNETES_TOKEN_PROXY";
const CA_FILE: &str = "AZURE_KUBERNETES_CA_FILE";
const CA_DATA: &str = "AZURE_KUBERNETES_CA_DATA";
const SNI: (&str, &str) = ("AZURE_KUBERNETES_SNI_NAME", TOKEN_PROXY_SNI_NAME);

struct World {
    emulator: Emulator,
    rig: Rig,
    folder: TempDir,
}

impl World {
    fn new(rig: Rig) -> Self {
        Self { emulator: Emulator::start(), rig, folder: tempdir().unwrap() }
    }

    fn write(&self, name: &str, content: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, content).unwrap();
        path
    }

    /// A pod or a job that shows `token` to its issuer.
    fn showing(&self, source: Source, token: &str) -> Settings {
        let emulator = &self.emulator;
        let url = emulator.https_url();
        let settings = emulated_app(emulator).source(source).environment([
            ("KUBERNETES_SERVICE_HOST", "127.0.0.1"),
            ("KUBERNETES_SERVICE_PORT", url.rsplit_once(':').unwrap().1),
            ("ACTIONS_ID_TOKEN_REQUEST_URL", &emulator.github_actions_url()),
            ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", token),
            ("SYSTEM_OIDCREQUESTURI", &emulator.azure_pipelines_url()),
            ("SYSTEM_ACCESSTOKEN", token),
        ]);
        match source {
            Source::KubernetesServiceAccount => settings
                .service_account(SERVICE_ACCOUNT)
                .kubernetes_token_file(self.write("own", &format!("{token}\n")))
                .kubernetes_ca_file(emulator.ca_file()),
            Source::AzurePipelines => settings.service_connection_id(SERVICE_CONNECTION_ID),
            _ => settings,
        }
    }

    fn settings(&self, source: Source) -> Settings {
        let is_pod = source == Source::KubernetesServiceAccount;
        self.showing(source, if is_pod { KUBERNETES_TOKEN } else { JOB_TOKEN })
    }

    fn pod(&self) -> Settings {
        self.settings(Source::KubernetesServiceAccount)
    }

    /// A pod with an identity binding. Nothing answers at its authority.
    fn bound(&self, variables: &[(&str, &str)]) -> Settings {
        let assertion = Assertion { audience: TOKEN_PROXY_AUDIENCE.into(), ..Assertion::default() };
        let app = machine(variables).tenant_id(TENANT_ID).client_id(CLIENT_ID);
        let app = app.authority_host(AUTHORITY).use_token_proxy(true);
        app.federated_token(self.emulator.mint_assertion(&assertion))
    }

    #[track_caller]
    fn fails(&self, settings: Settings, kind: ErrorKind) -> Error {
        failure(self.rig.client.credential(settings).and_then(|it| self.rig.ask(&it)), kind)
    }

    #[track_caller]
    fn renew(&self, credential: &Credential) {
        self.rig.pass(3700);
        self.rig.value(credential);
    }

    fn assertions(&self) -> Vec<String> {
        let requests = self.emulator.requests();
        requests.iter().filter_map(|it| it.form_value("client_assertion")).map(Into::into).collect()
    }
}

#[test]
fn every_exchange_has_a_fresh_assertion_retries_included() {
    for source in ISSUED {
        let world = World::new(Rig::networked());
        let credential = world.rig.credential(world.settings(source));
        let token = world.rig.ask(&credential).unwrap();
        assert_eq!(world.emulator.verify_token(token.value()).unwrap()["appid"], CLIENT_ID);
        assert_eq!(token.source(), source);
        world.rig.value(&credential);
        assert_eq!(world.emulator.request_count(), 2, "{source}");
        world.emulator.add_fault(Rule::new(Fault::status(503)).matching("/oauth2/").times(1));
        world.renew(&credential);
        assert_eq!(HashSet::<_>::from_iter(world.assertions()).len(), 3, "{source}");
    }
}

#[test]
fn an_issuer_that_fails_for_a_moment_is_asked_again() {
    for source in ISSUED {
        let world = World::new(Rig::networked());
        world.emulator.fail_next(2, Fault::status(503));
        world.rig.value(&world.rig.credential(world.settings(source)));
        assert_eq!(world.emulator.request_count(), 4, "{source}");
    }
}

#[test]
fn an_issuer_that_goes_away_is_not_blamed_for_entras_refusal() {
    for source in ISSUED {
        let world = World::new(Rig::scripted());
        world.rig.script.answer(|sent| match sent.number {
            1 => reply(200, r#"{"value":"J","oidcToken":"J","status":{"token":"J"}}"#),
            2 => reply(401, r#"{"error":"invalid_client","error_codes":[700213]}"#),
            _ => Err(std::io::ErrorKind::ConnectionRefused.into()),
        });
        assert_eq!(world.fails(world.settings(source), ErrorKind::Unavailable).aadsts(), None);
    }
}

#[test]
fn the_audience_follows_the_cloud_unless_it_is_set() {
    for source in [Source::KubernetesServiceAccount, Source::GithubActions] {
        let world = World::new(Rig::networked());
        let in_cloud = |cloud: &str| world.settings(source).cloud(cloud);
        for (settings, audience) in [
            (in_cloud("public"), "api://AzureADTokenExchange"),
            (in_cloud("usgovernment"), "api://AzureADTokenExchangeUSGov"),
            (in_cloud("china"), "api://AzureADTokenExchangeChina"),
            (in_cloud("china").exchange_audience(r#"a&b="c"#), r#"a&b="c"#),
        ] {
            let result = world.rig.ask(&world.rig.credential(settings));
            assert_eq!(result.is_ok(), audience.ends_with("Exchange"), "{result:?}");
            let claims = world.emulator.verify_token(&world.assertions().pop().unwrap()).unwrap();
            assert_eq!(claims["aud"], json!([audience]));
        }
    }
}

#[test]
fn another_service_account_gets_nothing_from_the_cache_and_is_told_what_to_register() {
    let world = World::new(Rig::networked());
    world.emulator.add_service_account("team-b/workload", true);
    world.rig.value(&world.rig.credential(world.pod()));
    let error = world.fails(world.pod().service_account("team-b/workload"), ErrorKind::Rejected);
    assert_eq!(error.aadsts(), Some(700213));
    assert_says(
        &error,
        "issuer https://issuer.example.test/, subject system:serviceaccount:team-b:workload \
         and audience api://AzureADTokenExchange",
    );
}

#[test]
fn the_pods_own_token_is_read_for_every_exchange() {
    let world = World::new(Rig::networked());
    let credential = world.rig.credential(world.pod());
    world.rig.value(&credential);
    world.emulator.set_kubernetes_token("rotated");
    world.write("own", "rotated");
    world.renew(&credential);
    assert_eq!(world.emulator.requests()[2].header("authorization"), Some("Bearer rotated"));
}

#[test]
fn each_refusal_of_an_issuer_says_what_to_change_and_nothing_goes_to_entra() {
    let world = World::new(Rig::networked());
    world.emulator.add_service_account("team-b/workload", false);
    let refused = |settings, kind, words| {
        let before = world.emulator.request_count();
        let error = world.fails(settings, kind);
        assert_says(&error, words);
        assert_eq!(world.emulator.request_count(), before + 1, "{error}");
        error
    };
    let grant = "the verb create on the resource serviceaccounts/token";
    refused(world.pod().service_account("team-b/workload"), ErrorKind::Rejected, grant);
    refused(world.pod().service_account("a/b"), ErrorKind::Config, "no such service account");
    let hints = ["kubernetes_token_file", "id-token: write", "SYSTEM_ACCESSTOKEN"];
    for (source, words) in ISSUED.into_iter().zip(hints) {
        refused(world.showing(source, "stale"), ErrorKind::Rejected, words);
    }
    let other = world.settings(Source::AzurePipelines).service_connection_id("other");
    let error = refused(other, ErrorKind::Rejected, "service_connection_id");
    assert!(error.correlation_id().unwrap().contains("emulator-e2eid"), "{error:?}");
}

#[test]
fn a_success_without_an_assertion_is_a_protocol_error() {
    let empty = r#"{"value":"","oidcToken":"","status":{"token":""}}"#;
    for source in ISSUED {
        for body in ["{}", "<html>", r#"{"status":"Failure"}"#, empty] {
            let world = World::new(Rig::scripted());
            world.rig.script.always(200, body);
            world.fails(world.settings(source), ErrorKind::Protocol);
            assert_eq!(world.rig.script.count(), 1, "{source} {body}");
        }
    }
}

#[test]
fn what_is_missing_or_malformed_is_named_before_anything_is_sent() {
    let world = World::new(Rig::scripted());
    let names =
        ["KUBERNETES_SERVICE_HOST", "ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI"];
    for (source, name) in ISSUED.into_iter().zip(names) {
        let elsewhere = world.settings(source).environment([("HOME", "/")]);
        assert_says(&world.rig.refusal(elsewhere), name);
        world.fails(world.showing(source, "a\r\nX-Injected: b"), ErrorKind::Config);
    }
    for name in ["workload", "a/", "/b", "a/b/c", "../b", "a/..", "a/b?c", "a/%2e"] {
        assert_says(&world.rig.refusal(world.pod().service_account(name)), "NAMESPACE/NAME");
    }
    let missing = world.pod().kubernetes_token_file(world.folder.path().join("absent"));
    let error = world.rig.ask(&world.rig.credential(missing)).unwrap_err();
    assert_says(&error, "absent");
    assert_eq!(world.rig.script.count(), 0);
}

#[test]
fn a_cluster_at_an_ipv6_address_gets_brackets() {
    let world = World::new(Rig::scripted());
    let settings = world.pod().environment([("KUBERNETES_SERVICE_HOST", "::1")]);
    world.fails(settings, ErrorKind::Protocol);
    let url = "https://[::1]:443/api/v1/namespaces/default/serviceaccounts/workload/token";
    assert_eq!(world.rig.script.last().url, url);
}

#[test]
fn the_cluster_is_trusted_by_its_own_ca_alone() {
    let (world, stranger) = (World::new(Rig::networked()), Emulator::start());
    let error = world.fails(world.pod().kubernetes_ca_file(stranger.ca_file()), ErrorKind::Config);
    assert_says(&error, "kubernetes_ca_file");
    assert_eq!(world.emulator.request_count(), 0);
}

#[test]
fn an_https_proxy_on_the_way_to_a_cluster_is_trusted_by_ca_file() {
    let (world, cluster) = (World::new(Rig::networked()), Emulator::start());
    let remote =
        world.pod().kubernetes_api(cluster.https_url()).kubernetes_ca_file(cluster.ca_file());
    // The emulator stands in for the proxy, and opens no tunnel.
    world.rig.ask(&world.rig.credential(remote.proxy(world.emulator.https_url()))).unwrap_err();
    assert_eq!(world.emulator.requests().first().map(|it| &*it.method), Some("CONNECT"));
}

#[test]
fn the_cluster_that_a_pod_is_in_is_reached_without_the_proxy() {
    let world = World::new(Rig::networked());
    world.fails(world.pod().proxy("http://localhost:1"), ErrorKind::Unavailable);
    let requests = world.emulator.requests();
    assert!(!requests.is_empty() && requests.iter().all(|it| it.path.starts_with("/api/v1/")));
}

#[test]
fn a_server_that_echoes_gets_no_token_or_assertion_into_an_error() {
    logs::capture();
    let own = "CANARY-own-token-0123456789";
    let issued = "CANARY-assertion-0123456789";
    for source in ISSUED {
        for stage in 0..3 {
            let world = World::new(Rig::scripted());
            world.rig.script.answer(move |sent| {
                let minted =
                    json!({"value": issued, "oidcToken": issued, "status": {"token": issued}});
                match (stage, sent.number) {
                    (0, _) => reply(403, &json!({"message": format!("got {own}")}).to_string()),
                    (1, _) => reply(200, minted.to_string().trim_end_matches('}')),
                    (_, 1) => reply(200, &minted.to_string()),
                    _ => reply(400, &json!({"error_description": sent.body}).to_string()),
                }
            });
            let credential = world.rig.credential(world.showing(source, own));
            let error = world.rig.ask(&credential).unwrap_err();
            let shown = format!("{error} {error:?} {credential:?}");
            assert!(!shown.contains("CANARY"), "{shown}");
        }
    }
    assert_eq!(logs::containing("CANARY"), []);
}

#[test]
fn the_token_proxy_gets_its_path_and_its_server_name() {
    let world = World::new(Rig::networked());
    let (emulator, url) = (&world.emulator, world.emulator.token_proxy_url());
    let file = (CA_FILE, emulator.ca_file().to_str().unwrap());
    for (url, ca) in [(url.clone(), file), (url + "/", (CA_DATA, emulator.ca_pem()))] {
        world.rig.value(&world.rig.credential(world.bound(&[(PROXY, &url), SNI, ca])));
        let request = emulator.requests().pop().unwrap();
        assert_eq!(request.path, format!("/token-proxy/{TENANT_ID}/oauth2/v2.0/token"));
        assert_eq!(request.server_name.as_deref(), Some(TOKEN_PROXY_SNI_NAME));
    }
    let url = emulator.token_proxy_url();
    let unnamed = world.fails(world.bound(&[(PROXY, &url), file]), ErrorKind::Protocol);
    assert_eq!(unnamed.status(), Some(421));
    let misnamed = world.bound(&[(PROXY, &url), file, (SNI.0, "other.example.test")]);
    assert_says(&world.fails(misnamed, ErrorKind::Config), SNI.0);
}

#[test]
fn the_token_proxy_is_used_only_on_request() {
    let rig = Rig::scripted();
    let settings = app().environment([(PROXY, "https://localhost:3")]).federated_token("J");
    rig.value(&rig.credential(settings));
    assert!(rig.script.last().url.starts_with(AUTHORITY));
}

#[test]
fn the_proxys_ca_file_is_followed_and_outlasts_being_empty() {
    let (world, former) = (World::new(Rig::networked()), Emulator::start());
    let (url, path) = (world.emulator.token_proxy_url(), world.write("ca", former.ca_pem()));
    let settings = world.bound(&[(PROXY, &url), SNI, (CA_FILE, path.to_str().unwrap())]);
    let credential = world.rig.credential(settings);
    failure(world.rig.ask(&credential), ErrorKind::Config);
    world.write("ca", world.emulator.ca_pem());
    world.renew(&credential);
    world.write("ca", "");
    let connections = world.emulator.connection_count();
    world.emulator.fail_next(1, Fault::Disconnect);
    world.renew(&credential);
    assert!(world.emulator.connection_count() > connections);
}

#[test]
fn proxy_variables_that_make_no_sense_are_refused() {
    let world = World::new(Rig::scripted());
    let proxy = (PROXY, "https://localhost:3");
    let refused =
        |variables: &[_], words| assert_says(&world.rig.refusal(world.bound(variables)), words);
    refused(&[SNI], "without AZURE_KUBERNETES_TOKEN_PROXY");
    refused(&[proxy, (CA_FILE, "/ca"), (CA_DATA, "pem")], "exclude each other");
    for url in
        ["http://localhost", "https://me@localhost", "https://localhost?a", "https://localhost#a"]
    {
        refused(&[(PROXY, url)], "not an https URL");
    }
}
