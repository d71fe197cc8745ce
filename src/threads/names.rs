//! Thread names. Lengths count UTF-16 units, and white space is JavaScript's.

use crate::json::{JsString, is_whitespace};

const MAX_NAME_LENGTH: usize = 96;

/// Trims the name, makes each run of white space one space, and cuts it. As in pi-telegram, the cut can
/// fall inside a surrogate pair or leave a space at the end.
pub fn normalize(name: &JsString) -> JsString {
    // Every load comes here twice for each thread, nearly always with one plain word.
    if name.as_bytes().len() <= MAX_NAME_LENGTH && name.as_bytes().iter().all(u8::is_ascii_graphic) {
        return name.clone();
    }
    let units = name.to_utf16();
    let words: Vec<_> = units.split(|&unit| is_whitespace(unit)).filter(|word| !word.is_empty()).collect();
    let joined = words.join(&u16::from(b' '));
    JsString::from_utf16(&joined[..joined.len().min(MAX_NAME_LENGTH)])
}
