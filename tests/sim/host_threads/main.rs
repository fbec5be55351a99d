//! The host's own table of published tokens, under the operating system's threads.
//!
//! Its readers take no lock, so shuttle cannot order them. These tests repeat a race instead.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread;

use aztoken::{Client, Credential, HttpRequest, HttpResponse, Settings, Transport};

const SCOPE: &str = "api://a/.default";
const ROUNDS: usize = 300;

/// Each token is the number of its request.
#[derive(Default)]
struct Counter(AtomicU64);

impl Transport for Counter {
    fn send(&self, _: &HttpRequest<'_>) -> io::Result<HttpResponse> {
        let number = self.0.fetch_add(1, SeqCst) + 1;
        Ok(HttpResponse::new(200, format!(r#"{{"access_token":"{number}","expires_in":3600}}"#)))
    }
}

fn credential() -> Credential {
    let machine = Settings::new().environment([("", ""); 0]).allowed_hosts(["localhost"]);
    let app = machine.authority_host("https://localhost:1").tenant_id("t").client_id("c");
    let client = Client::builder().max_entries(4).transport(Arc::new(Counter::default())).build();
    client.credential(app.client_secret("s")).unwrap()
}

/// A reader asks without a pause while `withdraw` runs, and once more when that has returned.
fn race_a_reader_with(withdraw: fn(&Credential, &str)) {
    for _ in 0..ROUNDS {
        let credential = credential();
        assert_eq!(credential.token(SCOPE).unwrap().value(), "1");
        let (is_reading, is_withdrawn) = (AtomicBool::new(false), AtomicBool::new(false));
        thread::scope(|threads| {
            let reader = threads.spawn(|| {
                // A thread remembers its last hit weakly, so someone must keep the token alive.
                let _in_use = credential.token(SCOPE);
                is_reading.store(true, SeqCst);
                while !is_withdrawn.load(SeqCst) {
                    credential.token(SCOPE).unwrap();
                }
                credential.token(SCOPE).unwrap()
            });
            while !is_reading.load(SeqCst) {
                thread::yield_now();
            }
            withdraw(&credential, "1");
            is_withdrawn.store(true, SeqCst);
            assert_eq!(reader.join().unwrap().value(), "2");
        });
    }
}

#[test]
fn no_reader_gets_a_token_once_invalidate_has_returned() {
    race_a_reader_with(|credential, token| _ = credential.invalidate(token));
}

#[test]
fn no_reader_gets_a_token_once_forget_has_returned() {
    race_a_reader_with(|credential, _| credential.forget());
}
