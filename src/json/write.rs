//! `JSON.stringify`. A struct leaves out its absent members by `#[skip_serializing_none]`.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::tokens::{TOO_DEEP, TOO_LARGE, Tokens, may_be_too_large};
use super::{JsString, MAX_BYTES, MAX_DEPTH, Value, is_safe_integer};
use crate::error::{Error, Result};

/// `JSON.stringify(value)`.
pub fn to_compact(value: &impl Serialize) -> Result<String> {
    write(value, Style::default()).map(to_text)
}

/// The whole text of a one-line record, with a final newline.
pub fn to_line(value: &impl Serialize) -> Result<String> {
    Ok(to_compact(value)? + "\n")
}

/// `JSON.parse(JSON.stringify(value))`.
pub fn to_value(value: &impl Serialize) -> Result<Value> {
    super::parse(&to_compact(value)?)
}

/// `JSON.stringify(value, null, 2)` for a value that stands at `depth` in its file.
pub(super) fn to_pretty(value: &impl Serialize, depth: usize) -> Result<String> {
    write(value, Style { is_pretty: true, depth, ..Style::default() }).map(to_text)
}

/// A whole stored file: indented, with a final newline. What could not be read back is refused.
pub fn to_file(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = write(value, Style { is_pretty: true, ..Style::default() })?;
    bytes.push(b'\n');
    if may_be_too_large(&bytes) {
        Tokens::new(&bytes, 0)?.check_limits()?;
    }
    Ok(bytes)
}

fn to_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).expect("serde_json writes UTF-8")
}

fn write(value: &impl Serialize, style: Style) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(256);
    // Every value here is plain data, so only a limit can stop it. A fragment's error has lost its type.
    value
        .serialize(&mut Serializer::with_formatter(&mut bytes, style))
        .map_err(|error| io::Error::from(error).downcast::<Error>().unwrap_or(TOO_LARGE))?;
    Ok(bytes)
}

#[derive(Default)]
struct Style {
    is_pretty: bool,
    depth: usize,
    /// Whether the innermost open array or object has anything in it.
    is_filled: bool,
    /// Counted as it grows, because indentation can make deep input a hundred times larger.
    indented: usize,
}

impl Style {
    fn new_line(&mut self, out: &mut (impl Write + ?Sized), before: &[u8]) -> io::Result<()> {
        out.write_all(before)?;
        if !self.is_pretty {
            return Ok(());
        }
        self.indented += 2 * self.depth;
        if self.indented > MAX_BYTES {
            return Err(io::Error::other(TOO_LARGE));
        }
        out.write_all(b"\n")?;
        out.write_all(&[b' '; 2 * MAX_DEPTH][..2 * self.depth])
    }

    fn open(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        (self.depth, self.is_filled) = (self.depth + 1, false);
        if self.depth > MAX_DEPTH { Err(io::Error::other(TOO_DEEP)) } else { out.write_all(bracket) }
    }

    fn close(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        self.depth -= 1;
        if std::mem::replace(&mut self.is_filled, true) {
            self.new_line(out, b"")?;
        }
        out.write_all(bracket)
    }
}

impl Formatter for Style {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"[")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        self.is_filled = true;
        self.new_line(out, if is_first { b"" } else { b"," })
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"]")
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        self.begin_array_value(out, is_first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(if self.is_pretty { b": " } else { b":" })
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}")
    }

    fn write_f64<W: Write + ?Sized>(&mut self, out: &mut W, number: f64) -> io::Result<()> {
        // Nearly every number here is an id or a time, and those need no search for the shortest digits.
        if is_safe_integer(number) {
            return self.write_i64(out, number as i64);
        }
        out.write_all(ryu_js::Buffer::new().format_finite(number).as_bytes())
    }

    /// Only a [`super::Fragment`] is serialized as bytes, and those are JSON already.
    fn write_byte_array<W: Write + ?Sized>(&mut self, out: &mut W, json: &[u8]) -> io::Result<()> {
        out.write_all(json)
    }

    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        if !JsString::may_have_stand_ins(text) {
            return out.write_all(text.as_bytes());
        }
        char::decode_utf16(JsString::from(text).to_utf16()).try_for_each(|decoded| match decoded {
            Ok(character) => write!(out, "{character}"),
            Err(lone) => write!(out, "\\u{:04x}", lone.unpaired_surrogate()),
        })
    }
}
