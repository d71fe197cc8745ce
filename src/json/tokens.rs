//! A pass over valid JSON that builds nothing, so that its size and depth cannot do harm.

use std::ops::Range;

use super::{MAX_BYTES, MAX_DEPTH, MAX_VALUES};
use crate::error::{Error, Result};

pub(super) const TOO_LARGE: Error = Error::TooLarge { limit: MAX_BYTES, path: None };
pub(super) const TOO_DEEP: Error = Error::TooDeep { limit: MAX_DEPTH, path: None };

/// Where each bracket, colon, string and word of a valid text stands.
pub(super) fn tokens(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|&byte| byte > b' ' && byte != b',')?;
        end = start + 1;
        match bytes[start] {
            b'{' | b'}' | b'[' | b']' | b':' => {}
            b'"' => {
                while bytes[end] != b'"' {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                end += 1;
            }
            _ => {
                end += bytes[end..].iter().take_while(|&byte| *byte > b' ' && !b",]}".contains(byte)).count()
            }
        }
        Some(start..end)
    })
}

/// Each value takes a character and a separator, so a shorter text cannot have too many.
pub(super) fn may_be_too_large(text: &[u8]) -> bool {
    text.len() > 2 * MAX_VALUES
}

/// Refuses a valid text that is past a limit when it stands at `depth` in its file.
pub(super) fn check_limits(text: &[u8], mut depth: usize) -> Result<()> {
    if text.len() > MAX_BYTES {
        return Err(TOO_LARGE);
    }
    let mut values = 0;
    for token in tokens(text) {
        match text[token.start] {
            b'{' | b'[' if depth >= MAX_DEPTH => return Err(TOO_DEEP),
            b'{' | b'[' => (depth, values) = (depth + 1, values + 1),
            b'}' | b']' => depth -= 1,
            // The string before it was a key.
            b':' => values -= 1,
            _ => values += 1,
        }
        if values > MAX_VALUES {
            return Err(Error::TooManyValues { limit: MAX_VALUES, path: None });
        }
    }
    Ok(())
}
