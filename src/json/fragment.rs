use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::parse::Builder;
use super::write::TOO_LARGE;
use super::{Json, MAX_BYTES, MAX_DEPTH};
use crate::error::Result;

/// Valid JSON text at a known depth of a document. Rewriting the document splices it back in, so
/// a heartbeat does not pay for parsing and printing a megabyte of threads.
#[derive(Debug)]
pub struct Fragment {
    id: u64,
    source: String,
    depth: usize,
    /// How `JSON.stringify` would spell it; `None` when `source` is spelled so already.
    respelled: OnceLock<Result<Option<String>>>,
}

impl Fragment {
    fn new(source: String, depth: usize, respelled: OnceLock<Result<Option<String>>>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), source, depth, respelled }
    }

    fn from_canonical(source: String, depth: usize) -> Self {
        Self::new(source, depth, Ok(None).into())
    }

    pub(super) fn from_file(source: &str, depth: usize) -> Self {
        Self::new(source.to_owned(), depth, OnceLock::new())
    }

    pub fn from_value(value: &Json, depth: usize) -> Result<Self> {
        Ok(Self::from_canonical(value.to_pretty(depth)?, depth))
    }

    /// Takes the output of `JSON.stringify(value, null, 2)`, and indents it to stand at `depth`.
    pub fn from_stringified(text: &str, depth: usize) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(TOO_LARGE);
        }
        let indent = "  ".repeat(depth);
        let mut source = String::with_capacity(text.len() + text.len() / 2);
        let (mut start, mut longest_line) = (0, 0);
        for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
            source.push_str(&text[start..=end]);
            source.push_str(&indent);
            (start, longest_line) = (end + 1, longest_line.max(end - start));
        }
        source.push_str(&text[start..]);
        // Each level indents by two, so text without a long line cannot be too deep.
        if depth + longest_line / 2 + 1 >= MAX_DEPTH {
            Builder::new(text).skip_value(depth)?;
        }
        Ok(Self::from_canonical(source, depth))
    }

    /// Differs between any two fragments, so that JavaScript can keep a text it has been given.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn parse(&self) -> Json {
        Builder::new(&self.source).value(0).expect("a fragment's depth is checked when it is made")
    }

    /// The text that `JSON.stringify` gives for this value in this place.
    pub fn canonical(&self) -> Result<&str> {
        let respelled = self.respelled.get_or_init(|| {
            let text = self.parse().to_pretty(self.depth)?;
            Ok((text != self.source).then_some(text))
        });
        Ok(respelled.as_ref().map_err(Clone::clone)?.as_deref().unwrap_or(&self.source))
    }

    pub(super) fn has_same_value(&self, other: &Self) -> bool {
        if self.id == other.id || self.source == other.source {
            return true;
        }
        // Equal values differ at most in white space, key order and spelling. If both texts are in
        // `JSON.stringify`'s form, that leaves key order, which only moves bytes around.
        let is_canonical = |fragment: &Self| matches!(fragment.respelled.get(), Some(Ok(None)));
        let byte_sum = |fragment: &Self| fragment.source.bytes().fold(0u8, u8::wrapping_add);
        let surely_differ = is_canonical(self)
            && is_canonical(other)
            && self.depth == other.depth
            && (self.source.len() != other.source.len()
                || byte_sum(self) != byte_sum(other)
                || self.byte_counts() != other.byte_counts());
        !surely_differ && self.parse() == other.parse()
    }

    fn byte_counts(&self) -> [u32; 256] {
        let mut counts = [0; 256];
        self.source.bytes().for_each(|byte| counts[usize::from(byte)] += 1);
        counts
    }
}
