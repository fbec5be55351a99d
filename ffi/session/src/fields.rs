//! Reads a JSON object into a derived struct. serde's own errors quote the input, which may hold a
//! secret, so these name only the key.

use std::collections::{BTreeMap, btree_map};
use std::fmt;

use aztoken_settings::text::join;
use aztoken_settings::{Error, Result};
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, DeserializeSeed, MapAccess};
use serde_json::value::RawValue;

/// `name` is the object's, for messages. Let `T` deny unknown fields: to ignore one could mean
/// another identity or tenant.
pub(crate) fn read<'a, T: Deserialize<'a>>(name: &str, object: &'a str) -> Result<T> {
    let members = members(object).ok_or_else(|| wrong_type(name, "give an object"))?;
    T::deserialize(MapAccessDeserializer::new(members)).map_err(|mistake| match mistake {
        Mistake::Missing(key) => missing(key),
        Mistake::WrongType(key) => wrong_type(&key, "see the operation's arguments in the manual"),
        Mistake::Unknown([]) => unknown_key(name, "this operation takes none"),
        Mistake::Unknown(keys) => unknown_key(name, &format!("use only {}", join(keys, ", "))),
    })
}

pub(crate) fn missing(key: &str) -> Error {
    Error::config(format!("{key} is missing"), "add it to the submission")
}

fn wrong_type(key: &str, hint: &str) -> Error {
    Error::config(format!("{key} has the wrong type"), hint)
}

fn unknown_key(name: &str, hint: &str) -> Error {
    Error::config(format!("{name} has an unknown key"), hint)
}

fn members(object: &str) -> Option<Members<'_>> {
    let all: BTreeMap<String, &RawValue> = serde_json::from_str(object).ok()?;
    Some(Members { rest: all.into_iter(), current: (String::new(), RawValue::NULL) })
}

struct Members<'a> {
    rest: btree_map::IntoIter<String, &'a RawValue>,
    current: (String, &'a RawValue),
}

impl<'a> MapAccess<'a> for Members<'a> {
    type Error = Mistake;

    fn next_key_seed<K: DeserializeSeed<'a>>(
        &mut self,
        key: K,
    ) -> Result<Option<K::Value>, Mistake> {
        let Some(member) = self.rest.next() else { return Ok(None) };
        self.current = member;
        key.deserialize(StrDeserializer::new(&self.current.0)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, value: V) -> Result<V::Value, Mistake> {
        let (key, json) = &self.current;
        value.deserialize(*json).map_err(|_| Mistake::WrongType(key.clone()))
    }
}

#[derive(Debug)]
enum Mistake {
    Missing(&'static str),
    WrongType(String),
    /// With the keys that are known.
    Unknown(&'static [&'static str]),
}

impl de::Error for Mistake {
    fn custom<T>(_: T) -> Self {
        Self::WrongType("a value".into())
    }

    fn missing_field(key: &'static str) -> Self {
        Self::Missing(key)
    }

    fn unknown_field(_: &str, known: &'static [&'static str]) -> Self {
        Self::Unknown(known)
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Mistake {}
