//! YAML, from the parser's events, so that depth and aliases are bounded as they come.

use std::collections::HashMap;
use std::rc::Rc;

use aztoken_core::json::MAX_DEPTH;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};

use crate::Result;
use crate::node::{Kind, MOST_VALUES, Members, Node, Place};
use crate::secret::Secret;

pub(super) fn parse(text: &str, place: &Place) -> Result<Vec<Rc<Node>>> {
    // The parser queues a bracketed collection whole, before any of its values can be counted.
    if text.bytes().filter(|byte| b",[]{}:?&*!#\"'".contains(byte)).count() > MOST_VALUES {
        return Err(place.too_many_values());
    }
    // The parser copies its prefix, of any length, into every tag. No credential has a use for tags.
    if text.split(['\r', '\n']).any(|line| line.starts_with("%TAG")) {
        return Err(place.error("it has a %TAG directive", "remove that line"));
    }
    read(text, place).or_else(|error| {
        let mut widths = [2, 4, 1].into_iter().filter(|_| text.contains('\t'));
        widths.find_map(|width| read(&without_tabs(text, width), place).ok()).ok_or(error)
    })
}

/// YAML forbids indenting with tabs, and editors do it all the same.
fn without_tabs(text: &str, width: usize) -> Secret {
    let letters = text.split_inclusive('\n').flat_map(|line| {
        let (indent, rest) = line.split_at(line.len() - line.trim_start_matches([' ', '\t']).len());
        let blanks = indent.chars().map(|blank| if blank == '\t' { width } else { 1 }).sum();
        std::iter::repeat_n(' ', blanks).chain(rest.chars())
    });
    Secret::collect(text.len() * width, letters)
}

fn read(text: &str, place: &Place) -> Result<Vec<Rc<Node>>> {
    let mut reader =
        YamlReader { parser: Parser::new_from_str(text), place, anchors: HashMap::new() };
    let mut roots = Vec::new();
    loop {
        match reader.event()? {
            (Event::StreamEnd, _) => return Ok(roots),
            (Event::DocumentStart(_), _) => roots.extend(reader.node(0)?),
            _ => {}
        }
    }
}

struct YamlReader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    place: &'a Place,
    /// Each anchored node, and how many values it stands for.
    anchors: HashMap<usize, (Rc<Node>, usize)>,
}

impl<'a> YamlReader<'a> {
    fn event(&mut self) -> Result<(Event<'a>, Place)> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, self.place.at(span.start.line()))),
            // The parser's own words can quote the text, so they are left out.
            Some(Err(error)) => Err(self
                .place
                .at(error.marker().line())
                .error("it stops being YAML here", "check the indentation, quotes and brackets")),
            None => Ok((Event::StreamEnd, self.place.clone())),
        }
    }

    /// The next value, or `None` at the end of its collection.
    fn node(&mut self, depth: u8) -> Result<Option<Rc<Node>>> {
        let (event, place) = self.event()?;
        let before = place.count(0)?;
        let (anchor, kind) = match event {
            Event::SequenceStart(..) | Event::MappingStart(..) if depth == MAX_DEPTH => {
                return Err(place.too_deep());
            }
            Event::SequenceStart(anchor, _) => (anchor, Kind::List(self.items(depth + 1)?)),
            Event::MappingStart(anchor, _) => (anchor, Kind::Map(members(&self.items(depth + 1)?))),
            Event::Scalar(text, ScalarStyle::Plain, anchor, _)
                if matches!(&*text, "" | "~" | "null" | "Null" | "NULL") =>
            {
                (anchor, Kind::Null)
            }
            Event::Scalar(text, _, anchor, _) => {
                (anchor, Kind::Text(text.into_owned().into_bytes().into()))
            }
            Event::Alias(anchor) => {
                let endless =
                    || place.error("an alias stands inside its own anchor", "write the value out");
                let (node, size) = self.anchors.get(&anchor).cloned().ok_or_else(endless)?;
                return place.count(size).map(|_| Some(node));
            }
            _ => return Ok(None),
        };
        // Long text weighs more, so that an alias cannot multiply it cheaply.
        let weight = if let Kind::Text(text) = &kind { 1 + text.len() / 32 } else { 1 };
        let after = place.count(weight)?;
        let node = Node::new(place, kind);
        if anchor > 0 {
            self.anchors.insert(anchor, (node.clone(), after - before));
        }
        Ok(Some(node))
    }

    fn items(&mut self, depth: u8) -> Result<Vec<Rc<Node>>> {
        std::iter::from_fn(|| self.node(depth).transpose()).collect()
    }
}

/// Pairs keys with values, and fills the gaps from what `<<` merges in.
fn members(items: &[Rc<Node>]) -> Members {
    let named = |[key, value]: &[Rc<Node>; 2]| match &key.kind {
        Kind::Text(key) => Some((String::from_utf8_lossy(key).into_owned(), value.clone())),
        _ => None,
    };
    let (merges, mut members): (Members, Members) =
        items.as_chunks().0.iter().filter_map(named).partition(|(key, _)| key == "<<");
    if !merges.is_empty() {
        let mut seen: std::collections::HashSet<_> =
            members.iter().map(|(key, _)| key.clone()).collect();
        for (_, merged) in &merges {
            let maps = if let Kind::List(maps) = &merged.kind {
                &maps[..]
            } else {
                std::slice::from_ref(merged)
            };
            members.extend(
                maps.iter()
                    .flat_map(|map| map.members())
                    .filter(|(key, _)| seen.insert(key.clone()))
                    .cloned(),
            );
        }
    }
    members
}
