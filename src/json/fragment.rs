//! A part of a file that stays text.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use serde::{Serialize, Serializer, ser};

use super::tokens::Tokens;
use super::write::to_pretty;
use super::{Outline, Value, parse};
use crate::error::Result;

/// Valid JSON at a known depth of its file. Rewriting the file splices it back in, so a change to one
/// section does not pay for parsing and printing the others.
#[derive(Debug)]
pub struct Fragment {
    /// Differs between any two fragments.
    pub id: u64,
    source: String,
    depth: usize,
    /// How `JSON.stringify` would spell it; `None` when `source` is spelled so already.
    respelled: OnceLock<Result<Option<String>>>,
    digest: OnceLock<u128>,
}

impl Fragment {
    fn new(source: String, depth: usize, respelled: OnceLock<Result<Option<String>>>) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { id, source, depth, respelled, digest: OnceLock::new() })
    }

    pub fn from_file(part: &Outline, depth: usize) -> Arc<Self> {
        Self::new(part.text.to_owned(), depth, OnceLock::new())
    }

    pub fn from_value(value: &impl Serialize, depth: usize) -> Result<Arc<Self>> {
        Ok(Self::new(to_pretty(value, depth)?, depth, Ok(None).into()))
    }

    /// Takes the output of `JSON.stringify(value, null, 2)`, and indents it to stand at `depth`.
    pub fn from_stringified(text: &str, depth: usize) -> Result<Arc<Self>> {
        Tokens::new(text.as_bytes(), depth)?.check_limits()?;
        Ok(Self::new(text.replace('\n', &format!("\n{}", "  ".repeat(depth))), depth, Ok(None).into()))
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn parse(&self) -> Result<Value> {
        parse(self.source())
    }

    /// The text that `JSON.stringify` gives for this value in this place. Indenting can take it past a limit.
    fn canonical(&self) -> Result<&str> {
        let respelled = self.respelled.get_or_init(|| {
            let text = to_pretty(&self.parse()?, self.depth)?;
            Ok((text != self.source).then_some(text))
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
        serializer.serialize_bytes(self.canonical().map_err(ser::Error::custom)?.as_bytes())
    }
}

/// `util.isDeepStrictEqual` of the two values.
impl PartialEq for Fragment {
    fn eq(&self, other: &Self) -> bool {
        // In `JSON.stringify`'s spelling, equal values differ at most in key order, which keeps the length.
        let is_canonical = |fragment: &Self| matches!(fragment.respelled.get(), Some(Ok(None)));
        let surely_differ =
            is_canonical(self) && is_canonical(other) && self.source.len() != other.source.len();
        self.source() == other.source()
            || (!surely_differ && matches!((self.parse(), other.parse()), (Ok(a), Ok(b)) if a == b))
    }
}
