use std::borrow::Cow;
use std::fmt;

use smallvec::SmallVec;

/// A JavaScript string, held as WTF-8: UTF-8 in which a lone surrogate takes three bytes.
///
/// pi-telegram cuts names at 96 UTF-16 units, so half an emoji does reach its files.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct JsString(SmallVec<[u8; 24]>);

impl JsString {
    pub(super) fn from_wtf8(bytes: &[u8]) -> Self {
        Self(SmallVec::from_slice(bytes))
    }

    pub fn from_utf16(units: &[u16]) -> Self {
        let mut bytes = SmallVec::with_capacity(units.len());
        for decoded in char::decode_utf16(units.iter().copied()) {
            match decoded {
                Ok(ascii) if ascii.is_ascii() => bytes.push(ascii as u8),
                Ok(character) => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
                Err(lone) => {
                    let unit = lone.unpaired_surrogate();
                    bytes.extend([0xED, 0x80 | (unit >> 6 & 0x3F) as u8, 0x80 | (unit & 0x3F) as u8]);
                }
            }
        }
        Self(bytes)
    }

    /// Joins parts that are set apart by ASCII, so that no two surrogate halves can meet.
    pub fn concat(parts: &[&[u8]]) -> Self {
        let mut bytes = SmallVec::with_capacity(parts.iter().map(|part| part.len()).sum());
        parts.iter().for_each(|part| bytes.extend_from_slice(part));
        Self(bytes)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `None` when the string has a lone surrogate.
    pub fn as_str(&self) -> Option<&str> {
        std::str::from_utf8(&self.0).ok()
    }

    /// The text with U+FFFD for each lone surrogate, as Node encodes a path.
    pub fn to_lossy(&self) -> Cow<'_, str> {
        self.as_str().map_or_else(|| String::from_utf16_lossy(&self.to_utf16()).into(), Cow::Borrowed)
    }

    pub fn to_utf16(&self) -> Vec<u16> {
        let mut units = Vec::with_capacity(self.0.len());
        for (text, lone) in runs(&self.0) {
            units.extend(text.encode_utf16());
            units.extend(lone);
        }
        units
    }

    /// The parts before and after the first `separator`, which must be ASCII.
    pub fn split_once(&self, separator: u8) -> (Self, Option<Self>) {
        match memchr::memchr(separator, &self.0) {
            Some(at) => (Self::from_wtf8(&self.0[..at]), Some(Self::from_wtf8(&self.0[at + 1..]))),
            None => (self.clone(), None),
        }
    }

    /// The string, unless JavaScript would call it falsy.
    pub fn non_empty(&self) -> Option<&Self> {
        (!self.is_empty()).then_some(self)
    }
}

/// The well-formed stretches of WTF-8, each with the lone surrogate that ends it.
pub(super) fn runs(mut rest: &[u8]) -> impl Iterator<Item = (&str, Option<u16>)> {
    std::iter::from_fn(move || {
        let text = match std::str::from_utf8(rest) {
            Ok(whole) if !whole.is_empty() => whole,
            _ => rest.utf8_chunks().next()?.valid(),
        };
        let (lone, after) = match &rest[text.len()..] {
            [_, high, low, after @ ..] => {
                (Some(0xD000 | u16::from(high & 0x3F) << 6 | u16::from(low & 0x3F)), after)
            }
            _ => (None, &[][..]),
        };
        rest = after;
        Some((text, lone))
    })
}

/// JavaScript's `\s`, which unlike Rust's whitespace has U+FEFF and lacks U+0085.
pub fn is_whitespace(unit: u16) -> bool {
    unit == 0xFEFF || (unit != 0x85 && char::from_u32(unit.into()).is_some_and(char::is_whitespace))
}

/// `String.prototype.trim`.
pub fn trim(units: &[u16]) -> &[u16] {
    let start = units.iter().position(|&unit| !is_whitespace(unit)).unwrap_or(units.len());
    let end = units.iter().rposition(|&unit| !is_whitespace(unit)).map_or(start, |last| last + 1);
    &units[start..end]
}

// The derived one would copy byte by byte.
impl Clone for JsString {
    fn clone(&self) -> Self {
        Self::from_wtf8(&self.0)
    }
}

impl From<&str> for JsString {
    fn from(text: &str) -> Self {
        Self::from_wtf8(text.as_bytes())
    }
}

impl From<String> for JsString {
    fn from(text: String) -> Self {
        Self(SmallVec::from_vec(text.into_bytes()))
    }
}

impl AsRef<[u8]> for JsString {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl PartialEq<str> for JsString {
    fn eq(&self, other: &str) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl fmt::Display for JsString {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.to_lossy())
    }
}

impl fmt::Debug for JsString {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_lossy().fmt(formatter)
    }
}
