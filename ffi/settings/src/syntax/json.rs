//! JSON, also below the lines that `az` prints before it.

use std::rc::Rc;

use aztoken_core::json::{self, Value};

use crate::Result;
use crate::node::{Kind, Node, Place};
use crate::secret::Secret;

/// Where the JSON begins, unless what precedes it is YAML.
pub(super) fn start(text: &str) -> Option<usize> {
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let words = line.trim();
        let opens = words.starts_with(['{', '[']);
        if opens && (!line.starts_with([' ', '\t']) || text[..offset].trim().is_empty()) {
            return Some(offset);
        }
        if opens || words.ends_with(':') || words.starts_with("---") {
            return None;
        }
        offset += line.len();
    }
    None
}

pub(super) fn parse(text: &str, start: usize, place: &Place) -> Result<Rc<Node>> {
    let mut reader = JsonReader { text, place, offset: 0, line: 1 };
    match json::parse(&text.as_bytes()[start..]) {
        Ok(root) => reader.node(root),
        Err(json::Error::TooDeep) => Err(place.too_deep()),
        Err(json::Error::Syntax(offset)) => Err(reader
            .place_of(start + offset)
            .error("it stops being JSON here", "look for a missing quote, comma or bracket")),
    }
}

/// Visits values in the order of the text, so that lines are counted once.
struct JsonReader<'a> {
    text: &'a str,
    place: &'a Place,
    offset: usize,
    line: usize,
}

impl JsonReader<'_> {
    fn place_of(&mut self, offset: usize) -> Place {
        let passed = self.text.as_bytes().get(self.offset..offset).unwrap_or_default();
        self.line += passed.iter().filter(|&&byte| byte == b'\n').count();
        self.offset = offset;
        self.place.at(self.line)
    }

    fn node(&mut self, value: Value<'_>) -> Result<Rc<Node>> {
        let place = self.place_of(value.raw().as_ptr().addr() - self.text.as_ptr().addr());
        place.count(1)?;
        let kind = match value.as_text() {
            Some(text) => Kind::Text(Secret::from_json(text).as_bytes().to_vec().into()),
            None if value.is_null() => Kind::Null,
            None if value.is_array() => {
                Kind::List(value.elements().map(|it| self.node(it)).collect::<Result<_>>()?)
            }
            None if value.is_object() => Kind::Map(
                value
                    .members()
                    .map(|(key, it)| Ok((key.to_string(), self.node(it)?)))
                    .collect::<Result<_>>()?,
            ),
            None => Kind::Text(value.raw().as_bytes().to_vec().into()),
        };
        Ok(Node::new(place, kind))
    }
}
