//! Replies that are wrong, over real sockets.

use aztoken::ErrorKind::{self, Protocol, TooLarge, Unavailable};
use aztoken_emulator::{Emulator, Fault};

use crate::support::*;

const MIB: usize = 1 << 20;

fn raw(bytes: impl Into<Vec<u8>>) -> Fault {
    Fault::Raw { bytes: bytes.into() }
}

fn bad_replies(elsewhere: &Emulator) -> Vec<(Fault, ErrorKind)> {
    let nested = "[".repeat(40) + &"]".repeat(40);
    let too_deep = format!(r#"{{"access_token":"B","expires_in":3600,"more":{nested}}}"#);
    let long_head = format!("HTTP/1.1 200 OK\r\nX: {}\r\n\r\n", "x".repeat(64 << 10));
    let not_tokens = [
        "",
        "<html>Welcome</html>",
        r#"{"access_token":"B","expires_in":36"#,
        r#"{"expires_in":3600}"#,
        r#"{"access_token":"","expires_in":3600}"#,
        r#"{"access_token":"B\r\nX: y","expires_in":3600}"#,
        r#"{"access_token":"B"}"#,
        r#"{"access_token":"B","expires_in":0}"#,
        &too_deep,
    ];
    let others = [
        (raw("SSH-2.0-server\r\n\r\n"), Protocol),
        (Fault::redirect(&elsewhere.http_url()), Protocol),
        (Fault::CutOff, Unavailable),
        (Fault::Disconnect, Unavailable),
        (Fault::Oversized { bytes: MIB + 1 }, TooLarge),
        (Fault::Endless, TooLarge),
        (raw("HTTP/1.1 200 OK\r\nContent-Length: 100000000\r\n\r\n{"), TooLarge),
        (raw(long_head), TooLarge),
    ];
    not_tokens.map(|body| (Fault::reply(200, body), Protocol)).into_iter().chain(others).collect()
}

#[test]
fn each_bad_reply_has_its_kind_and_the_cached_token_survives_it() {
    let (emulator, elsewhere) = (Emulator::start(), Emulator::start());
    for (number, (fault, kind)) in bad_replies(&elsewhere).into_iter().enumerate() {
        let rig = Rig::networked();
        let credential = rig.credential(emulated_secret(&emulator));
        emulator.clear_faults();
        let good = rig.value(&credential);
        emulator.fail_always(fault);
        rig.pass(1800);
        assert_eq!(rig.value(&credential), good);

        println!("reply {number}");
        failure(rig.finish(credential.token_async(OTHER_SCOPE)), kind);
        (0..5).for_each(|_| rig.pass(1));
        assert_eq!(rig.client.stats().failures, 2);
        assert_eq!(at_once(&credential, SCOPE).unwrap().value(), good);
        rig.client.settle();
    }
    assert_eq!(elsewhere.connection_count(), 0, "a redirect was followed");
}

#[test]
fn a_reply_of_exactly_one_mebibyte_is_read() {
    let (emulator, rig) = (Emulator::start(), Rig::networked());
    emulator.fail_always(Fault::Oversized { bytes: MIB });
    assert!(emulator.verify_token(&rig.value(&rig.credential(emulated_secret(&emulator)))).is_ok());
    assert_eq!(emulator.request_count(), 1);
}

#[test]
fn the_size_limit_holds_for_a_replaced_transport() {
    let rig = Rig::scripted();
    rig.script.always(200, &" ".repeat(MIB + 1));
    failure(rig.ask(&rig.credential(secret())), TooLarge);
}

#[test]
fn large_tokens_and_assertions_pass_byte_for_byte() {
    let rig = Rig::scripted();
    rig.script.answer(|sent| ok(&sent.field("client_assertion").unwrap()));
    for (index, size) in [2 << 10, 8 << 10, 16 << 10, (16 << 10) + 1, 512 << 10].iter().enumerate()
    {
        let assertion = "a+/=".repeat(*size)[..*size].to_owned();
        assert!(rig.value(&rig.credential(app().federated_token(&assertion))) == assertion);
        assert_eq!(rig.script.count(), index + 1, "a request was repeated to find room");
    }
}
