//! A proxy's URL, `NO_PROXY`, and the reply to `CONNECT`.

use aztoken::binding::tunnel;
use aztoken_core::http::Url;
use aztoken_fuzz::{CANARY, Trickle};
use aztoken_settings::egress::{Proxy, Server, exempts};

const LOGIN: &str = "https://login.example.test";
const ESTABLISHED: &[u8] = b"HTTP/1.1 200 OK\r\n\r\n";

fn server(url: &str) -> Server {
    Server::of(&Url::parse(url).unwrap())
}

pub(crate) fn check_reply(bytes: &[u8]) {
    let mut stream = Trickle::at_once(bytes);
    let proxy = Proxy::parse("proxy.example.test").unwrap();
    let is_open = tunnel(&proxy, &mut stream, &server(LOGIN)).is_ok();
    let Some(end) = bytes.windows(4).position(|it| it == b"\r\n\r\n").map(|at| at + 4) else {
        return assert!(!is_open);
    };
    assert_eq!(stream.unread, &bytes[end..], "what follows the head belongs to TLS");
    let mut headers = [httparse::EMPTY_HEADER; 16];
    let mut reply = httparse::Response::new(&mut headers);
    if reply.parse(&bytes[..end]).is_ok_and(|head| head.is_complete()) {
        assert_eq!(is_open, matches!(reply.code, Some(200..300)));
    }
}

pub(crate) fn check_settings(text: &str) {
    for proxy in [format!("user:{CANARY}@{text}"), format!("{text}:{CANARY}@proxy.example.test")] {
        match Proxy::parse(&proxy) {
            Ok(it) => tunnel(&it, &mut Trickle::at_once(ESTABLISHED), &server(LOGIN)).unwrap(),
            Err(error) => assert!(!format!("{error} {error:?}").contains(CANARY)),
        }
    }
    let lower = text.to_ascii_lowercase();
    assert!(!exempts(text, &server(LOGIN)) || lower.contains('*') || lower.contains("test"));
    for (url, rule) in [("https://10.1.2.3", "10.0.0.0/8"), ("https://[fd00::1]", "[fd00::1]:443")]
    {
        assert!(exempts(&format!("{text},{rule}"), &server(url)));
    }
}
