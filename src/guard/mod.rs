//! The cross-process guard, in the protocol that pi-telegram's TypeScript speaks.
//!
//! A guard is a folder with one *owner file*, which is pi-telegram's name for the file that names the holder.
//! The folder is filled under another name and renamed into place, which fails while another guard is there.
//! It is released by renaming it away. A contender that finds a dead holder's guard claims it, by renaming
//! the owner file, and then removes it. That is called *reclaiming*, and the renamed file is the *marker*.
//!
//! # Limitations
//!
//! A TypeScript peer judges a holder by its PID alone, so it can still take the guard of a live
//! holder in another PID namespace.

mod acquire;
pub mod debris;
mod fairness;
mod folder;
mod hold;
#[cfg(all(test, unix))]
mod model;
mod names;
pub mod occupant;
pub mod owner;
mod parking;
pub mod reclaim;
mod strict;
#[cfg(all(test, unix))]
mod tests;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::file::{Rename, Retry, calls, suffixed};

pub const DEFAULT_WAIT: Retry = Retry { attempts: 80, delay: Duration::from_millis(25) };

/// What a guard's name adds to that of the file that it guards.
pub const SUFFIX: &str = ".transaction";

/// Where the guard of `file` stands.
pub fn path_for(file: &Path) -> PathBuf {
    suffixed(file, SUFFIX)
}

/// The guards that a writer of `file` must hold, outermost first. pi-telegram takes only the first. If `file`
/// is a link, the one beside its target keeps out those who reach that file by another path.
pub fn paths_for(file: &Path) -> Result<Vec<PathBuf>> {
    let mut guards = vec![path_for(file), path_for(&crate::file::resolve_link(file)?)];
    guards.dedup();
    Ok(guards)
}

/// What the guard needs from JavaScript.
pub trait GuardHost {
    fn wall_clock_ms(&self) -> Result<f64>;

    /// Whether pi-telegram's own locks module, on this thread, is in the middle of the reclaim with this id.
    fn is_reclaiming(&self, id: &str) -> Result<bool>;

    fn set_reclaiming(&self, id: &str, is_active: bool) -> Result<()>;
}

/// What a host does about a guard that breaks the protocol's rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// It waits for the guard like any other, and times out.
    Lenient,
    /// It refuses at once, as pi-telegram does from 0.59.
    Strict,
}

#[derive(Clone, Copy)]
pub struct GuardOptions<'a> {
    pub host: &'a dyn GuardHost,
    pub wait: Retry,
    pub publish_rename: Rename<'a>,
    /// A caller's stand-in for the renames that remove a dead holder's guard.
    pub recovery_rename: Option<Rename<'a>>,
    pub strictness: Strictness,
    /// Whether a dead holder's guard is removed. If not, the caller waits for it like any other.
    pub recover_abandoned: bool,
    /// Whether a missing folder is made for this user only.
    pub private_folder: bool,
}

impl<'a> GuardOptions<'a> {
    pub fn new(host: &'a dyn GuardHost) -> Self {
        Self {
            host,
            wait: DEFAULT_WAIT,
            publish_rename: &calls::rename,
            recovery_rename: None,
            strictness: Strictness::Lenient,
            recover_abandoned: true,
            private_folder: false,
        }
    }
}

/// Runs `operation` while holding the guard at `path`. Its error wins over one from the release.
pub fn with_guard<T>(path: &Path, options: GuardOptions, operation: impl FnOnce() -> Result<T>) -> Result<T> {
    crate::file::debris::sweep_if_due(path, debris::dead_guards);
    let mut turn = fairness::Turn::begin(path);
    let guard = acquire::acquire(path, options, &mut turn)?;
    let acquired = Instant::now();
    let result = operation();
    turn.end(acquired);
    let released = guard.release();
    result.and_then(|value| released.map(|()| value))
}
