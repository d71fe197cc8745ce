//! How values cross the boundary.

use std::path::PathBuf;

use napi::bindgen_prelude::{FromNapiValue, Object, ToNapiValue, TypeName, Unknown, Utf16String};
use napi::{Env, JsValue, Status, ValueType, sys};

use crate::json::{JsString, Lenient, Value};
use crate::lease_entry::Epoch;

/// Throws what Node throws for an argument of the wrong type.
fn type_error(env: sys::napi_env, message: &str) -> napi::Error {
    _ = Env::from_raw(env).throw_type_error(message, Some("ERR_INVALID_ARG_TYPE"));
    napi::Error::from_status(Status::PendingException)
}

macro_rules! from_javascript {
    ($type:ty, |$env:ident, $value:ident| $convert:expr) => {
        impl FromNapiValue for $type {
            unsafe fn from_napi_value($env: sys::napi_env, raw: sys::napi_value) -> napi::Result<Self> {
                // SAFETY: napi passes a value of this environment that outlives the call.
                let $value = unsafe { Unknown::from_raw_unchecked($env, raw) };
                $convert
            }
        }
    };
}

macro_rules! to_javascript {
    ($type:ty, |$env:ident, $value:ident| $convert:expr) => {
        impl ToNapiValue for $type {
            unsafe fn to_napi_value(raw: sys::napi_env, $value: Self) -> napi::Result<sys::napi_value> {
                let $env = &Env::from_raw(raw);
                $convert.map(|value: Unknown| napi::JsValue::raw(&value))
            }
        }

        impl TypeName for $type {
            fn type_name() -> &'static str {
                stringify!($type)
            }

            fn value_type() -> ValueType {
                ValueType::Unknown
            }
        }
    };
}

from_javascript!(JsString, |env, value| {
    let text = String::from_unknown(value).map_err(|_| type_error(env, "Expected a string."))?;
    // V8's UTF-8 has U+FFFD in place of a lone surrogate, so then the slower UTF-16 is needed.
    if text.is_ascii() || !(text.contains(char::REPLACEMENT_CHARACTER) || JsString::may_have_stand_ins(&text))
    {
        return Ok(text.into());
    }
    Ok(JsString::from_utf16(&Utf16String::from_unknown(value)?))
});

to_javascript!(JsString, |env, text| match JsString::may_have_stand_ins(&text) {
    false => (&*text).into_unknown(env),
    true => Utf16String::from(text.to_utf16()).into_unknown(env),
});

/// An absent member is `undefined`, and keeps its key. napi would leave the key out.
impl<T: ToNapiValue> ToNapiValue for Lenient<T> {
    unsafe fn to_napi_value(raw: sys::napi_env, member: Self) -> napi::Result<sys::napi_value> {
        // SAFETY: the caller's promise about `raw` is the one that these conversions ask for.
        unsafe { member.0.map_or_else(|| <()>::to_napi_value(raw, ()), |value| T::to_napi_value(raw, value)) }
    }
}

/// A file's path.
pub struct FilePath(pub PathBuf);

from_javascript!(FilePath, |env, value| {
    let path = String::from_unknown(value).map_err(|_| type_error(env, "The path must be a string."))?;
    Ok(Self(path.into()))
});

to_javascript!(FilePath, |env, path| (&*path.0.to_string_lossy()).into_unknown(env));

from_javascript!(Epoch, |_env, value| match value.get_type()? {
    ValueType::Number => f64::from_unknown(value).map(Epoch::Number),
    _ => JsString::from_unknown(value).map(Epoch::Text),
});

to_javascript!(Epoch, |env, epoch| match epoch {
    Epoch::Number(number) => number.into_unknown(env),
    Epoch::Text(text) => text.into_unknown(env),
});

/// Whatever a caller passed, for serde to judge: a primitive, or an object's own primitive members.
/// Anything else arrives as `null`, so that neither a cycle nor a huge value is ever walked.
pub struct Shallow(pub Value);

fn primitive(value: Unknown) -> napi::Result<Value> {
    Ok(match value.get_type()? {
        ValueType::Boolean => bool::from_unknown(value)?.into(),
        ValueType::Number => f64::from_unknown(value)?.into(),
        ValueType::String => (*JsString::from_unknown(value)?).into(),
        _ => Value::Null,
    })
}

from_javascript!(Shallow, |_env, value| {
    if value.get_type()? != ValueType::Object || value.is_array()? {
        return primitive(value).map(Self);
    }
    let object = Object::from_unknown(value)?;
    let member = |key: &String| Ok((key.clone(), object.get(key)?.map_or(Ok(Value::Null), primitive)?));
    Object::keys(&object)?.iter().map(member).collect::<napi::Result<_>>().map(Self)
});
