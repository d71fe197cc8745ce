//! JSON as JavaScript reads and writes it, on top of serde_json.
//!
//! serde_json refuses two things that `JSON.parse` accepts: half of a surrogate pair, and a number too large
//! for a double. `read.rs` respells those before serde_json sees them. `write.rs` spells its output as
//! `JSON.stringify` does.

mod fragment;
mod number;
mod outline;
mod read;
mod string;
#[cfg(all(test, unix))]
mod tests;
mod tokens;
mod write;

pub use fragment::Fragment;
pub use number::{is_integer, is_safe_integer, number_from_text, number_to_text};
pub use outline::{Members, Outline};
pub use read::{Lenient, from_text, from_value, parse};
pub use serde_json::Value;
pub use string::{JsString, filled, is_whitespace};
pub use write::{to_compact, to_file, to_line, to_value};

/// The members of a stored object that its struct has no field for. They are written back as they were.
pub type Unknown = std::sync::Arc<serde_json::Map<String, Value>>;

/// The largest file that is read or written.
pub const MAX_BYTES: usize = 64 << 20;

/// The most values in a file. It bounds the memory that parsing takes to about a gigabyte. A thread record has
/// about 17.
pub const MAX_VALUES: usize = 2_000_000;

/// The deepest nesting that is read or written. It bounds every recursion over a value, which
/// must fit in the 192 KiB that Node keeps for native code when a worker's own stack is full.
pub const MAX_DEPTH: usize = 128;
