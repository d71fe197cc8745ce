//! From parsed JSON to structs that derive `Deserialize`.
//!
//! Text is parsed into a [`Json`] first, which settles what serde alone would refuse and JavaScript accepts:
//! repeated keys, lone surrogates and numbers that overflow.

use serde::de::value::SeqDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Expected, IntoDeserializer, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::{JsString, Json, is_safe_integer};
use crate::error::{Error, Result};

pub fn from_value<T: DeserializeOwned>(value: &Json) -> Result<T> {
    T::deserialize(value)
}

pub fn from_text<T: DeserializeOwned>(text: &str) -> Result<T> {
    from_value(&Json::parse(text)?)
}

/// `JSON.parse(JSON.stringify(value))`.
pub fn to_value(value: &impl Serialize) -> Result<Json> {
    Json::parse(&super::to_compact(value)?)
}

/// A member that counts as absent when it has the wrong type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Lenient<T>(pub Option<T>);

impl<T> Default for Lenient<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> std::ops::Deref for Lenient<T> {
    type Target = Option<T>;

    fn deref(&self) -> &Option<T> {
        &self.0
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(T::deserialize(deserializer).ok()))
    }
}

/// serde's own messages quote the value, which may be a secret. These say only what was expected.
impl de::Error for Error {
    fn custom<T: std::fmt::Display>(problem: T) -> Self {
        Self::Shape { member: String::new(), problem: problem.to_string(), path: None }
    }

    fn invalid_type(_: Unexpected, expected: &dyn Expected) -> Self {
        let expected = expected.to_string();
        Self::custom(format_args!("expected {}", if expected == "f64" { "a number" } else { &expected }))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        Self::custom(format_args!("expected one of {}", expected.join(", ")))
    }
}

fn visit_string<'de, V: Visitor<'de>>(text: &JsString, visitor: V) -> Result<V::Value> {
    match text.as_str() {
        Some(text) => visitor.visit_str(text),
        None => visitor.visit_bytes(text.as_bytes()),
    }
}

impl<'de> Deserializer<'de> for &Json {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Json::Undefined => visitor.visit_none(),
            Json::Null => visitor.visit_unit(),
            Json::Bool(value) => visitor.visit_bool(*value),
            // An integer field takes only an integer, and a float field takes both.
            Json::Number(number) if is_safe_integer(*number) => visitor.visit_i64(*number as i64),
            Json::Number(number) => visitor.visit_f64(*number),
            Json::String(text) => visit_string(text, visitor),
            Json::Array(items) => visitor.visit_seq(SeqDeserializer::new(items.iter())),
            Json::Object(object) => visitor.visit_map(Members { rest: object.defined(), current: None }),
            Json::Fragment(fragment) => fragment.parse().deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if matches!(self, Json::Undefined | Json::Null) {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    /// serde would also fill a struct from an array.
    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        match self {
            Json::Object(_) => self.deserialize_any(visitor),
            Json::Fragment(fragment) => fragment.parse().deserialize_struct("", &[], visitor),
            _ => Err(de::Error::custom("expected an object")),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        let name = self.as_string().and_then(JsString::as_str).unwrap_or_default();
        visitor.visit_enum(name.into_deserializer())
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map identifier
    }
}

impl<'de> IntoDeserializer<'de, Error> for &Json {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Members<'a, I> {
    rest: I,
    current: Option<(&'a JsString, &'a Json)>,
}

impl<'de, 'a, I: Iterator<Item = (&'a JsString, &'a Json)>> de::MapAccess<'de> for Members<'a, I> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.current = self.rest.next();
        self.current.map(|(key, _)| seed.deserialize(&Json::from(key))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let (key, value) = self.current.expect("serde asks for a key before its value");
        seed.deserialize(value).map_err(|mut error| {
            if let Error::Shape { member, .. } = &mut error {
                *member = if member.is_empty() { key.to_string() } else { format!("{key}.{member}") };
            }
            error
        })
    }
}
