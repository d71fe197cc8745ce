use serde::de::IgnoredAny;

use super::write::TOO_LARGE;
use super::{Fragment, JsString, Json, MAX_BYTES, MAX_DEPTH, MAX_VALUES, Object};
use crate::error::{Error, Result};

impl Json {
    /// `JSON.parse`.
    pub fn parse(text: &str) -> Result<Json> {
        Self::parse_outline(text, usize::MAX)
    }

    /// Like [`Self::parse`], but values at `depth` stay text. The root is at depth 0.
    pub fn parse_outline(text: &str, depth: usize) -> Result<Json> {
        // Skipping a value is the one serde_json mode that accepts all that JavaScript does. It
        // does not recurse.
        serde_json::from_str::<IgnoredAny>(text).map_err(|_| Error::Syntax(text.into()))?;
        check_limits(text)?;
        Builder { fragment_depth: depth, ..Builder::new(text) }.value(0)
    }
}

/// Refuses valid JSON that is too long, or has too many values.
pub(super) fn check_limits(text: &str) -> Result<()> {
    match text.len() {
        length if length > MAX_BYTES => Err(TOO_LARGE),
        // Each value takes a character and a separator.
        length if length > 2 * MAX_VALUES => Builder::new(text).skip_value(0).map(drop),
        _ => Ok(()),
    }
}

/// Builds a value from text that is known to be valid.
pub(super) struct Builder<'a> {
    text: &'a str,
    at: usize,
    fragment_depth: usize,
    /// The members and items of all open containers. A container drains its own when it closes, so its vector
    /// is allocated once at the exact size.
    members: Vec<(JsString, Json)>,
    items: Vec<Json>,
}

const TOO_DEEP: Error = Error::TooDeep { limit: MAX_DEPTH, path: None };

impl<'a> Builder<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, at: 0, fragment_depth: usize::MAX, members: Vec::new(), items: Vec::new() }
    }

    pub(super) fn value(&mut self, depth: usize) -> Result<Json> {
        let first = self.next_token();
        if depth == self.fragment_depth {
            return Ok(Fragment::from_file(self.skip_value(depth)?, depth).into());
        }
        match first {
            b'{' | b'[' if depth >= MAX_DEPTH => Err(TOO_DEEP),
            b'{' => {
                let first = self.members.len();
                self.at += 1;
                while !self.closes() {
                    let member = (self.string(), self.value(depth + 1)?);
                    self.members.push(member);
                }
                Ok(Object::from_text_order(self.members.drain(first..).collect()).into())
            }
            b'[' => {
                let first = self.items.len();
                self.at += 1;
                while !self.closes() {
                    let item = self.value(depth + 1)?;
                    self.items.push(item);
                }
                Ok(Json::Array(self.items.drain(first..).collect()))
            }
            b'"' => Ok(self.string().into()),
            _ => Ok(match self.skip_word() {
                "null" => Json::Null,
                "true" => true.into(),
                "false" => false.into(),
                number => Json::Number(number.parse().expect("a JSON number is a Rust float")),
            }),
        }
    }

    /// Passes over a value that stands at `depth`, and checks only its depth and how many values it has.
    pub(super) fn skip_value(&mut self, depth: usize) -> Result<&'a str> {
        let start = self.at;
        let (mut open, mut values) = (0, 0);
        loop {
            let token = self.next_token();
            match token {
                b'{' | b'[' if depth + open >= MAX_DEPTH => return Err(TOO_DEEP),
                b'{' | b'[' => (open, self.at) = (open + 1, self.at + 1),
                b'}' | b']' => (open, self.at) = (open - 1, self.at + 1),
                b'"' => _ = self.skip_string(),
                _ => _ = self.skip_word(),
            }
            let is_key = token == b'"' && self.text.as_bytes().get(self.at) == Some(&b':');
            values += usize::from(!is_key && !matches!(token, b'}' | b']'));
            if values > MAX_VALUES {
                return Err(Error::TooManyValues { limit: MAX_VALUES, path: None });
            }
            if open == 0 {
                return Ok(&self.text[start..self.at]);
            }
        }
    }

    /// In valid text, commas and colons say no more than white space does.
    fn next_token(&mut self) -> u8 {
        loop {
            match self.text.as_bytes()[self.at] {
                b' ' | b'\n' | b',' | b':' | b'\r' | b'\t' => self.at += 1,
                token => return token,
            }
        }
    }

    fn closes(&mut self) -> bool {
        let closes = matches!(self.next_token(), b'}' | b']');
        self.at += usize::from(closes);
        closes
    }

    fn skip_word(&mut self) -> &'a str {
        let rest = &self.text[self.at..];
        let length = rest.bytes().position(|byte| byte <= b' ' || b",]}".contains(&byte));
        let word = &rest[..length.unwrap_or(rest.len())];
        self.at += word.len();
        word
    }

    /// The literal with its quotes, and whether it has an escape.
    fn skip_string(&mut self) -> (&'a str, bool) {
        let (start, mut escaped) = (self.at, false);
        self.at += 1;
        loop {
            match self.text.as_bytes()[self.at] {
                b'"' => break,
                b'\\' => (escaped, self.at) = (true, self.at + 2),
                _ => self.at += 1,
            }
        }
        self.at += 1;
        (&self.text[start..self.at], escaped)
    }

    fn string(&mut self) -> JsString {
        match self.skip_string() {
            (literal, false) => literal[1..literal.len() - 1].into(),
            (literal, true) => serde_json::from_str(literal).expect("the literal was validated"),
        }
    }
}
