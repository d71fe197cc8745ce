//! A JavaScript string in a Rust string.
//!
//! pi-telegram cuts names at 96 UTF-16 units, so half an emoji does reach its files. Rust cannot hold such a
//! lone surrogate, so each of the 2,048 surrogates has a *stand-in*, one of Unicode's last private characters.
//! Where a text really has one of those characters, it is held as the stand-ins of its two halves. So no two
//! JavaScript strings have the same Rust string.

use std::fmt;
use std::ops::{Deref, RangeInclusive};

use serde::{Deserialize, Serialize};

pub(super) const SURROGATES: RangeInclusive<u16> = 0xD800..=0xDFFF;
const FIRST_STAND_IN: char = '\u{10F800}';
const STAND_IN_OFFSET: u32 = FIRST_STAND_IN as u32 - *SURROGATES.start() as u32;

/// `From` takes text that is in this form already, and `Display` shows a lone surrogate as U+FFFD.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct JsString(String);

impl JsString {
    pub fn from_utf16(units: &[u16]) -> Self {
        let stand_in = |unit: u16| char::from_u32(u32::from(unit) + STAND_IN_OFFSET);
        let mut text = String::with_capacity(units.len());
        for decoded in char::decode_utf16(units.iter().copied()) {
            match decoded {
                Ok(plain @ ..FIRST_STAND_IN) => text.push(plain),
                Ok(taken) => text.extend(taken.encode_utf16(&mut [0; 2]).iter().flat_map(|it| stand_in(*it))),
                Err(lone) => text.extend(stand_in(lone.unpaired_surrogate())),
            }
        }
        Self(text)
    }

    pub fn to_utf16(&self) -> Vec<u16> {
        let mut units = Vec::with_capacity(self.len());
        for character in self.chars() {
            match character {
                ..FIRST_STAND_IN => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
                _ => units.push((u32::from(character) - STAND_IN_OFFSET) as u16),
            }
        }
        units
    }

    /// A quick test of the first byte that every stand-in has in UTF-8.
    pub fn may_have_stand_ins(text: &str) -> bool {
        memchr::memchr(0xF4, text.as_bytes()).is_some()
    }
}

/// The text, unless it is absent or empty, which JavaScript calls falsy.
pub fn filled(text: &Option<JsString>) -> Option<&JsString> {
    text.as_ref().filter(|text| !text.is_empty())
}

/// JavaScript's `\s`, which unlike Rust's whitespace has U+FEFF and lacks U+0085.
pub fn is_whitespace(character: char) -> bool {
    character == '\u{FEFF}' || (character != '\u{85}' && character.is_whitespace())
}

impl<Text: Into<String>> From<Text> for JsString {
    fn from(text: Text) -> Self {
        Self(text.into())
    }
}

impl Deref for JsString {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for JsString {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&String::from_utf16_lossy(&self.to_utf16()))
    }
}
