use aztoken_emulator::*;
use base64ct::{Base64UrlUnpadded, Encoding};
use serde_json::{Value, json};

use crate::client::*;

const BOB: &str = "bob@contoso.example";
const OFFLINE: &str = "https://vault.example.test/.default offline_access";
const PUBLIC: (&str, &str) = ("client_secret", "");

fn sign_in(emulator: &Emulator, scope: &str, client_info: &str) -> Response {
    let fields = form(&[PUBLIC, ("grant_type", ""), ("scope", scope)]);
    let code =
        send(emulator, &request("POST /organizations/oauth2/v2.0/devicecode", FORM, &fields));
    let code = code.json();
    let grant = ("grant_type", "urn:ietf:params:oauth:grant-type:device_code");
    let code = ("device_code", code["device_code"].as_str().unwrap());
    token(emulator, &[PUBLIC, grant, code, ("scope", ""), ("client_info", client_info)])
}

fn client_info(reply: &Response) -> Value {
    let encoded = Base64UrlUnpadded::decode_vec(reply.json()["client_info"].as_str().unwrap());
    serde_json::from_slice(&encoded.unwrap()).unwrap()
}

#[test]
fn the_chosen_person_signs_in_and_has_the_same_id_in_every_emulator() {
    let person = |name: Option<&str>| {
        let emulator = Emulator::start();
        name.inspect(|name| emulator.set_user(name));
        let claims = sign_in(&emulator, SCOPE, "").claims(&emulator);
        [claims["upn"].clone(), claims["oid"].clone()]
    };
    assert_eq!(person(None), [USER_NAME, USER_OBJECT_ID]);
    assert_eq!(person(Some(USER_NAME)), [USER_NAME, USER_OBJECT_ID]);
    let bob = person(Some(BOB));
    assert_eq!(bob[0], BOB);
    assert_ne!(bob[1], USER_OBJECT_ID);
    assert_ne!(bob[1], person(Some("carol@contoso.example"))[1]);
    assert_eq!(person(Some("Bob@Contoso.example")), bob);
}

#[test]
fn a_refresh_token_stays_with_the_person_who_got_it() {
    let emulator = Emulator::start();
    let mut reply = sign_in(&emulator, OFFLINE, "");
    emulator.set_user(BOB);
    for _ in 0..2 {
        let last = reply.json();
        let proof = ("refresh_token", last["refresh_token"].as_str().unwrap());
        let grant = ("grant_type", "refresh_token");
        reply = token(&emulator, &[PUBLIC, grant, proof, ("scope", OFFLINE), ("client_info", "1")]);
        assert_eq!(reply.claims(&emulator)["upn"], USER_NAME);
        assert_eq!(client_info(&reply), json!({"uid": USER_OBJECT_ID, "utid": TENANT_ID}));
    }
}

#[test]
fn a_reply_describes_the_account_only_when_asked() {
    let emulator = Emulator::start();
    emulator.set_user(BOB);
    let plain = sign_in(&emulator, SCOPE, "").json();
    assert_eq!([plain.get("client_info"), plain.get("id_token")], [None, None]);

    let reply = sign_in(&emulator, &format!("{SCOPE} openid profile"), "1");
    let object_id = &reply.claims(&emulator)["oid"];
    assert_eq!(client_info(&reply), json!({"uid": object_id, "utid": TENANT_ID}));
    let id = emulator.verify_token(reply.json()["id_token"].as_str().unwrap()).unwrap();
    assert_eq!([&id["aud"], &id["tid"], &id["preferred_username"]], [CLIENT_ID, TENANT_ID, BOB]);
    assert_eq!(&id["oid"], object_id);
}

#[test]
fn resource_manager_lists_each_persons_subscription() {
    let emulator = Emulator::start();
    emulator.set_subscription(BOB, "bobs");
    for (name, subscription) in [(USER_NAME, SUBSCRIPTION_ID), (BOB, "bobs")] {
        emulator.set_user(name);
        let reply = sign_in(&emulator, "http://localhost/.default", "").json();
        let bearer =
            format!("Authorization: Bearer {}\r\n", reply["access_token"].as_str().unwrap());
        let list = |path| {
            let line = format!("GET /{path}?api-version=2022-12-01");
            send(&emulator, &request(&line, &bearer, "")).json()["value"].take()
        };
        assert_eq!(list("tenants")[0]["tenantId"], TENANT_ID);
        assert_eq!(list("subscriptions")[0]["subscriptionId"], subscription);
    }
}
