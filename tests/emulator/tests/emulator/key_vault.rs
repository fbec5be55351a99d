use aztoken_emulator::*;

use crate::client::*;

const READ: &str = "GET /secrets/password/?api-version=7.4";

fn bearer(emulator: &Emulator, scope: &str) -> String {
    let reply = token(emulator, &[("scope", scope)]).json();
    format!("Authorization: Bearer {}\r\n", reply["access_token"].as_str().unwrap())
}

#[test]
fn the_vault_challenges_a_request_without_a_token_for_it() {
    let emulator = Emulator::start();
    for headers in [String::new(), bearer(&emulator, "api://other/.default")] {
        let response = send(&emulator, &request(READ, &headers, ""));
        assert_eq!(response.status, 401);
        let challenge = &response.headers["www-authenticate"];
        assert!(challenge.starts_with(r#"Bearer authorization="http://"#), "{challenge}");
        let end = format!(r#"/{TENANT_ID}", resource="https://vault.azure.net""#);
        assert!(challenge.ends_with(&end), "{challenge}");
    }
}

#[test]
fn the_vault_gives_a_secret_to_a_well_formed_read() {
    let emulator = Emulator::start();
    let header = bearer(&emulator, "https://vault.azure.net/.default");
    let answer = |line| send(&emulator, &request(line, &header, ""));
    assert_eq!(answer(READ).json()["value"], "value of password");
    assert_eq!(answer("GET /secrets/password").status, 400);
    assert_eq!(answer("DELETE /secrets/password?api-version=7.4").status, 405);
}
