//! A pass over valid JSON that builds nothing, and stops at the first limit.

use std::ops::Range;

use super::{MAX_BYTES, MAX_DEPTH, MAX_VALUES};
use crate::error::{Error, Result};

pub(super) const TOO_LARGE: Error = Error::TooLarge { limit: MAX_BYTES, path: None };
pub(super) const TOO_DEEP: Error = Error::TooDeep { limit: MAX_DEPTH, path: None };

/// The brackets, strings and words of a valid text.
pub(super) struct Tokens<'a> {
    bytes: &'a [u8],
    /// Where the last token ended, and how many arrays and objects were open there.
    pub end: usize,
    pub depth: usize,
    values: usize,
}

impl<'a> Tokens<'a> {
    /// The text stands at `depth` in its file.
    pub fn new(bytes: &'a [u8], depth: usize) -> Result<Self> {
        if bytes.len() > MAX_BYTES { Err(TOO_LARGE) } else { Ok(Self { bytes, end: 0, depth, values: 0 }) }
    }

    pub fn next(&mut self) -> Result<Option<Range<usize>>> {
        let bytes = self.bytes;
        let is_filler = |byte: u8| byte <= b' ' || byte == b',' || byte == b':';
        let Some(start) = (self.end..bytes.len()).find(|&at| !is_filler(bytes[at])) else { return Ok(None) };
        let mut end = start + 1;
        match bytes[start] {
            b'{' | b'[' if self.depth >= MAX_DEPTH => return Err(TOO_DEEP),
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth -= 1,
            b'"' => {
                while bytes[end] != b'"' {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                end += 1;
            }
            _ => {
                end +=
                    bytes[end..].iter().take_while(|&&it| !is_filler(it) && it != b']' && it != b'}').count()
            }
        }
        let is_key = bytes.get(end) == Some(&b':');
        (self.end, self.values) = (end, self.values + usize::from(!is_key && !b"}]".contains(&bytes[start])));
        if self.values > MAX_VALUES {
            return Err(Error::TooManyValues { limit: MAX_VALUES, path: None });
        }
        Ok(Some(start..end))
    }

    pub fn check_limits(mut self) -> Result<()> {
        while self.next()?.is_some() {}
        Ok(())
    }
}

/// Each value takes a character and a separator, so a shorter text cannot have too many.
pub(super) fn may_be_too_large(text: &[u8]) -> bool {
    text.len() > 2 * MAX_VALUES
}
