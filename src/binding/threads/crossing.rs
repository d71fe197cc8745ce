//! Entries as text.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::json::{self, JsString};
use crate::threads::entries::UndefinedKeys;
use crate::threads::record::Record;

/// Reads what a caller passed. An entry that could not be loaded again is refused at once.
pub fn read<T: DeserializeOwned>(text: &str) -> Result<T> {
    json::from_text(text).map_err(|error| Error::Argument(error.to_string()))
}

pub fn undefined_keys(keys: Vec<String>) -> UndefinedKeys {
    UndefinedKeys(keys.into_iter().map(Into::into).collect())
}

pub fn write(value: &impl Serialize) -> napi::Result<String> {
    json::to_compact(value).map_err(|error| napi::Error::from_reason(error.to_string()))
}

/// An entry, and what its text cannot say.
#[serde_with::skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Packed<'a, T> {
    entry: &'a T,
    undefined_keys: &'a UndefinedKeys,
    profile_key: Option<&'a JsString>,
}

pub fn pack<'a, T>(entry: &'a T, undefined_keys: &'a UndefinedKeys) -> Packed<'a, T> {
    Packed { entry, undefined_keys, profile_key: None }
}

pub fn pack_record(record: &Record) -> Packed<'_, Record> {
    Packed { profile_key: Some(&record.key), ..pack(record, &record.undefined_keys) }
}

/// Each entry is written by itself, because the list may be larger than the limit that its file was within.
pub fn write_list<'a, T: Serialize + 'a>(list: impl Iterator<Item = Packed<'a, T>>) -> napi::Result<String> {
    Ok(format!("[{}]", list.map(|packed| write(&packed)).collect::<napi::Result<Vec<_>>>()?.join(",")))
}

pub fn write_record(record: Option<impl AsRef<Record>>) -> napi::Result<Option<String>> {
    record.map(|record| write(&pack_record(record.as_ref()))).transpose()
}
