//! The `owner.json` record of a lock directory.

use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize};

use crate::error::{Error, Result};
use crate::file::{self, Access};
use crate::json::{self, JsString, is_safe_integer};
use crate::sys::{self, Liveness};

pub const FILE_NAME: &str = "owner.json";
pub const SCHEMA_VERSION: u32 = 1;
/// A record has about 150 bytes, so one near this size is corrupt.
pub const SIZE_LIMIT: usize = 64 << 10;

#[napi_derive::napi(object, object_from_js = false)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OwnerLockRecord {
    #[napi(ts_type = "1")]
    pub schema_version: u32,
    pub token: JsString,
    pub owner_pid: f64,
    pub owner_birth_identity: JsString,
    #[serde(default, deserialize_with = "refusing_null", skip_serializing_if = "Option::is_none")]
    pub transaction_id: Option<JsString>,
}

fn refusing_null<'de, D: Deserializer<'de>>(member: D) -> Result<Option<JsString>, D::Error> {
    JsString::deserialize(member).map(Some)
}

impl OwnerLockRecord {
    pub fn parse(text: &str) -> Option<Self> {
        json::from_text(text).ok().filter(Self::is_valid)
    }

    fn is_valid(&self) -> bool {
        let mut texts = [&self.token, &self.owner_birth_identity].into_iter().chain(&self.transaction_id);
        self.schema_version == SCHEMA_VERSION
            && is_safe_integer(self.owner_pid)
            && self.owner_pid >= 1.0
            && texts.all(|text| !text.is_empty())
    }

    /// `None` if the record is not there. Its holder can release the lock at any moment, so that is no error.
    pub fn read(lock_directory: &Path) -> Result<Option<Self>> {
        let path = lock_directory.join(FILE_NAME);
        let record = match file::read(&path, Access::NoLinks, SIZE_LIMIT) {
            Ok(contents) => Self::parse(&String::from_utf8_lossy(&contents.bytes)),
            Err(error) if error.is_missing_path() => return Ok(None),
            Err(error) if error.code().is_some_and(|code| !matches!(code, "ELOOP" | "EISDIR")) => {
                return Err(error);
            }
            Err(_) => None,
        };
        record.map(Some).ok_or(Error::MalformedOwnerLock(path))
    }

    /// What cannot be judged counts as alive.
    pub fn holder_is_alive(&self) -> bool {
        sys::liveness_by_birth(self.owner_pid, Some(&self.owner_birth_identity)) != Liveness::Dead
    }
}
