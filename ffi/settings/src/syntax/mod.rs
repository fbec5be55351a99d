//! Tells JSON, `.env` and YAML apart, and reads each as people really save it.

mod dotenv;
mod json;
#[cfg(feature = "yaml")]
mod yaml;

use std::rc::Rc;

use crate::Result;
use crate::node::{Field, Node, Place};
use crate::text::{MAX_FILE, decode};

/// The documents in `bytes`.
pub(crate) fn parse(bytes: &[u8], place: &Place) -> Result<Vec<Rc<Node>>> {
    if bytes.len() > MAX_FILE {
        return Err(place.too_large());
    }
    let not_text =
        || place.error("it is not text", "save it as UTF-8, or as UTF-16 with a byte order mark");
    let mut bytes = decode(bytes.to_vec().into()).ok_or_else(not_text)?;
    // Lines that end in a carriage return alone.
    if !bytes.contains(&b'\n') {
        bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    let text = str::from_utf8(&bytes).map_err(|_| not_text())?;
    if text.trim_start().starts_with("```") {
        return Err(place.error("it starts with a Markdown fence", "remove the lines with ```"));
    }
    if dotenv::recognises(text) {
        return Ok(vec![dotenv::parse(text, place)?]);
    }
    match json::start(text).map(|start| json::parse(text, start, place)) {
        Some(Ok(root)) => Ok(vec![root]),
        // YAML forgives a comment or a last comma. Its complaint about broken JSON would mislead.
        Some(Err(error)) => parse_yaml(text, place).map_err(|_| error),
        None => parse_yaml(text, place),
    }
}

#[cfg(feature = "yaml")]
use yaml::parse as parse_yaml;

#[cfg(not(feature = "yaml"))]
fn parse_yaml(_: &str, place: &Place) -> Result<Vec<Rc<Node>>> {
    Err(place.error(
        "it is neither JSON nor a .env file, and this build reads no YAML",
        "turn on the yaml feature",
    ))
}

/// The document that a field holds as its text.
pub(crate) fn open(field: &Field) -> Result<Vec<Rc<Node>>> {
    parse(&field.bytes()?, &field.node.place.inside(&field.key))
}
