//! Secrets and assertions in files, and assertions that expire.

use std::fs;
use std::time::Duration;

use aztoken::{ErrorKind, Source};
use aztoken_emulator::{Assertion, CLIENT_SECRET, Emulator};
use tempfile::tempdir;

use crate::support::*;

#[test]
fn a_projected_token_is_exchanged() {
    let (emulator, rig) = (Emulator::start(), Rig::networked());
    let settings = emulated_app(&emulator).federated_token_file(emulator.federated_token_file());
    let token = rig.ask(&rig.credential(settings)).unwrap();
    assert!(emulator.verify_token(token.value()).is_ok());
    assert_eq!((token.source(), emulator.request_count()), (Source::WorkloadIdentity, 1));
}

#[cfg(unix)]
#[test]
fn a_repointed_link_is_followed_for_every_exchange() {
    let (folder, rig) = (tempdir().unwrap(), Rig::scripted());
    let [link, fresh_link] = ["token", "fresh"].map(|name| folder.path().join(name));
    let project = |assertion: &str| {
        fs::write(folder.path().join(assertion), format!("{assertion}\n")).unwrap();
        std::os::unix::fs::symlink(assertion, &fresh_link).unwrap();
        fs::rename(&fresh_link, &link).unwrap();
    };
    project("J1");
    let credential = rig.credential(app().federated_token_file(&link));
    rig.value(&credential);
    assert_eq!(rig.script.last().field("client_assertion").unwrap(), "J1");
    project("J2");
    rig.pass(3700);
    rig.value(&credential);
    assert_eq!(rig.script.last().field("client_assertion").unwrap(), "J2");
}

#[test]
fn a_corrected_file_ends_the_wait_after_a_refusal() {
    let (emulator, rig, folder) = (Emulator::start(), Rig::networked(), tempdir().unwrap());
    let path = folder.path().join("secret");
    fs::write(&path, "x".repeat(CLIENT_SECRET.len())).unwrap();
    let credential = rig.credential(emulated_app(&emulator).client_secret_file(&path));
    for _ in 0..6 {
        rig.pass(30);
        failure(rig.ask(&credential), ErrorKind::Rejected);
    }
    rig.pass(2);
    failure(rig.ask(&credential), ErrorKind::Rejected);
    assert_eq!(emulator.request_count(), 6, "an unchanged file ends no wait");
    fs::write(&path, CLIENT_SECRET).unwrap();
    assert!(rig.ask(&credential).is_ok());
}

#[test]
fn a_corrected_file_and_one_call_resume_the_warming() {
    let (rig, folder) = (Rig::scripted(), tempdir().unwrap());
    let path = folder.path().join("secret");
    fs::write(&path, "wrong").unwrap();
    rig.script.reject();
    let credential = rig.credential(app().client_secret_file(&path).keep_warm([SCOPE]));
    rig.client.settle();
    rig.script.recover();
    fs::write(&path, "corrected").unwrap();
    assert_eq!(rig.value(&credential), "T2");
    rig.pass(1800);
    assert_eq!(at_once(&credential, SCOPE).unwrap().value(), "T3");
}

#[test]
fn line_ends_and_byte_order_marks_are_not_part_of_a_secret() {
    let (rig, folder) = (Rig::scripted(), tempdir().unwrap());
    let utf16 = "\u{feff}s3cr3t\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let contents: [Vec<u8>; 3] = ["s3cr3t\r\n".into(), "\u{feff}s3cr3t\n".into(), utf16];
    for (number, content) in contents.iter().enumerate() {
        let path = folder.path().join(number.to_string());
        fs::write(&path, content).unwrap();
        rig.value(&rig.credential(app().client_secret_file(&path)));
        assert_eq!(rig.script.last().field("client_secret").unwrap(), "s3cr3t");
    }
}

#[test]
fn a_file_that_holds_no_secret_is_an_error_and_nothing_is_sent() {
    let (rig, folder) = (Rig::scripted(), tempdir().unwrap());
    let file = |name: &str, content: &[u8]| {
        fs::write(folder.path().join(name), content).unwrap();
        folder.path().join(name)
    };
    for (path, kind) in [
        (folder.path().join("missing"), ErrorKind::Config),
        (folder.path().to_owned(), ErrorKind::Config),
        (file("empty", b"\n"), ErrorKind::Config),
        (file("two-lines", b"one\ntwo"), ErrorKind::Config),
        (file("huge", &vec![b'x'; (1 << 20) + 1]), ErrorKind::TooLarge),
    ] {
        let credential = rig.client.credential(app().client_secret_file(&path));
        let error = failure(credential.and_then(|credential| rig.ask(&credential)), kind);
        assert_says(&error, path.to_str().unwrap());
    }
    assert_eq!(rig.script.count(), 0);
}

#[test]
fn a_cached_token_survives_the_loss_of_its_file_and_the_file_may_return() {
    let (rig, folder) = (Rig::scripted(), tempdir().unwrap());
    let path = folder.path().join("token");
    fs::write(&path, "J1").unwrap();
    let credential = rig.credential(app().federated_token_file(&path));
    rig.value(&credential);
    fs::remove_file(&path).unwrap();
    rig.pass(1800);
    assert_eq!([rig.value(&credential), rig.value(&credential)], ["T1", "T1"]);
    rig.pass(1800);
    failure(rig.ask(&credential), ErrorKind::Config);
    fs::write(&path, "J2").unwrap();
    assert_eq!(rig.value(&credential), "T2");
}

#[test]
fn a_fixed_assertion_that_has_expired_is_named_unless_it_was_spent_early() {
    let (emulator, rig) = (Emulator::start(), Rig::networked());
    let assertion =
        emulator.mint_assertion(&Assertion { life_seconds: 600, ..Assertion::default() });
    let settings = emulated_app(&emulator).federated_token(assertion).keep_warm([SCOPE]);
    let credential = rig.credential(settings);
    rig.client.settle();
    emulator.set_clock_offset(1000);
    rig.clock.advance(Duration::from_secs(1000));

    assert!(at_once(&credential, SCOPE).is_ok());
    let error = failure(credential.token(OTHER_SCOPE), ErrorKind::Expired);
    assert_says(&error, "expired at 20");
}
