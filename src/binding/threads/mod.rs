//! The thread store, for `js/threads`. Entries cross as JSON text, which `js/threads/crossing.ts` reads and writes.

mod crossing;
mod entries;
mod file;
mod task;

use std::sync::Arc;

use napi_derive::napi;

use super::call::{CreateError, run};
use super::convert::FilePath;
use crate::json::JsString;
use crate::threads::names;
use crate::threads::owner::Owner;
use crate::threads::store::Store;

/// `entries.rs` has the methods that work on memory, and `file.rs` those that load and persist.
#[napi]
pub struct ThreadStore {
    store: Arc<Store>,
}

#[napi]
impl ThreadStore {
    #[napi(constructor, catch_unwind)]
    pub fn new(path: FilePath) -> Self {
        Self { store: Store::new(path.0).into() }
    }

    /// Frees the memory now. The garbage collector does not know its size, and is in no hurry.
    #[napi(catch_unwind)]
    pub fn close(&mut self) {
        self.store = Store::new(self.store.path().to_owned()).into();
    }
}

#[napi(catch_unwind)]
pub fn thread_owner_key(create_error: CreateError, owner: String) -> napi::Result<JsString> {
    run(create_error, || Ok(crossing::read::<Owner>(&owner)?.key()))
}

#[napi(catch_unwind)]
pub fn thread_owner_from_key(key: JsString) -> napi::Result<String> {
    crossing::write(&Owner::from_key(&key))
}

#[napi(catch_unwind)]
pub fn normalize_thread_name(name: JsString) -> JsString {
    names::normalize(&name)
}
