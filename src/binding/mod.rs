//! The only layer that calls Node. Lower layers only mark plain types with `#[napi]`. napi declares all of
//! it in `js/binding.d.ts`.
//!
//! - Every export has `catch_unwind`, and a method that runs a caller's callback takes `&self`, so that
//!   the callback can re-enter.
//! - JavaScript values are never kept: each call is handed its callbacks.
//! - Structured values cross as text, which is several times faster than building them here.

mod call;
mod convert;
mod failure;

pub mod entries;
pub mod guard;
pub mod inspect;
pub mod lease;
pub mod owner_lock;
pub mod state;
pub mod threads;

/// Node unloads an addon with the last worker that used it, while threads of ours may still run its code.
#[napi_derive::napi(module_exports, catch_unwind)]
pub fn stay_loaded() {
    napi::bindgen_prelude::retain_current_module_for_unload_safety();
}
