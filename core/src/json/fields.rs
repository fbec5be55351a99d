//! Reads a reply of known shape into a derived struct.
//!
//! serde-json-core reads each string and boolean, after the scanner has found its member. Given the
//! whole reply it would refuse a repeated key, a field of another type, and `3599` where `"3599"`
//! may stand, and it would recurse into members that are not wanted.

use serde::de::value::SeqDeserializer;
use serde::de::{IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json_core::de::{Deserializer as JsonDeserializer, Error};

use super::Value;

const ABSENT: Value<'_> = Value("null");

/// The members of `object` that `T` names, by the rules of [`Value::get`]. Every field of `T` is a
/// [`Field`], and has no `alias`.
pub(crate) fn read<'a, T: Deserialize<'a> + Default>(object: Value<'a>) -> T {
    T::deserialize(ValueReader(object)).unwrap_or_default()
}

/// A member that is absent if it has another type. `Field<Value>` takes any type.
#[derive(Clone, Copy)]
pub(crate) struct Field<T>(Option<T>);

impl<T> Field<T> {
    pub(crate) fn get(self) -> Option<T> {
        self.0
    }
}

impl<T> Default for Field<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Field<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(T::deserialize(deserializer).ok()))
    }
}

struct ValueReader<'a>(Value<'a>);

impl<'de> Deserializer<'de> for ValueReader<'de> {
    type Error = Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        // One value for each field, in order. serde's `MapDeserializer` would link a panic.
        let values = fields.iter().map(|name| Self(self.0.get(name).unwrap_or(ABSENT)));
        visitor.visit_seq(SeqDeserializer::new(values))
    }

    /// For a [`Text`](super::Text), which is serde-json-core's `EscapedStr`.
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        JsonDeserializer::new(self.0.raw().as_bytes(), None)
            .deserialize_newtype_struct(name, visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        JsonDeserializer::new(self.0.raw().as_bytes(), None).deserialize_bool(visitor)
    }

    /// For a [`Value`], which is the JSON as it was written.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() {
            visitor.visit_unit()
        } else {
            visitor.visit_borrowed_str(self.0.raw())
        }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Error> for ValueReader<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
