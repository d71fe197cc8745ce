use std::sync::OnceLock;

use super::parse::{Builder, check_limits};
use super::{Json, MAX_DEPTH, to_pretty};
use crate::error::Result;

/// Valid JSON text at a known depth of a document. Rewriting the document splices it back in, so
/// a change to one section does not pay for parsing and printing the others.
#[derive(Debug)]
pub struct Fragment {
    source: String,
    depth: usize,
    /// How `JSON.stringify` would spell it; `None` when `source` is spelled so already.
    respelled: OnceLock<Result<Option<String>>>,
    digest: OnceLock<u128>,
}

impl Fragment {
    fn from_canonical(source: String, depth: usize) -> Self {
        Self { source, depth, respelled: Ok(None).into(), digest: OnceLock::new() }
    }

    pub(super) fn from_file(source: &str, depth: usize) -> Self {
        Self { respelled: OnceLock::new(), ..Self::from_canonical(source.to_owned(), depth) }
    }

    pub fn from_value(value: &Json, depth: usize) -> Result<Self> {
        Ok(Self::from_canonical(to_pretty(value, depth)?, depth))
    }

    /// Takes the output of `JSON.stringify(value, null, 2)`, and indents it to stand at `depth`.
    pub fn from_stringified(text: &str, depth: usize) -> Result<Self> {
        check_limits(text)?;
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

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn parse(&self) -> Json {
        Builder::new(&self.source).value(0).expect("a fragment's depth is checked when it is made")
    }

    /// The text that `JSON.stringify` gives for this value in this place.
    pub fn canonical(&self) -> Result<&str> {
        let respelled = self.respelled.get_or_init(|| {
            let text = to_pretty(&self.parse(), self.depth)?;
            Ok((text != self.source).then_some(text))
        });
        Ok(respelled.as_ref().map_err(Clone::clone)?.as_deref().unwrap_or(&self.source))
    }

    /// A hash of the text as it was found.
    pub fn digest(&self) -> u128 {
        *self.digest.get_or_init(|| xxhash_rust::xxh3::xxh3_128(self.source.as_bytes()))
    }
}

/// `util.isDeepStrictEqual` of the two values.
impl PartialEq for Fragment {
    fn eq(&self, other: &Self) -> bool {
        // In `JSON.stringify`'s spelling, equal values differ at most in key order, which keeps the length.
        let is_canonical = |fragment: &Self| matches!(fragment.respelled.get(), Some(Ok(None)));
        let surely_differ =
            is_canonical(self) && is_canonical(other) && self.source.len() != other.source.len();
        self.source == other.source || (!surely_differ && self.parse() == other.parse())
    }
}
