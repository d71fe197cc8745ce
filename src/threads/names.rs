//! Thread names. Lengths count UTF-16 units, and white space is JavaScript's.

use crate::json::{JsString, is_whitespace};

const MAX_NAME_LENGTH: usize = 96;

/// Trims the name, makes each run of white space one space, and cuts it. As in pi-telegram, the cut can
/// fall inside a surrogate pair or leave a space at the end.
pub fn normalize(name: &JsString) -> JsString {
    // Every load comes here twice for each thread, nearly always with one plain word.
    if name.len() <= MAX_NAME_LENGTH && name.as_bytes().iter().all(u8::is_ascii_graphic) {
        return name.clone();
    }
    let words: Vec<_> = name.split(is_whitespace).filter(|word| !word.is_empty()).collect();
    let units = JsString::from(words.join(" ")).to_utf16();
    JsString::from_utf16(&units[..units.len().min(MAX_NAME_LENGTH)])
}
