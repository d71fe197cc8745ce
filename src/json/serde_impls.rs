//! Lets a derived struct have a [`JsString`], a [`Json`] or an [`Object`] as a member.

use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::write::VERBATIM;
use super::{Fragment, JsString, Json, Object};

impl Serialize for JsString {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.as_bytes())
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Undefined => serializer.serialize_none(),
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => value.serialize(serializer),
            Self::Number(number) => number.serialize(serializer),
            Self::String(text) => text.serialize(serializer),
            Self::Array(items) => items.serialize(serializer),
            Self::Object(object) => object.serialize(serializer),
            Self::Fragment(fragment) => fragment.serialize(serializer),
        }
    }
}

impl Serialize for Fragment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(VERBATIM, self.canonical().map_err(ser::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

impl<'de> Deserialize<'de> for JsString {
    /// Asked for bytes, serde_json decodes lone surrogates as WTF-8 instead of refusing them.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Wtf8)
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = deserializer.deserialize_map(AnyValue)?;
        value.into_object().ok_or_else(|| de::Error::custom("expected an object"))
    }
}

struct Wtf8;

impl Visitor<'_> for Wtf8 {
    type Value = JsString;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_str<E>(self, text: &str) -> Result<JsString, E> {
        Ok(text.into())
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<JsString, E> {
        Ok(JsString::from_wtf8(bytes))
    }
}

struct AnyValue;

macro_rules! visit {
    ($($method:ident($($value:ident: $type:ty)?) => $json:expr;)*) => {
        $(fn $method<E>(self $(, $value: $type)?) -> Result<Json, E> {
            Ok($json)
        })*
    };
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Json;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    visit! {
        visit_none() => Json::Undefined;
        visit_unit() => Json::Null;
        visit_bool(value: bool) => Json::Bool(value);
        visit_i64(number: i64) => Json::Number(number as f64);
        visit_f64(number: f64) => Json::Number(number);
        visit_str(text: &str) => text.into();
        visit_bytes(bytes: &[u8]) => JsString::from_wtf8(bytes).into();
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Json, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Json::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Json, A::Error> {
        let members = std::iter::from_fn(|| members.next_entry().transpose()).collect::<Result<_, _>>()?;
        Ok(Object::from_text_order(members).into())
    }
}
