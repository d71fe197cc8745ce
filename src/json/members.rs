//! An object whose keys are data, such as profiles by name.

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::value::RawValue;
use serde_with::{As, Map, Same};

use super::{JsString, parse};

/// Its keys are in JavaScript's order: array indices first and ascending, then the others as they were added.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Members<T>(IndexMap<JsString, T>);

/// Where a key sorts: array indices by value, and every other key after them.
pub(super) fn rank(key: &str) -> u32 {
    match key.as_bytes() {
        [b'0'] => 0,
        [b'1'..=b'9', ..] => key.parse().unwrap_or(u32::MAX),
        _ => u32::MAX,
    }
}

impl<T> Members<T> {
    /// `None` removes the member.
    pub fn set(&mut self, key: &JsString, value: Option<T>) {
        match value {
            Some(value) => self.0.insert(key.clone(), value),
            None => self.0.shift_remove(key),
        };
        self.0.sort_by_key(|key, _| rank(key));
    }

    pub fn try_map<U, E>(self, map: impl Fn(&JsString, T) -> Result<U, E>) -> Result<Members<U>, E> {
        let mapped = self.0.into_iter().map(|(key, value)| map(&key, value).map(|value| (key, value)));
        mapped.collect::<Result<_, E>>().map(Members)
    }
}

impl<T> Default for Members<T> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<T> std::ops::Deref for Members<T> {
    type Target = IndexMap<JsString, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// For [`super::outline`], whose text is not respelled. So each key is taken as text, and parsed by itself.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Members<T> {
    fn deserialize<D: Deserializer<'de>>(object: D) -> Result<Self, D::Error> {
        let pairs: Vec<(&RawValue, T)> = As::<Map<Same, Same>>::deserialize(object)?;
        let mut members = IndexMap::with_capacity(pairs.len());
        for (key, value) in pairs {
            let key = parse(key.get()).map_err(de::Error::custom)?;
            members.insert(JsString::deserialize(key).map_err(de::Error::custom)?, value);
        }
        members.sort_by_key(|key, _| rank(key));
        Ok(Self(members))
    }
}
