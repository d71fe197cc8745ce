//! Lease entries and owners.json as a whole, for `js/locks/entries.ts`.

use napi_derive::napi;

use super::call::{CreateError, run};
use super::convert::{FilePath, Shallow};
use crate::json::JsString;
use crate::lease::owners::OwnersFile;
use crate::lease_entry::{Entry, Released};
use crate::sys;

/// The text of owners.json, if it holds an object.
#[napi(catch_unwind)]
pub fn read_owners(path: FilePath) -> Option<String> {
    let snapshot = OwnersFile::new(&path.0).read().ok().filter(|snapshot| snapshot.document().is_ok())?;
    Some(snapshot.contents.as_ref()?.text().into_owned())
}

#[napi(catch_unwind)]
pub fn write_owners(create_error: CreateError, path: FilePath, text: String) -> napi::Result<()> {
    run(create_error, || OwnersFile::new(&path.0).write(text))
}

#[napi(catch_unwind)]
pub fn parse_entry(value: Shallow) -> Option<Entry> {
    Entry::parse(&value.0)
}

#[napi(catch_unwind)]
pub fn parse_journal_path(value: Shallow) -> Option<JsString> {
    Released::journal_path_in(&value.0)
}

#[napi(catch_unwind)]
pub fn is_same_term(one: Shallow, other: Shallow) -> bool {
    Entry::parse(&one.0).zip(Entry::parse(&other.0)).is_some_and(|(one, other)| one.is_same_term(&other))
}

#[napi(catch_unwind)]
pub fn is_process_alive(pid: f64) -> bool {
    sys::is_alive(pid)
}
