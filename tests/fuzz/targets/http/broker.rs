//! The broker's reader of requests and its gate, compiled from the command's own files.

#![allow(dead_code, reason = "the rest of the broker is left out")]

#[path = "../../../../bindings/cli/src/broker/counters.rs"]
mod counters;
#[path = "../../../../bindings/cli/src/broker/gate.rs"]
mod gate;
#[path = "../../../../bindings/cli/src/broker/http.rs"]
mod http;
#[path = "../../../../bindings/cli/src/broker/secret.rs"]
mod secret;

/// An identity without its credential, so that no token is fetched.
mod tokens {
    pub(super) struct Identity {
        pub(super) secret: super::secret::Secret,
    }
}

use std::sync::Arc;

use self::http::{Answer, Request, Response};

const SECRET: &str = "the-secret-of-the-only-identity-here";

pub(crate) fn check(bytes: &[u8]) {
    let Some(reply) = answer(bytes) else { return };
    // The answer does not depend on how much has arrived.
    assert!(answer(&bytes[..bytes.len() / 2]).is_none_or(|early| early == reply));
    assert!(reply.starts_with("HTTP/1.1 ") && !reply.contains(SECRET));
    if reply.starts_with("HTTP/1.1 200") {
        let request = String::from_utf8_lossy(bytes);
        assert!(request.contains(SECRET) && request.trim_start().starts_with("GET /token"));
        let request = request.trim_start().to_ascii_lowercase();
        let head: Vec<_> = request.lines().take_while(|line| !line.is_empty()).collect();
        let values = |name| head.iter().filter_map(move |line| line.strip_prefix(name));
        assert_eq!(
            ["origin:", "forwarded:", "x-forwarded-for:"].into_iter().flat_map(values).count(),
            0
        );
        let [host] = values("host:").collect::<Vec<_>>()[..] else { panic!("not one Host") };
        assert!(["localhost", "127.", "["].iter().any(|start| host.trim().starts_with(start)));
    }
}

fn answer(received: &[u8]) -> Option<String> {
    let Answer::Now(response) = http::answer(received, &handle)? else {
        panic!("nothing waits here")
    };
    Some(String::from_utf8(response.to_bytes().to_vec()).unwrap())
}

fn handle(request: &Request<'_>) -> Answer {
    let identities =
        [Arc::new(tokens::Identity { secret: secret::Secret::parse(SECRET).unwrap() })];
    let admitted =
        gate::admit(request, &identities).map(|_| Response::ok("text/plain", "token".into()));
    admitted.unwrap_or_else(|refusal| refusal).into()
}
