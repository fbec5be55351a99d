//! `aztoken cloud`, and tokens in each cloud.

use aztoken::{Cloud, Service};
use aztoken_emulator::{Emulator, Fault};
use serde_json::{Value, json};

use crate::run::{Run, aztoken, token};

fn show(arguments: &[&str], variables: &[(&str, &str)]) -> Value {
    let mut command = aztoken(&["cloud", "show", "--output", "json"]);
    serde_json::from_str(&command.args(arguments).envs(variables.to_vec()).succeeds()).unwrap()
}

fn rows(table: &str) -> Vec<String> {
    table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn lists_every_built_in_cloud() {
    let names = ["public", "usgovernment", "usgovernment-l5", "china", "bleu", "delos", "govsg"];
    let rows = rows(&aztoken(&["cloud", "list"]).succeeds());
    assert!(rows[1..].iter().map(|row| row.split(' ').next().unwrap()).eq(names), "{rows:?}");
    assert_eq!(rows[7], "govsg https://login.sovcloud-identity.sg -");

    let listed = aztoken(&["cloud", "list", "--output", "json"]).succeeds();
    let shown = names.map(|name| show(&[name], &[]));
    assert_eq!(serde_json::from_str::<Value>(&listed).unwrap(), json!(shown));
}

#[test]
fn shows_a_cloud_as_json_with_the_name_that_each_tool_needs() {
    let mut cloud = show(&["usgovernmentcloud"], &[("AZURE_ENVIRONMENT", "china")]);
    let tables = ["audiences", "suffixes"].map(|key| cloud[key].take());
    assert_eq!(tables[0]["graph"], "https://graph.microsoft.us");
    assert_eq!(tables[1]["key_vault"], "vault.usgovcloudapi.net");
    let expected = json!({
        "name": "usgovernment",
        "authority_host": "https://login.microsoftonline.us",
        "resource_manager": {
            "endpoint": "https://management.usgovcloudapi.net",
            "audience": "https://management.core.usgovcloudapi.net/",
        },
        "exchange_audience": "api://AzureADTokenExchangeUSGov",
        "audiences": null,
        "suffixes": null,
        "names": {
            "terraform": "usgovernment",
            "az": "AzureUSGovernment",
            "go_autorest": "AzureUSGovernmentCloud",
            "cloud_provider_azure": "AzureUSGovernmentCloud",
            "gardener": "AzureGovernment",
        },
    });
    assert_eq!(cloud, expected);
    assert_eq!(show(&["bleu"], &[])["names"].get("terraform"), Some(&Value::Null));
}

#[test]
fn shows_a_cloud_as_tables() {
    let rows = rows(&aztoken(&["cloud", "show", "Mooncake"]).succeeds());
    for row in [
        "authority https://login.chinacloudapi.cn",
        "cloud-provider-azure AzureChinaCloud",
        "key_vault https://vault.azure.cn vault.azure.cn",
        "service_bus - servicebus.chinacloudapi.cn",
    ] {
        assert!(rows.iter().any(|it| it == row), "no {row:?} in {rows:?}");
    }
}

#[test]
fn without_a_name_shows_the_cloud_of_the_settings_and_needs_no_identity() {
    let china = [("ARM_ENVIRONMENT", "china")];
    assert_eq!(show(&[], &[])["name"], "public");
    assert_eq!(show(&[], &china)["name"], "china");
    assert_eq!(show(&["--no-env"], &china)["name"], "public");
    assert_eq!(show(&["--cloud", "dod"], &china)["name"], "usgovernment-l5");
    let moved = show(&["--authority-host", "https://localhost:1/"], &china);
    assert_eq!([&moved["name"], &moved["authority_host"]], ["china", "https://localhost:1"]);
}

#[test]
fn a_name_beside_a_setting_is_refused() {
    let outcome = aztoken(&["cloud", "show", "china", "--cloud", "public"]).outcome();
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(2), ""));
}

#[test]
fn an_unknown_name_lists_the_known_ones_and_germany_is_retired() {
    let emulator = Emulator::start();
    let known = "public, usgovernment, usgovernment-l5, china, bleu, delos, govsg";
    for (name, text) in [("AzureUSGov", known), ("AzureGermanCloud", "closed in 2021")] {
        aztoken(&["cloud", "show", name]).fails(2, "config", text);
        aztoken(&["cloud", "show"]).env("AZURE_ENVIRONMENT", name).fails(2, "config", text);
        token(&emulator, &["--cloud", name]).fails(2, "config", text);
    }
    assert_eq!(emulator.request_count(), 0);
}

#[test]
fn a_service_has_its_clouds_audience_or_none() {
    let emulator = Emulator::start();
    for cloud in Cloud::built_in() {
        for service in [Service::KeyVault, Service::Storage, Service::Graph, Service::Sql] {
            let before = emulator.request_count();
            let mut command =
                token(&emulator, &["--cloud", cloud.name(), "--service", service.name()]);
            if let Some(audience) = cloud.audience(service) {
                command.succeeds();
                let scope = format!("{audience}/.default");
                assert_eq!(emulator.requests()[before].form_value("scope"), Some(&*scope));
            } else {
                command.fails(2, "config", cloud.name());
                assert_eq!(emulator.request_count(), before);
            }
        }
    }
}

#[test]
fn a_tenant_of_another_cloud_is_told_the_cloud_in_use_and_the_setting() {
    let emulator = Emulator::start();
    emulator.fail_always(Fault::aadsts(900382));
    for (arguments, in_use) in [(&[][..], "public"), (&["--cloud", "AzureChinaCloud"], "china")] {
        let stderr = token(&emulator, arguments).fails(3, "rejected", "AADSTS900382");
        for text in ["not in this cloud", &format!("cloud {in_use})"), "hint: set `cloud`"] {
            assert!(stderr.contains(text), "no {text:?} in {stderr}");
        }
    }
}

#[test]
fn shows_the_cloud_of_a_config_and_of_a_cloud_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let from = |flag: &str, content: Value| {
        std::fs::write(&file, content.to_string()).unwrap();
        show(&[flag, file.path().to_str().unwrap()], &[])
    };
    assert_eq!(from("--config", json!({"cloud": "AzureChinaCloud"}))["name"], "china");
    let stack = json!({
        "name": "AzureStackCloud",
        "activeDirectoryEndpoint": "https://login.stack.example.test/",
        "resourceManagerEndpoint": "https://management.stack.example.test/",
        "tokenAudience": "https://management.stack.example.test/",
    });
    let stack = from("--cloud-file", stack);
    assert_eq!(stack["authority_host"], "https://login.stack.example.test");
    assert_eq!(stack["names"].get("terraform"), Some(&Value::Null));
}
