//! A leading `~` in a path.

use std::fs;
use std::path::Path;

use aztoken::{Config, ErrorKind, Settings, Source};
use aztoken_emulator::{CLIENT_SECRET, Emulator};
use aztoken_settings::{Setting, SettingKind};
use serde_json::json;

use crate::support::stand_in::Home;
use crate::support::*;

fn home() -> Home {
    let home = Home::with_program("mint", "echo minted");
    home.write("proof", "from-home");
    home
}

fn sent(settings: Settings, field: &str) -> String {
    let rig = Rig::scripted();
    rig.value(&rig.credential(settings));
    rig.script.last().field(field).unwrap()
}

#[test]
fn a_tilde_is_the_home_in_settings_variables_and_documents() {
    let (home, elsewhere) = (home(), home());
    let at_home = || app().environment([("HOME", home.path())]).directory(elsewhere.path());
    assert_eq!(sent(at_home().client_secret_file("~/proof"), "client_secret"), "from-home");
    assert_eq!(sent(at_home().command(["~/mint"]), "client_assertion"), "minted");

    let variables =
        [("HOME", home.path()), ("AZURE_FEDERATED_TOKEN_FILE", "~/proof"), ("PATH", "~")];
    let by_variables = || app().environment(variables);
    let workload = by_variables().source(Source::WorkloadIdentity);
    assert_eq!(sent(workload, "client_assertion"), "from-home");
    assert_eq!(sent(by_variables().command(["mint"]), "client_assertion"), "minted");

    elsewhere.write("app.json", r#"{"client_secret_file": "~/proof"}"#);
    let document = Settings::from_file(format!("{}/app.json", elsewhere.path())).unwrap();
    assert_eq!(sent(document.overridden_by(at_home()), "client_secret"), "from-home");
}

#[test]
fn cache_dir_is_made_in_the_home_and_not_in_the_working_directory() {
    let (home, repository) = (home(), tempfile::tempdir().unwrap());
    let settings = secret().environment(home.variables()).directory(repository.path());
    sent(settings.cache_dir("~/tokens"), "client_secret");
    assert!(fs::read_dir(Path::new(home.path()).join("tokens")).unwrap().count() > 0);
    assert_eq!(fs::read_dir(repository.path()).unwrap().count(), 0);
}

#[test]
fn the_systems_roots_may_be_in_the_home() {
    let (emulator, home) = (Emulator::start(), home());
    home.write("roots/ca.pem", &fs::read_to_string(emulator.ca_file()).unwrap());
    for roots in [("SSL_CERT_FILE", "~/roots/ca.pem"), ("SSL_CERT_DIR", "/nowhere:~/roots")] {
        let rig = Rig::networked();
        let settings = machine(&[("HOME", home.path()), roots])
            .authority_host(emulator.https_url())
            .tenant_id(aztoken_emulator::TENANT_ID)
            .client_id(aztoken_emulator::CLIENT_ID);
        rig.value(&rig.credential(settings.client_secret(CLIENT_SECRET)));
    }
}

#[test]
fn without_a_home_a_tilde_is_an_error() {
    let rig = Rig::scripted();
    let mut all = vec![
        app().command(["~/mint"]),
        secret().cache_dir("~"),
        secret().cache_dir("~/x").environment([("HOME", "relative")]),
        secret().environment([("SSL_CERT_FILE", "~/x")]),
        imds().system_assigned(true).environment([("AZTOKEN_ARC_KEY_DIRECTORY", "~/x")]),
        app().federated_token("J").use_token_proxy(true).environment([
            ("AZURE_KUBERNETES_TOKEN_PROXY", AUTHORITY),
            ("AZURE_KUBERNETES_CA_FILE", "~/x"),
        ]),
    ];
    for setting in Setting::ALL.iter().filter(|it| it.kind() == SettingKind::Path) {
        let base = match setting.name() {
            "cloud_file" | "cache_dir" | "ca_file" => secret(),
            name if name.starts_with("kubernetes") => {
                app().service_account("team/app").kubernetes_api(AUTHORITY)
            }
            _ => app(),
        };
        all.push(base.set(setting.name(), "~/x").unwrap());
    }
    for settings in all {
        assert_says(&rig.refusal(settings), "no home directory");
    }
}

#[test]
fn a_folder_that_only_a_shell_would_expand_is_refused_unless_a_dot_leads() {
    let (rig, home) = (Rig::scripted(), home());
    let settings = || app().environment(home.variables()).directory(home.path());
    for path in ["~/proof", "~alice/proof", "$HOME/proof", "~draft"] {
        home.write(path, "literal");
        assert_eq!(
            sent(settings().client_secret_file(format!("./{path}")), "client_secret"),
            "literal"
        );
    }
    for path in ["~alice/proof", "$HOME/proof", "${HOME}/proof"] {
        assert_says(&rig.refusal(settings().client_secret_file(path)), "only a shell expands");
    }
    for path in ["~bob", "$HOME", "$XDG_CACHE_HOME"] {
        assert_says(&rig.refusal(settings().client_secret("s").cache_dir(path)), "only a shell");
    }
}

#[test]
fn a_tenants_document_reaches_no_file_by_a_tilde() {
    for document in [
        json!({"client_secret_file": "~/proof"}),
        json!({"command": ["~/mint"]}),
        json!({"clientId": "app-a", "clientCertificate": "~/key.pem"}),
    ] {
        let error = failure(Config::data(document.to_string()).read(), ErrorKind::Config);
        assert_says(&error, "a tenant's document may not");
    }
}
