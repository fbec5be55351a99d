use aztoken_emulator::*;
use serde_json::{Value, json};

use crate::client::*;

fn control(emulator: &Emulator, operation: &str, body: &Value) -> Response {
    send(emulator, &request(&format!("POST /_emulator/{operation}"), "", &body.to_string()))
}

#[test]
fn control_routes_get_no_faults_and_are_not_counted() {
    let emulator = Emulator::start();
    control(&emulator, "add_fault", &json!({"fault": {"kind": "status", "status": 503}}));
    assert_eq!(token(&emulator, &[]).status, 503);
    let counts = control(&emulator, "counts", &json!({})).json();
    let expected = json!({"request_count": 1, "connection_count": 1, "peak_in_flight": 1, "sign_in_count": 0, "write_count": 0});
    assert_eq!(counts, expected);
    let requests: Vec<Request> =
        serde_json::from_value(control(&emulator, "requests", &json!({})).json()).unwrap();
    assert_eq!(requests, emulator.requests());
    send(&emulator, &request("POST /_emulator/clear_faults", "", ""));
    assert_eq!(token(&emulator, &[]).status, 200);
}

#[test]
fn a_batch_runs_in_order_and_gives_each_result() {
    let emulator = Emulator::start();
    let scenario = json!([
        {"op": "add_identity", "client_id": "c", "object_id": "o", "resource_id": "/r"},
        {"op": "add_federated_credential", "client_id": "c", "credential": {"subject": "s"}},
        {"op": "mint_assertion", "subject": "s"},
    ]);
    let results = control(&emulator, "batch", &scenario).json();
    let reply = federate(&emulator, "c", results[2].as_str().unwrap()).json();
    assert_eq!(
        control(&emulator, "verify_token", &json!({"token": reply["access_token"]})).json()["oid"],
        "o"
    );
}

#[test]
fn a_bad_command_says_what_is_wrong() {
    let emulator = Emulator::start();
    let cases = [
        ("add_faults", json!({}), "unknown variant `add_faults`"),
        ("add_fault", json!({"fault": {"kind": "hang"}, "time": 1}), "unknown field `time`"),
        (
            "add_fault",
            json!({"fault": {"kind": "oversized", "bytes": usize::MAX}}),
            "at most 1 GiB",
        ),
        ("add_secret", json!({"client_id": "c", "secret": "s"}), "call add_app first"),
        ("wait_for_requests", json!({"count": 1, "timeout_millis": 0}), "0 of 1 requests"),
    ];
    for (operation, body, message) in cases {
        let response = control(&emulator, operation, &body);
        assert_eq!(response.status, 400);
        assert!(response.body.contains(message), "{}", response.body);
    }
    assert_eq!(send(&emulator, &request("GET /_emulator/release", "", "")).status, 405);
}
