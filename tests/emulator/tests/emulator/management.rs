//! Resource Manager and Graph, which `request` reaches as `http://localhost`.

use aztoken_emulator::*;
use serde_json::json;

use crate::client::*;

const ARM: &str = "http://localhost";
const GRAPH: &str = "http://localhost/graph";
const DOMAINS: &str = "GET /graph/v1.0/domains";

fn read_group(name: &str) -> String {
    format!("GET /subscriptions/{SUBSCRIPTION_ID}/resourceGroups/{name}?api-version=2023-07-01")
}

fn user_token(emulator: &Emulator, audience: &str, life_seconds: i32) -> String {
    let command = json!({
        "op": "mint_user_token", "client_id": CLIENT_ID, "user": "ada", "audience": audience,
        "scopes": "User.Read", "life_seconds": life_seconds,
    });
    emulator.run(serde_json::from_value(command).unwrap()).unwrap().as_str().unwrap().into()
}

fn call(emulator: &Emulator, line: &str, token: &str) -> Response {
    send(emulator, &request(line, &format!("Authorization: Bearer {token}\r\n"), ""))
}

#[test]
fn a_users_token_for_an_api_names_the_app_and_the_scopes() {
    let emulator = Emulator::start();
    let claims = emulator.verify_token(&user_token(&emulator, GRAPH, 60)).unwrap();
    for (name, value) in
        [("aud", GRAPH), ("appid", CLIENT_ID), ("oid", "ada"), ("scp", "User.Read")]
    {
        assert_eq!(claims[name], value);
    }
}

#[test]
fn each_api_takes_its_own_audience_alone() {
    let emulator = Emulator::start();
    let group = read_group("emulator");
    for (audience, statuses) in [
        (ARM, [200, 401]),
        ("http://localhost/", [200, 401]),
        (GRAPH, [401, 200]),
        ("https://management.azure.com", [401, 401]),
    ] {
        let token = user_token(&emulator, audience, 60);
        let seen = [group.as_str(), DOMAINS].map(|line| call(&emulator, line, &token).status);
        assert_eq!(seen, statuses, "{audience}");
    }
}

#[test]
fn resource_manager_says_what_is_wrong() {
    let emulator = Emulator::start();
    emulator.add_app("other", CLIENT_ID);
    let form = form(&[("scope", "http://localhost/.default")]);
    let foreign = send(&emulator, &request(&post_to("other"), FORM, &form)).json();
    let (good, group) = (user_token(&emulator, ARM, 60), read_group("emulator"));
    for (line, token, code) in [
        (group.as_str(), "nonsense", "InvalidAuthenticationToken"),
        (&group, &user_token(&emulator, ARM, -1), "ExpiredAuthenticationToken"),
        (&group, &user_token(&emulator, GRAPH, 60), "InvalidAuthenticationTokenAudience"),
        (&group, foreign["access_token"].as_str().unwrap(), "InvalidAuthenticationTokenTenant"),
        (&read_group("absent"), &good, "ResourceGroupNotFound"),
        ("GET /subscriptions/absent?api-version=1", &good, "SubscriptionNotFound"),
        ("GET /subscriptions/absent", &good, "MissingApiVersionParameter"),
    ] {
        assert_eq!(call(&emulator, line, token).json()["error"]["code"], code);
    }
}
