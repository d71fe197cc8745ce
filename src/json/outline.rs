//! The outer objects of a file, with all that is below them left as text.
//!
//! serde_json's `RawValue` would do this, but it refuses an object that has its own private key.

use std::ops::Range;

use indexmap::IndexMap;
use serde::Serialize;

use super::read::require_valid;
use super::tokens::Tokens;
use super::{JsString, parse};
use crate::error::Result;

pub struct Outline<'a> {
    pub text: &'a str,
    /// `None` for anything but an object, and below the levels that were asked for.
    pub members: Option<Members<Outline<'a>>>,
}

impl<'a> Outline<'a> {
    pub fn parse(text: &'a str, levels: usize) -> Result<Self> {
        require_valid(text)?;
        let mut tokens = Tokens::new(text.as_bytes(), 0)?;
        let first = tokens.next()?;
        Self::starting_at(first, text, &mut tokens, levels)
    }

    fn starting_at(
        first: Option<Range<usize>>,
        text: &'a str,
        rest: &mut Tokens,
        levels: usize,
    ) -> Result<Self> {
        let first = first.expect("valid JSON has a value here");
        let (opening, depth, mut members) = (&text[first.clone()], rest.depth, None);
        if opening == "{" && levels > 0 {
            let found = &mut members.insert(Members::default()).0;
            while let Some(key) = rest.next()?.map(|at| &text[at]).filter(|token| *token != "}") {
                let key = parse(key)?.as_str().unwrap_or_default().into();
                found.insert(key, Self::starting_at(rest.next()?, text, rest, levels - 1)?);
            }
            found.sort_by_key(|key, _| rank(key));
        } else if matches!(opening, "{" | "[") {
            while rest.next()?.is_some() && rest.depth >= depth {}
        }
        Ok(Self { text: &text[first.start..rest.end], members })
    }
}

/// An object whose keys are data, such as profiles by name. They are in JavaScript's order: array indices first
/// and ascending, then the others as they were added.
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

    pub fn try_map<U>(&self, map: impl Fn(&JsString, &T) -> Result<U>) -> Result<Members<U>> {
        self.iter()
            .map(|(key, value)| Ok((key.clone(), map(key, value)?)))
            .collect::<Result<_>>()
            .map(Members)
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
