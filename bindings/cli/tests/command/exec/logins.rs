//! The private logins of `az` and `azd`. `make interop` runs the real `az` in one.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use aztoken_emulator::Emulator;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{AZTOKEN, Recording, brought_token, exec, variables};
use crate::run::{Run, aztoken};

const ARM: &str = "https://management.core.windows.net/";
const AZ_CONFIG: &str = "\
[core]
instance_discovery = false
[cloud]
name = AzureUSGovernment
[defaults]
group = mine;#1
[storage]
account = logs
key = alices-key
connection_string = AccountName=logs;AccountKey=alices-key
";

/// A home directory in which alice is signed in to both tools, and an empty temporary directory.
struct Machine {
    home: TempDir,
    temp: TempDir,
}

impl Machine {
    fn new() -> Self {
        let machine = Self { home: TempDir::new().unwrap(), temp: TempDir::new().unwrap() };
        let azd = json!({
            "auth": {"account": {"currentUser": {"homeAccountId": "alice"}}},
            "extension": {"installed": {"demo": {"path": "extensions/demo/run"}}},
        });
        for (path, text) in [
            (".azure/config", AZ_CONFIG),
            (".azure/azureProfile.json", r#"{"subscriptions": [], "of": "alice"}"#),
            (".azure/msal_token_cache.json", "alice"),
            (".azd/config.json", &azd.to_string()),
            (".azd/auth.json", "alice"),
            (".azd/auth/msal/cache.json", "alice"),
            (".azd/extensions/demo/run", "an extension"),
        ] {
            machine.write(path, text);
        }
        machine
    }

    fn path(&self, path: &str) -> PathBuf {
        self.home.path().join(path)
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn runs(&self, mut command: Command) -> Command {
        command.env("HOME", self.home.path()).env("TMPDIR", self.temp.path());
        command.current_dir(self.home.path());
        command
    }

    /// A shell script under `exec`, with a supplied token of the public cloud.
    fn shell(&self, script: &str) -> Command {
        let mut command = self.runs(aztoken(&["exec", "--", "/bin/sh", "-c", script]));
        command.env("AZTOKEN_ACCESS_TOKEN", brought_token(ARM, 4_000_000_000));
        command
    }

    /// `env` under `exec`, with a stand-in for the tool as the source.
    fn env_with_source(&self, source: &str, tool: &str) -> Command {
        let token = brought_token(ARM, 4_000_000_000);
        let reply = json!({
            "accessToken": token, "expires_on": 4_000_000_000_u64,
            "token": token, "expiresOn": "2096-10-02T07:06:40Z",
        });
        self.write(tool, &format!("#!/bin/sh\necho '{reply}'\n"));
        fs::set_permissions(self.path(tool), PermissionsExt::from_mode(0o700)).unwrap();
        let mut command = self.runs(aztoken(&["exec", "--source", source, "--", "/usr/bin/env"]));
        command.env("PATH", self.home.path());
        command
    }

    fn has_leftovers(&self) -> bool {
        fs::read_dir(self.temp.path()).unwrap().next().is_some()
    }
}

#[test]
fn the_tools_get_the_users_settings_and_extensions_but_no_login_or_key() {
    let machine = Machine::new();
    let found = r#"grep -Rl alice "$AZURE_CONFIG_DIR" "$AZD_CONFIG_DIR"; echo "status $?""#;
    assert_eq!(machine.shell(found).succeeds(), "status 1\n");

    let config = machine.shell(r#"cat "$AZURE_CONFIG_DIR/config""#).succeeds();
    for line in ["instance_discovery=false", "group=mine;#1", "account=logs", "name=AzureCloud"] {
        assert!(config.lines().any(|it| it == line), "no {line} in {config}");
    }
    let config = machine.shell(r#"cat "$AZD_CONFIG_DIR/config.json""#).succeeds();
    let config: Value = serde_json::from_str(&config).unwrap();
    assert_eq!(config["cloud"]["name"], "AzureCloud");
    let extension = config["extension"]["installed"]["demo"]["path"].as_str().unwrap();
    let script = format!(r#"cat "$AZD_CONFIG_DIR/{extension}""#);
    assert_eq!(machine.shell(&script).succeeds(), "an extension");
}

#[test]
fn azs_extensions_are_found_wherever_the_user_keeps_them() {
    let machine = Machine::new();
    let found = |variables: &[(&str, &str)]| {
        let mut command = machine.shell(r#"printf %s "$AZURE_EXTENSION_DIR""#);
        PathBuf::from(command.envs(variables.iter().copied()).succeeds())
    };
    assert_eq!(found(&[]), machine.path(".azure/cliextensions"));
    assert_eq!(found(&[("AZURE_CONFIG_DIR", "/work")]), Path::new("/work/cliextensions"));
    assert_eq!(found(&[("AZURE_EXTENSION_DIR", "/opt/az")]), Path::new("/opt/az"));
    machine.write(".azure/config", "[extension]\ndir = /opt/az\n");
    assert_eq!(found(&[]), Path::new(""));
}

#[test]
fn variables_that_sign_a_tool_in_are_removed() {
    let names = ["ACC_CLOUD", "AZD_AUTH_ENDPOINT", "AZD_AUTH_KEY", "AZD_IN_CLOUDSHELL", "IsDevBox"];
    let machine = Machine::new();
    let seen = variables(machine.shell("env").envs(names.map(|name| (name, "true"))));
    assert_eq!(names.iter().find(|&&name| seen.contains_key(name)), None);
}

#[test]
fn the_tool_that_is_the_source_keeps_its_login() {
    let machine = Machine::new();
    let is_private = |source, tool| {
        let seen = variables(&mut machine.env_with_source(source, tool));
        ["AZURE_CONFIG_DIR", "AZD_CONFIG_DIR"].map(|name| seen.contains_key(name))
    };
    assert_eq!(is_private("azure_cli", "az"), [false, true]);
    assert_eq!(is_private("azure_developer_cli", "azd"), [true, false]);
    machine.write(".azd/config.json", r#"{"auth": {"useAzCliAuth": "true"}}"#);
    assert_eq!(is_private("azure_developer_cli", "azd"), [false, false]);
}

#[test]
fn of_what_the_program_writes_only_a_projects_vault_is_kept() {
    let machine = Machine::new();
    let script = r#"echo new | tee "$AZURE_CONFIG_DIR/config" "$AZD_CONFIG_DIR/auth.json" \
        "$AZD_CONFIG_DIR/vaults/project.json""#;
    let read = |path| fs::read_to_string(machine.path(path)).unwrap();
    machine.shell(script).succeeds();
    assert_eq!([read(".azure/config"), read(".azd/auth.json")], [AZ_CONFIG, "alice"]);
    assert_eq!(read(".azd/vaults/project.json"), "new\n");
    assert_eq!(read(".azd/extensions/demo/run"), "an extension");

    fs::remove_dir_all(machine.path(".azd")).unwrap();
    machine.shell("true").succeeds();
    assert!(!machine.path(".azd").exists());
    machine.write("azure.yaml", "name: project");
    machine.shell(script).succeeds();
    assert_eq!(read(".azd/vaults/project.json"), "new\n");
}

#[test]
fn the_directory_is_private_and_is_removed_however_the_program_ends() {
    let (machine, emulator) = (Machine::new(), Emulator::start());
    assert!(machine.shell(r#"ls -ld "$AZD_CONFIG_DIR/..""#).succeeds().starts_with("drwx------"));
    for program in [
        &["sh", "-c", "exit 3"][..],
        &["sh", "-c", "kill -9 $$"],
        &["sh", "-c", "kill $PPID; exec sleep 60"],
        &[AZTOKEN, "exec", "--", "true"],
        &["no-such-program"],
    ] {
        machine.runs(exec(&emulator, program)).outcome();
        assert!(!machine.has_leftovers(), "{program:?}");
    }
}

#[test]
fn the_directory_is_removed_when_aztoken_is_killed() {
    let machine = Machine::new();
    let mut recording = Recording::start(&mut machine.shell(r#"echo "ready $PPID"; read line"#));
    assert!(machine.has_leftovers());
    recording.child.kill().unwrap();
    recording.child.wait().unwrap();
    // The process that removes it is not our child, so there is nothing to wait on.
    let deadline = Instant::now() + Duration::from_secs(30);
    while machine.has_leftovers() {
        assert!(Instant::now() < deadline, "the directory is still there");
        std::thread::yield_now();
    }
}

#[test]
fn without_a_temporary_directory_the_program_runs_and_the_tools_cannot() {
    let machine = Machine::new();
    let script = r#"for it in "${AZURE_CONFIG_DIR:?}" "${AZD_CONFIG_DIR:?}"; do
        mkdir -p "$it" 2> /dev/null || echo refused; done"#;
    let mut command = machine.shell(script);
    assert_eq!(command.env("TMPDIR", machine.path("missing")).succeeds(), "refused\nrefused\n");
}

#[test]
fn broken_settings_are_left_out() {
    let machine = Machine::new();
    machine.write(".azure/config", "[storage\nkey = alice");
    machine.write(".azd/config.json", r#"["alice"]"#);
    let script = r#"cat "$AZURE_CONFIG_DIR/config" "$AZD_CONFIG_DIR/config.json""#;
    let files = machine.shell(script).succeeds();
    assert!(files.contains("AzureCloud") && !files.contains("alice"), "{files}");
}
