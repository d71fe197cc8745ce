//! `JSON.stringify`, as a serde serializer. serde_json's own cannot write a lone surrogate in a key,
//! spells numbers differently and writes `null` where JavaScript leaves a member out.

use serde::ser::{self, Impossible, Serialize, Serializer};

use super::parse::check_limits;
use super::string::runs;
use super::{MAX_BYTES, is_safe_integer};
use crate::error::{Error, Result};

pub(super) const TOO_LARGE: Error = Error::TooLarge { limit: MAX_BYTES, path: None };

/// The name of a newtype whose string is JSON already, and is written as it is.
pub(super) const VERBATIM: &str = "$verbatim";

/// `JSON.stringify(value)`.
pub fn to_compact(value: &impl Serialize) -> Result<String> {
    Writer::default().run(value)
}

/// The whole text of a one-line record, with a final newline.
pub fn to_line(value: &impl Serialize) -> Result<String> {
    Ok(to_compact(value)? + "\n")
}

/// `JSON.stringify(value, null, 2)` for a value that stands at `depth` in its document.
pub fn to_pretty(value: &impl Serialize, depth: usize) -> Result<String> {
    Writer { is_pretty: true, depth, ..Writer::default() }.run(value)
}

/// The whole text of a stored file: indented, with a final newline. What could not be read back is refused.
pub fn to_file_text(value: &impl Serialize) -> Result<String> {
    let text = to_pretty(value, 0)? + "\n";
    check_limits(&text).map(|()| text)
}

#[derive(Default)]
struct Writer {
    out: String,
    is_pretty: bool,
    depth: usize,
    is_verbatim: bool,
}

impl Writer {
    fn run(mut self, value: &impl Serialize) -> Result<String> {
        self.value_or_null(value)?;
        Ok(self.out)
    }

    /// Returns false for `None` and `undefined`, which have no text.
    fn value(&mut self, value: &(impl Serialize + ?Sized)) -> Result<bool> {
        let start = self.out.len();
        value.serialize(&mut *self)?;
        // Checked as it grows, because indentation can make deep input a thousand times larger.
        if self.out.len() > MAX_BYTES { Err(TOO_LARGE) } else { Ok(self.out.len() > start) }
    }

    fn value_or_null(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        if self.value(value)? { Ok(()) } else { self.push("null") }
    }

    fn push(&mut self, text: &str) -> Result<()> {
        self.out.push_str(text);
        Ok(())
    }

    fn new_line(&mut self) {
        if self.is_pretty {
            self.out.push('\n');
            (0..self.depth).for_each(|_| self.out.push_str("  "));
        }
    }

    fn open(&mut self, [open, close]: [char; 2]) -> Result<Container<'_>> {
        self.out.push(open);
        self.depth += 1;
        Ok(Container { start: self.out.len(), member_start: 0, writer: self, close })
    }

    fn escaped(&mut self, mut rest: &str) {
        while let Some(at) = rest.bytes().position(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
            self.out.push_str(&rest[..at]);
            self.escape(rest.as_bytes()[at].into());
            rest = &rest[at + 1..];
        }
        self.out.push_str(rest);
    }

    fn escape(&mut self, unit: u16) {
        let escape = match unit {
            0x08 => "\\b",
            0x09 => "\\t",
            0x0A => "\\n",
            0x0C => "\\f",
            0x0D => "\\r",
            0x22 => "\\\"",
            0x5C => "\\\\",
            _ => &format!("\\u{unit:04x}"),
        };
        self.out.push_str(escape);
    }
}

/// An array or object that is being written.
struct Container<'a> {
    writer: &'a mut Writer,
    start: usize,
    member_start: usize,
    close: char,
}

impl Container<'_> {
    fn begin_member(&mut self) {
        self.member_start = self.writer.out.len();
        if self.member_start > self.start {
            self.writer.out.push(',');
        }
        self.writer.new_line();
    }

    fn finish(self) -> Result<()> {
        self.writer.depth -= 1;
        if self.writer.out.len() > self.start {
            self.writer.new_line();
        }
        self.writer.out.push(self.close);
        Ok(())
    }
}

impl ser::SerializeSeq for Container<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<()> {
        self.begin_member();
        self.writer.value_or_null(item)
    }

    fn end(self) -> Result<()> {
        self.finish()
    }
}

impl ser::SerializeMap for Container<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.begin_member();
        self.writer.value(key)?;
        self.writer.push(if self.writer.is_pretty { ": " } else { ":" })
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        if !self.writer.value(value)? {
            self.writer.out.truncate(self.member_start);
        }
        Ok(())
    }

    fn end(self) -> Result<()> {
        self.finish()
    }
}

impl ser::SerializeStruct for Container<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Result<()> {
        ser::SerializeMap::serialize_entry(self, key, value)
    }

    fn end(self) -> Result<()> {
        self.finish()
    }
}

macro_rules! as_numbers {
    ($($method:ident: $type:ty),*) => {
        $(fn $method(self, number: $type) -> Result<()> {
            self.serialize_f64(number as f64)
        })*
    };
}

/// The shapes that no stored data has.
macro_rules! unsupported {
    ($($method:ident($($argument:ty),*) -> $result:ty;)*) => {
        $(fn $method(self, $(_: $argument),*) -> Result<$result> {
            Err(ser::Error::custom(concat!(stringify!($method), " is not supported")))
        })*
    };
}

impl<'a> Serializer for &'a mut Writer {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Container<'a>;
    type SerializeMap = Container<'a>;
    type SerializeStruct = Container<'a>;
    type SerializeTuple = Impossible<(), Error>;
    type SerializeTupleStruct = Impossible<(), Error>;
    type SerializeTupleVariant = Impossible<(), Error>;
    type SerializeStructVariant = Impossible<(), Error>;

    as_numbers!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64, serialize_f32: f32);
    as_numbers!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);

    unsupported! {
        serialize_char(char) -> ();
        serialize_unit_struct(&'static str) -> ();
        serialize_tuple(usize) -> Self::SerializeTuple;
        serialize_tuple_struct(&'static str, usize) -> Self::SerializeTupleStruct;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Self::SerializeTupleVariant;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Self::SerializeStructVariant;
    }

    fn serialize_bool(self, value: bool) -> Result<()> {
        self.push(if value { "true" } else { "false" })
    }

    fn serialize_f64(self, number: f64) -> Result<()> {
        match number {
            // Nearly every number here is an id or a time, and those need no search for the shortest digits.
            _ if is_safe_integer(number) => self.push(itoa::Buffer::new().format(number as i64)),
            _ if number.is_finite() => self.push(ryu_js::Buffer::new().format_finite(number)),
            _ => self.push("null"),
        }
    }

    fn serialize_str(self, text: &str) -> Result<()> {
        if std::mem::take(&mut self.is_verbatim) {
            // With room for what follows, a large section is not copied a second time.
            self.out.reserve(text.len() + 4096);
            return self.push(text);
        }
        self.out.push('"');
        self.escaped(text);
        self.push("\"")
    }

    /// Bytes are the WTF-8 of a [`super::JsString`].
    fn serialize_bytes(self, bytes: &[u8]) -> Result<()> {
        self.out.push('"');
        for (text, lone) in runs(bytes) {
            self.escaped(text);
            lone.into_iter().for_each(|unit| self.escape(unit));
        }
        self.push("\"")
    }

    fn serialize_none(self) -> Result<()> {
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<()> {
        self.push("null")
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<()> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Result<()> {
        self.is_verbatim = name == VERBATIM;
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<()> {
        self.collect_map([(variant, value)])
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Container<'a>> {
        self.open(['[', ']'])
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Container<'a>> {
        self.open(['{', '}'])
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Container<'a>> {
        self.open(['{', '}'])
    }
}

impl ser::Error for Error {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::Other(message.to_string())
    }
}
