//! `aztoken id`

use serde_json::{Value, json};

use crate::run::{Run, aztoken};

#[test]
fn prints_the_parts_as_json_or_a_table() {
    let id = "/subscriptions/s1/locations/north";
    let printed = aztoken(&["id", id, "--output", "json"]).succeeds();
    let expected = json!({
        "id": id, "subscription_id": "s1", "resource_group": null, "name": "north",
        "resource_type": "Microsoft.Resources/subscriptions/locations", "parent": "/subscriptions/s1",
    });
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), expected);
    let table = aztoken(&["id", id]).succeeds();
    assert!(table.contains("subscription id  s1\nresource group   -\n"), "{table}");
}

#[test]
fn a_malformed_id_names_the_segment() {
    aztoken(&["id", "/subscriptions/s1/../x"]).fails(2, "config", "segment 3 (\"..\")");
}
