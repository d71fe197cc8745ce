//! JavaScript's strings, numbers and objects, and JSON text exactly as V8 reads and writes it.
//!
//! `serde_json` decides what is valid and decodes strings. Its `Value` is not used, because it
//! cannot hold a lone surrogate, `1e999`, `undefined` or JavaScript's key order.

mod fragment;
mod number;
mod object;
mod parse;
mod serde_impls;
mod string;
#[cfg(all(test, unix))]
mod tests;
mod typed;
mod value;
mod write;

pub use fragment::Fragment;
pub use number::{is_integer, is_safe_integer, number_from_text, number_to_text};
pub use object::{Object, rank as key_rank};
pub use string::{JsString, is_whitespace, trim};
pub use typed::{Lenient, from_text, from_value, to_value};
pub use value::Json;
pub use write::{to_compact, to_file_text, to_line, to_pretty};

/// The largest file that is read or written.
pub const MAX_BYTES: usize = 64 << 20;

/// The most values in a file. It bounds the memory that parsing takes to about a gigabyte. A thread record has
/// about 17.
pub const MAX_VALUES: usize = 2_000_000;

/// The deepest nesting that is read or written. It bounds every recursion over a value, which
/// must fit in the 192 KiB that Node keeps for native code when a worker's own stack is full.
pub const MAX_DEPTH: usize = 128;
