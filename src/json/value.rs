use std::sync::Arc;

use super::{Fragment, JsString, Object};

/// A JavaScript value that is plain data.
#[derive(Clone, Debug, Default)]
pub enum Json {
    /// Keeps a key's place in an object, and is never written to a file.
    #[default]
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    String(JsString),
    Array(Vec<Json>),
    Object(Object),
    /// A part of a document that stays text.
    Fragment(Arc<Fragment>),
}

impl Json {
    pub fn is_undefined(&self) -> bool {
        matches!(self, Self::Undefined)
    }

    pub fn as_string(&self) -> Option<&JsString> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_object(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub fn into_object(self) -> Option<Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub fn as_fragment(&self) -> Option<&Arc<Fragment>> {
        if let Self::Fragment(fragment) = self { Some(fragment) } else { None }
    }

    /// How a template literal shows a primitive.
    pub fn to_text(&self) -> JsString {
        match self {
            Self::String(text) => text.clone(),
            Self::Number(number) => super::number_to_text(*number).into(),
            Self::Bool(value) => value.to_string().into(),
            Self::Null => "null".into(),
            Self::Undefined => "undefined".into(),
            _ => "[object Object]".into(),
        }
    }
}

/// `util.isDeepStrictEqual`: it tells 0 from -0.
impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Undefined, Self::Undefined) | (Self::Null, Self::Null) => true,
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Number(left), Self::Number(right)) => left.to_bits() == right.to_bits(),
            (Self::String(left), Self::String(right)) => left == right,
            (Self::Array(left), Self::Array(right)) => left == right,
            (Self::Object(left), Self::Object(right)) => left == right,
            (Self::Fragment(left), Self::Fragment(right)) => left == right,
            (Self::Fragment(text), value) | (value, Self::Fragment(text)) => text.parse() == *value,
            _ => false,
        }
    }
}

macro_rules! json_from {
    ($($source:ty => |$value:ident| $json:expr),* $(,)?) => {
        $(impl From<$source> for Json {
            fn from($value: $source) -> Self {
                $json
            }
        })*
    };
}

json_from! {
    bool => |value| Json::Bool(value),
    f64 => |number| Json::Number(number),
    &str => |text| Json::String(text.into()),
    String => |text| Json::String(text.into()),
    JsString => |text| Json::String(text),
    &JsString => |text| Json::String(text.clone()),
    &std::path::Path => |path| Json::String(path.to_string_lossy().as_ref().into()),
    Vec<Json> => |items| Json::Array(items),
    Object => |object| Json::Object(object),
    &Object => |object| Json::Object(object.clone()),
    Fragment => |fragment| Json::Fragment(Arc::new(fragment)),
    &Json => |value| value.clone(),
}

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or(Json::Undefined, Into::into)
    }
}

impl<T: Into<Json>> FromIterator<T> for Json {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Json::Array(items.into_iter().map(Into::into).collect())
    }
}
