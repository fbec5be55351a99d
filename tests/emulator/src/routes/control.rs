//! The routes through which another process runs a [`Command`].

use serde_json::{Map, Value, json};

use crate::http::Reply;
use crate::state::Shared;
use crate::{Command, Request};

pub(crate) const PREFIX: &str = "/_emulator/";

pub(crate) fn answer(operation: &str, request: &Request, shared: &Shared) -> Reply {
    if request.method != "POST" {
        return Reply::json(405, &json!({"error": "control routes take POST"}))
            .header("Allow", "POST");
    }
    let result = match operation {
        "batch" => batch(&request.body, shared),
        _ => parse(operation, &request.body)
            .map_err(|error| error.to_string())
            .and_then(|command| command.run(shared)),
    };
    match result {
        Ok(value) => Reply::json(200, &value),
        Err(error) => Reply::json(400, &json!({"error": error})),
    }
}

fn parse(operation: &str, body: &str) -> serde_json::Result<Command> {
    let mut fields = if body.is_empty() { Map::new() } else { serde_json::from_str(body)? };
    fields.insert("op".into(), operation.into());
    serde_json::from_value(fields.into())
}

fn batch(body: &str, shared: &Shared) -> Result<Value, String> {
    let commands: Vec<Command> = serde_json::from_str(body).map_err(|error| error.to_string())?;
    commands.into_iter().map(|command| command.run(shared)).collect()
}
