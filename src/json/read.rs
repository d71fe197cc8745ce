//! `JSON.parse`, into a struct or a [`Value`].

use std::borrow::Borrow;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};

use super::outline::rank;
use super::string::SURROGATES;
use super::tokens::{Tokens, may_be_too_large};
use super::{JsString, Value, number_to_text};
use crate::error::{Error, Result};

/// Reads an object into a struct. Most texts need no respelling, and skip the slow [`Value`] in between.
pub fn from_text<T: DeserializeOwned>(text: &str) -> Result<T> {
    let is_plain = text.starts_with('{') && !may_be_too_large(text.as_bytes()) && !may_have_surrogates(text);
    match is_plain.then(|| serde_json::from_str(text)) {
        Some(Ok(value)) => Ok(value),
        _ => from_value(parse(text)?),
    }
}

/// Reads an object into a struct. An error names the member, but not its value, which may be a secret.
pub fn from_value<'a, T: Deserialize<'a>>(value: impl Deserializer<'a> + Borrow<Value>) -> Result<T> {
    // serde would also fill a struct from an array.
    if !value.borrow().is_object() {
        return Err(Error::shape("", "expected an object"));
    }
    serde_path_to_error::deserialize(value).map_err(|error| {
        let message = error.inner().to_string().replace("f64", "a number");
        let problem = message.rfind(", expected ").map_or(&*message, |at| &message[at + 2..]);
        Error::shape(error.path().to_string().trim_start_matches('.'), problem)
    })
}

pub fn parse(text: &str) -> Result<Value> {
    require_valid(text)?;
    let respelled = respell(text)?;
    let mut reader = serde_json::Deserializer::from_str(&respelled);
    // serde_json's own limit is one level less than ours, which `respell` has checked.
    reader.disable_recursion_limit();
    let mut value = Value::deserialize(&mut reader).map_err(|error| Error::shape("", error))?;
    order_keys(&mut value);
    Ok(value)
}

/// Skipping a value is the one mode of serde_json that accepts all that JavaScript does. It does not recurse.
pub(super) fn require_valid(text: &str) -> Result<()> {
    serde_json::from_str::<IgnoredAny>(text).map(drop).map_err(|_| Error::Syntax(text.into()))
}

fn may_have_surrogates(text: &str) -> bool {
    let is_escape = |at: usize| matches!(text.as_bytes()[at..], [_, b'u', b'd' | b'D', ..]);
    JsString::may_have_stand_ins(text) || memchr::memchr_iter(b'\\', text.as_bytes()).any(is_escape)
}

/// Gives surrogates their stand-ins, and each number the spelling that `JSON.stringify` would.
fn respell(text: &str) -> Result<String> {
    let (mut tokens, mut respelled, mut copied) = (Tokens::new(text.as_bytes(), 0)?, String::new(), 0);
    while let Some(at) = tokens.next()? {
        let token = &text[at.clone()];
        let replacement = match token.parse::<f64>() {
            // A deep comparison tells -0 from 0, so its sign is kept.
            Ok(zero) if zero == 0.0 && zero.is_sign_negative() => continue,
            Ok(number) if number.is_finite() => number_to_text(number).into(),
            Ok(_) => "null".into(),
            Err(_) if may_have_surrogates(token) => with_stand_ins(token),
            Err(_) => continue,
        };
        respelled.extend([&text[copied..at.start], &replacement]);
        copied = at.end;
    }
    Ok(respelled + &text[copied..])
}

/// Decodes a string literal's surrogate escapes, and leaves its other escapes to serde_json.
fn with_stand_ins(mut rest: &str) -> JsString {
    let mut units = Vec::new();
    while let Some(at) = rest.find('\\') {
        let escaped = rest[at..].strip_prefix("\\u").and_then(|hex| u16::from_str_radix(&hex[..4], 16).ok());
        let surrogate = escaped.filter(|unit| SURROGATES.contains(unit));
        let (kept, used) = if surrogate.is_some() { (at, at + 6) } else { (at + 2, at + 2) };
        units.extend(rest[..kept].encode_utf16().chain(surrogate));
        rest = &rest[used..];
    }
    units.extend(rest.encode_utf16());
    JsString::from_utf16(&units)
}

fn order_keys(value: &mut Value) {
    if let Value::Object(object) = value {
        if !object.keys().is_sorted_by_key(|key| rank(key)) {
            let mut members = Vec::from_iter(std::mem::take(object));
            members.sort_by_key(|(key, _)| rank(key));
            object.extend(members);
        }
        object.values_mut().for_each(order_keys);
    } else if let Value::Array(items) = value {
        items.iter_mut().for_each(order_keys);
    }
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

impl<'de, T: DeserializeOwned> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(member: D) -> Result<Self, D::Error> {
        Ok(Self(Option::<Value>::deserialize(member)?.and_then(|value| T::deserialize(value).ok())))
    }
}
