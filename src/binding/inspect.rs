use napi_derive::napi;

use super::convert::FilePath;
use crate::inspect;
use crate::inspect::report::{FolderReport, Repair};

#[napi(catch_unwind)]
pub fn inspect_agent_folder(folder: FilePath, stale_heartbeat_ms: f64) -> FolderReport {
    inspect::report(&folder.0, stale_heartbeat_ms)
}

#[napi(catch_unwind)]
pub fn repair_agent_folder(folder: FilePath, stale_heartbeat_ms: f64) -> Vec<Repair> {
    inspect::repair(&folder.0, stale_heartbeat_ms)
}
