//! A caller's record arrives as JSON text, so that one parser decides what is valid.

use napi_derive::napi;

use super::call::{CreateError, run};
use super::convert::FilePath;
use crate::error::{Error, Result};
use crate::json;
use crate::owner_lock::{self, OwnerLockRecord};
use crate::sys::{self, Process};

#[napi]
pub const OWNER_LOCK_RECORD_FILENAME: &str = owner_lock::FILE_NAME;

#[napi]
pub const OWNER_LOCK_RECORD_LIMIT: u32 = owner_lock::SIZE_LIMIT as u32;

#[napi]
pub const OWNER_LOCK_SCHEMA_VERSION: u32 = owner_lock::SCHEMA_VERSION;

fn require_record(text: &str) -> Result<OwnerLockRecord> {
    const NEEDS: &str =
        "a token, an ownerPid of at least 1 and an ownerBirthIdentity, and no empty transactionId";
    OwnerLockRecord::parse(text)
        .ok_or_else(|| Error::Argument(format!("An owner lock record of schema version 1 needs {NEEDS}.")))
}

#[napi(catch_unwind)]
pub fn parse_owner_lock(text: json::JsString) -> Option<OwnerLockRecord> {
    OwnerLockRecord::parse(&text.to_string())
}

#[napi(catch_unwind)]
pub fn encode_owner_lock(create_error: CreateError, record: String) -> napi::Result<String> {
    run(create_error, || json::to_line(&require_record(&record)?))
}

#[napi(catch_unwind)]
pub fn read_owner_lock(
    create_error: CreateError,
    directory: FilePath,
) -> napi::Result<Option<OwnerLockRecord>> {
    run(create_error, || OwnerLockRecord::read(&directory.0))
}

#[napi(catch_unwind)]
pub fn owner_lock_holder_is_alive(create_error: CreateError, record: String) -> napi::Result<bool> {
    run(create_error, || Ok(require_record(&record)?.holder_is_alive()))
}

#[napi(catch_unwind)]
pub fn birth_identity(create_error: CreateError, pid: f64) -> napi::Result<Option<String>> {
    run(create_error, || match sys::process(pid) {
        Process::Gone => Ok(None),
        Process::Running(birth) => Ok(Some(birth.identity)),
        Process::Unknown => {
            Err(Error::Other(format!("The system does not reveal when process {pid} started.")))
        }
    })
}
