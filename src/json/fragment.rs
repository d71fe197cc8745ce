//! A part of a file that stays text.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use serde::{Serialize, Serializer, ser};
use serde_json::value::RawValue;

use super::tokens::check_limits;
use super::write::to_pretty;
use super::{Members, Value, outline, parse};
use crate::error::{Error, Result};

/// Valid JSON at a known depth of its file. Rewriting the file splices it back in, so a change to one
/// section does not pay for parsing and printing the others.
#[derive(Debug)]
pub struct Fragment {
    /// Differs between any two fragments.
    pub id: u64,
    source: Box<RawValue>,
    depth: usize,
    /// How `JSON.stringify` would spell it; `None` when `source` is spelled so already.
    respelled: OnceLock<Result<Option<Box<RawValue>>>>,
    digest: OnceLock<u128>,
}

fn to_raw(text: String) -> Result<Box<RawValue>> {
    RawValue::from_string(text).map_err(|error| Error::Argument(error.to_string()))
}

impl Fragment {
    fn new(source: Box<RawValue>, depth: usize, is_canonical: bool) -> Result<Arc<Self>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        check_limits(source.get().as_bytes(), depth)?;
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let respelled = if is_canonical { Ok(None).into() } else { OnceLock::new() };
        Ok(Arc::new(Self { id, source, depth, respelled, digest: OnceLock::new() }))
    }

    pub fn from_file(source: &RawValue, depth: usize) -> Result<Arc<Self>> {
        Self::new(source.to_owned(), depth, false)
    }

    pub fn from_value(value: &impl Serialize, depth: usize) -> Result<Arc<Self>> {
        Self::new(to_raw(to_pretty(value, depth)?)?, depth, true)
    }

    /// Takes the output of `JSON.stringify(value, null, 2)`, and indents it to stand at `depth`.
    pub fn from_stringified(text: &str, depth: usize) -> Result<Arc<Self>> {
        Self::new(to_raw(text.replace('\n', &format!("\n{}", "  ".repeat(depth))))?, depth, true)
    }

    /// The members of a file's root, if that is an object.
    pub fn members_of(file: &str) -> Result<Option<Members<Arc<Self>>>> {
        let members = outline::<Members<&RawValue>>(file)?;
        members.map(|members| members.try_map(|_, source| Self::from_file(source, 1))).transpose()
    }

    pub fn source(&self) -> &str {
        self.source.get()
    }

    pub fn parse(&self) -> Result<Value> {
        parse(self.source())
    }

    /// The text that `JSON.stringify` gives for this value in this place. Indenting can take it past a limit.
    pub fn canonical(&self) -> Result<&RawValue> {
        let respelled = self.respelled.get_or_init(|| {
            let text = to_pretty(&self.parse()?, self.depth)?;
            (text != self.source()).then(|| to_raw(text)).transpose()
        });
        Ok(respelled.as_ref().map_err(Clone::clone)?.as_ref().unwrap_or(&self.source))
    }

    /// A hash of the text as it was found.
    pub fn digest(&self) -> u128 {
        *self.digest.get_or_init(|| xxhash_rust::xxh3::xxh3_128(self.source().as_bytes()))
    }
}

impl Serialize for Fragment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.canonical().map_err(ser::Error::custom)?.serialize(serializer)
    }
}

/// `util.isDeepStrictEqual` of the two values.
impl PartialEq for Fragment {
    fn eq(&self, other: &Self) -> bool {
        // In `JSON.stringify`'s spelling, equal values differ at most in key order, which keeps the bytes' sum.
        let is_canonical = |fragment: &Self| matches!(fragment.respelled.get(), Some(Ok(None)));
        let sum = |fragment: &Self| fragment.source().bytes().map(u64::from).sum::<u64>();
        let surely_differ = is_canonical(self) && is_canonical(other) && sum(self) != sum(other);
        self.source() == other.source()
            || (!surely_differ && matches!((self.parse(), other.parse()), (Ok(a), Ok(b)) if a == b))
    }
}
