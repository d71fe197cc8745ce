use indexmap::IndexMap;

use super::{JsString, Json};

/// A JavaScript object: array-index keys first and ascending, then the others as they were added.
///
/// Look-ups are linear, which beats hashing at the dozen keys of a record.
#[derive(Clone, Debug, Default)]
pub struct Object(Vec<(JsString, Json)>);

/// Where a key sorts: array indices by value, and every other key after them.
pub fn rank(key: &JsString) -> u32 {
    match key.as_bytes() {
        [b'0'] => 0,
        [b'1'..=b'9', ..] => key.as_str().and_then(|digits| digits.parse().ok()).unwrap_or(u32::MAX),
        _ => u32::MAX,
    }
}

impl Object {
    /// Takes members that are already distinct and in order.
    pub fn from_fields(fields: Vec<(JsString, Json)>) -> Self {
        Self(fields)
    }

    /// Takes members as a JSON text lists them. A repeated key keeps its first place and last value.
    pub(super) fn from_text_order(mut members: Vec<(JsString, Json)>) -> Self {
        let may_repeat = members.len() > 24
            || (1..members.len()).any(|at| members[..at].iter().any(|(key, _)| *key == members[at].0));
        if may_repeat {
            let distinct: IndexMap<_, _, foldhash::fast::RandomState> = members.into_iter().collect();
            members = distinct.into_iter().collect();
        }
        if members.iter().any(|(key, _)| rank(key) != u32::MAX) {
            members.sort_by_cached_key(|(key, _)| rank(key));
        }
        Self(members)
    }

    fn position(&self, key: &[u8]) -> Option<usize> {
        self.0.iter().position(|(known, _)| known.as_bytes() == key)
    }

    /// The member, or `undefined`.
    pub fn get(&self, key: impl AsRef<[u8]>) -> &Json {
        self.position(key.as_ref()).map_or(&Json::Undefined, |at| &self.0[at].1)
    }

    pub fn set(&mut self, key: impl Into<JsString>, value: impl Into<Json>) {
        let key = key.into();
        match self.position(key.as_bytes()) {
            Some(at) => self.0[at].1 = value.into(),
            None => {
                let at = self.0.partition_point(|(known, _)| rank(known) <= rank(&key));
                self.0.insert(at, (key, value.into()));
            }
        }
    }

    pub fn remove(&mut self, key: impl AsRef<[u8]>) {
        if let Some(at) = self.position(key.as_ref()) {
            self.0.remove(at);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&JsString, &Json)> {
        self.0.iter().map(|(key, value)| (key, value))
    }

    /// The members that `JSON.stringify` would write.
    pub fn defined(&self) -> impl Iterator<Item = (&JsString, &Json)> {
        self.iter().filter(|(_, value)| !value.is_undefined())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// `util.isDeepStrictEqual`, for which key order does not count.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        fn by_key(object: &Object) -> Vec<(&JsString, &Json)> {
            let mut members: Vec<_> = object.iter().collect();
            members.sort_unstable_by_key(|(key, _)| key.as_bytes());
            members
        }
        self.0.len() == other.0.len() && by_key(self) == by_key(other)
    }
}
