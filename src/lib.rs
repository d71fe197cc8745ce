//! The locks module and thread store of pi-telegram.
//!
//! Each module uses only those listed before it. A plain data type may carry a `#[napi]` attribute in any
//! module, but only `binding` calls Node. No module is public, so that the compiler reports any `pub` item
//! that nothing uses.

// Clippy 1.93 does not see a `const` initializer on Android, which has no native thread-locals.
#![cfg_attr(target_os = "android", allow(clippy::missing_const_for_thread_local))]

mod error;

mod json;

mod sys;

mod file;

mod owner_lock;

mod guard;

mod lease_entry;

mod running;

mod state;

mod lease;

mod threads;

mod inspect;

// napi registers nothing in a test build, so there the exports have no caller.
#[cfg_attr(test, allow(dead_code))]
mod binding;

#[cfg(all(test, unix))]
mod faults;

#[cfg(test)]
mod structure;
