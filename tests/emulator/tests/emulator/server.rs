use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use aztoken_emulator::*;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use crate::client::*;

fn token_over_tls(
    emulator: &Emulator,
    trusted: &Emulator,
    name: &'static str,
) -> io::Result<Response> {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(trusted.ca_file()).unwrap()).unwrap();
    #[allow(deprecated, reason = "loopback tests need no post-quantum key exchange")]
    let builder =
        ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config =
        builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
    let connection =
        ClientConnection::new(Arc::new(config.with_no_client_auth()), name.try_into().unwrap())
            .unwrap();
    exchange(StreamOwned::new(connection, connect(&emulator.https_url())), &token_request(&[]))
}

#[test]
fn the_certificate_covers_loopback_under_its_own_ca_alone() {
    let emulator = Emulator::start();
    for name in ["localhost", "127.0.0.1", "::1"] {
        assert_eq!(token_over_tls(&emulator, &emulator, name).unwrap().status, 200);
    }
    assert!(token_over_tls(&emulator, &emulator, "other.example.test").is_err());
    assert!(token_over_tls(&emulator, &Emulator::start(), "localhost").is_err());
    assert_eq!(
        emulator.requests().iter().map(|request| request.tls).collect::<Vec<_>>(),
        [true; 3]
    );
}

#[test]
fn connections_are_kept_alive_and_requests_recorded() {
    let emulator = Emulator::start();
    let stream = connect(&emulator.http_url());
    exchange(&stream, &token_request(&[])).unwrap();
    exchange(&stream, &request("GET /a%20b?c=d+e", "Connection: close\r\n", "")).unwrap();
    assert_eq!((&stream).read(&mut [0]).unwrap(), 0);
    assert_eq!(
        (emulator.request_count(), emulator.connection_count(), emulator.peak_in_flight()),
        (2, 1, 1)
    );
    let requests = emulator.requests();
    assert_eq!(requests[0].form_value("client_secret"), Some(CLIENT_SECRET));
    assert_eq!((&*requests[1].method, &*requests[1].path), ("GET", "/a%20b"));
    assert_eq!(
        (requests[1].query_value("c"), requests[1].header("HOST")),
        (Some("d e"), Some("localhost"))
    );
}

#[test]
fn what_is_not_plain_http_is_refused() {
    let emulator = Emulator::start();
    let cases = [
        ("nonsense\r\n\r\n".into(), 400),
        ("GET / HTTP/1.1\r\n\r\n".into(), 400),
        (request("POST /", "Content-Length: 1\r\n", ""), 400),
        (request("POST /", "Transfer-Encoding: chunked\r\n", ""), 411),
        ("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 99999999999\r\n\r\n".into(), 413),
        ("a".repeat(64 << 10), 431),
    ];
    for (request, status) in cases {
        assert_eq!(send(&emulator, &request).status, status);
    }
}

#[test]
fn hundreds_of_requests_can_be_in_flight() {
    let emulator = Emulator::start();
    emulator.fail_always(Fault::Hang);
    let streams: Vec<_> = (0..256).map(|_| start(&emulator, &token_request(&[]))).collect();
    emulator.wait_for_requests(256);
    emulator.release();
    assert!(streams.iter().all(|stream| read(stream).unwrap().status == 200));
    assert_eq!((emulator.peak_in_flight(), emulator.connection_count()), (256, 256));
}

#[test]
fn dropping_ends_hung_delayed_and_idle_connections_and_removes_the_files() {
    let emulator = Emulator::start();
    emulator.fail_next(1, Fault::Hang);
    emulator.fail_next(1, Fault::delay(Duration::MAX));
    let idle = connect(&emulator.http_url());
    let waiting = [(); 2].map(|()| start(&emulator, &token_request(&[])));
    emulator.wait_for_requests(2);
    let folder = emulator.federated_token_file().parent().unwrap().to_owned();
    drop(emulator);
    for mut stream in waiting.iter().chain([&idle]) {
        assert_eq!(stream.read(&mut [0]).unwrap(), 0);
    }
    assert!(!folder.exists());
}
