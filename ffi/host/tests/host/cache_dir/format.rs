//! Version 1 of the files stays readable, under the same names.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use aztoken::{ErrorKind, Source};
use aztoken_core::Fingerprinter;

use super::Machine;
use crate::support::*;

const TOKEN_NAME: &str = "9c9629768ff86e7e94976fd8f52f6e83-95b59f8c9b232b1245a6978de8b7ba20.token";
const TOKEN: &str = include_str!("v1.token");
const SIGN_IN_NAME: &str = "58a77b72c5201592891f902e311cf506.signin";
const SIGN_IN: &str = include_str!("v1.signin");
const FIXTURE_BOOT: &str = r#""boot":"00000000-0000-4000-8000-000000000000","#;

fn machine_with(name: &str, content: &str) -> Machine {
    let machine = Machine::new();
    let path = machine.directory().join(name);
    fs::create_dir(machine.directory()).unwrap();
    fs::write(&path, content).unwrap();
    fs::set_permissions(machine.directory(), PermissionsExt::from_mode(0o700)).unwrap();
    fs::set_permissions(path, PermissionsExt::from_mode(0o600)).unwrap();
    machine
}

/// The file with one change, and the checksum that goes with it.
fn edited(file: &str, from: &str, to: &str) -> String {
    let json = file.lines().next().unwrap().replace(from, to);
    let digest = Fingerprinter::default().add(json.as_bytes()).finish();
    let sum = digest.as_bytes()[..16].iter().map(|byte| format!("{byte:02x}"));
    format!("{json}\n{}\n", sum.collect::<Vec<_>>().concat())
}

fn token_of_this_boot() -> String {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id");
    let member = boot.map(|id| format!(r#""boot":"{}","#, id.trim())).unwrap_or_default();
    edited(TOKEN, FIXTURE_BOOT, &member)
}

#[test]
fn a_version_1_entry_gives_its_token_and_then_its_failure() {
    assert_eq!(edited(TOKEN, FIXTURE_BOOT, FIXTURE_BOOT), TOKEN);
    let machine = machine_with(TOKEN_NAME, &token_of_this_boot());
    let token = machine.process(secret()).1.token(SCOPE).unwrap();
    assert_eq!(token.value(), "stored-token", "{:?}", machine.files());
    assert_eq!((token.refresh_on(), token.expires_on()), (at(T + 100), at(T + 300)));
    machine.rig.pass(270);
    assert_says(&failure(machine.try_run(secret()), ErrorKind::Unavailable), "too many requests");
    machine.rig.pass(330);
    assert_eq!(machine.run(), "T1");
}

#[test]
fn another_boot_or_version_costs_one_fetch() {
    let newer = edited(&token_of_this_boot(), r#""version":1"#, r#""version":2"#);
    for content in [TOKEN, &newer] {
        let machine = machine_with(TOKEN_NAME, content);
        assert_eq!([machine.run(), machine.run()], ["T1", "T1"]);
        assert!(machine.file("token").ends_with(TOKEN_NAME));
    }
}

#[test]
fn a_version_1_sign_in_is_used_and_written_again_as_it_was() {
    let machine = machine_with(SIGN_IN_NAME, SIGN_IN);
    let body =
        r#"{"access_token":"T","token_type":"Bearer","expires_in":3600,"refresh_token":"next"}"#;
    machine.rig.script.always(200, body);
    let result = machine.try_run(app().source(Source::DeviceCode));
    assert!(result.is_ok(), "{result:?} {:?}", machine.files());
    assert_eq!(machine.rig.script.last().field("refresh_token").unwrap(), "stored-sign-in");
    let written = fs::read_to_string(machine.file("signin")).unwrap();
    assert_eq!(written, edited(SIGN_IN, "stored-sign-in", "next"));
}
