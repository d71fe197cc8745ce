//! pi-telegram's kernel cutover, which moves the locking of the version-2 state to a lock of its own.
//!
//! It makes a folder, fills the guard's path with a barrier that keeps older releases out, and then writes a
//! mode file. The barrier stays for good. Without it two releases could write the state at once.

use std::path::{Path, PathBuf};

use super::problem::Fault;
use super::{Inspection, NEW_FOLDER, real_path};
use crate::file::{self, Access, calls};
use crate::guard::owner::SIZE_LIMIT;
use crate::sys::Links;

const FOLDER: &str = "telegram-kernel-cutover";

/// A barrier is a file, or a marker that was added to a damaged guard.
pub fn is_barrier(path: &Path) -> bool {
    calls::list(path).is_ok_and(|names| names.iter().any(|name| name.starts_with("kernel-cutover-")))
        || file::read(path, Access::NoLinks, SIZE_LIMIT)
            .is_ok_and(|contents| contents.bytes.starts_with(b"pi-telegram:kernel-cutover-"))
}

fn exists(path: &Path) -> bool {
    calls::stat(path, Links::Refuse).is_ok()
}

impl Inspection {
    /// The path that a cutover in this agent folder has closed, or has begun to.
    pub(super) fn find_cutover(&mut self, agent: &Path) -> Option<PathBuf> {
        let folder = Some(agent.join(FOLDER)).filter(|folder| exists(folder))?;
        let barrier =
            real_path(agent.join("tmp").join(NEW_FOLDER)).join("runtime").join("state.json.transaction");
        if !is_barrier(&barrier)
            || !["state.lock", "state.mode"].iter().all(|name| exists(&folder.join(name)))
        {
            self.report(&folder, Fault::UnfinishedCutover { barrier: barrier.clone() });
        }
        Some(barrier)
    }
}
