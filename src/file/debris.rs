//! Clears away what killed writers leave behind.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use uuid::Uuid;

use super::{calls, lock, parent, siblings, volume};
use crate::sys::{self, FileKind, KernelLock, Links, Process};

/// Lists the dead leftovers that belong to a path.
pub type Finder = fn(&Path) -> Vec<PathBuf>;

/// What follows a guard's name while it is being made, released or reclaimed.
pub const GUARD_STAGES: [&str; 3] = [".staged.", ".released.", ".stale."];

/// One listing of a folder, which serves every path in it for a while.
struct Survey {
    expires: Instant,
    candidates: Vec<String>,
    swept: BTreeSet<PathBuf>,
}

impl Survey {
    /// Lists the folder. The result is kept for a thousand times as long as that took, from a second up to a
    /// minute.
    fn of(folder: &Path) -> Self {
        let started = Instant::now();
        let mut candidates = calls::list(folder).unwrap_or_default();
        candidates.retain(|name| name.ends_with(".tmp") || GUARD_STAGES.iter().any(|it| name.contains(it)));
        candidates.shrink_to_fit();
        let lifetime = (started.elapsed() * 1000).clamp(Duration::from_secs(1), Duration::from_secs(60));
        Self { expires: started + lifetime, candidates, swept: BTreeSet::new() }
    }

    fn calls_for_a_sweep(&mut self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.candidates.iter().any(|it| it.starts_with(&*name)) && self.swept.insert(path.to_owned())
    }
}

/// Sweeps beside `path` if the latest survey of its folder saw something there, once for each survey.
pub fn sweep_if_due(path: &Path, find: Finder) {
    static SURVEYS: Mutex<BTreeMap<OsString, Survey>> = Mutex::new(BTreeMap::new());
    let (folder, now) = (parent(path), Instant::now());
    let current = lock(&SURVEYS).remove_entry(folder.as_os_str()).filter(|(_, survey)| now < survey.expires);
    let (key, mut survey) = current.unwrap_or_else(|| {
        lock(&SURVEYS).retain(|_, survey| now < survey.expires);
        (folder.into(), Survey::of(folder))
    });
    let is_due = survey.calls_for_a_sweep(path);
    lock(&SURVEYS).insert(key, survey);
    if is_due {
        remove(find(path));
    }
}

/// A leftover blocks nobody, so a failure to remove one is ignored.
pub fn remove(leftovers: Vec<PathBuf>) {
    leftovers.iter().for_each(|leftover| _ = calls::remove_tree(leftover));
}

/// The temporary files beside `base` whose writer is dead.
pub fn temporary_files(base: &Path) -> Vec<PathBuf> {
    let is_dead =
        |(path, suffix): &(PathBuf, String)| writer_of(suffix).is_some_and(|pid| outlived(path, pid));
    siblings(base).unwrap_or_default().into_iter().filter(is_dead).map(|(path, _)| path).collect()
}

/// The PID in a suffix of one of the forms that this package and pi-telegram make.
fn writer_of(suffix: &str) -> Option<u32> {
    let is_uuid = |text: &str| text.len() == 36 && Uuid::try_parse(text).is_ok();
    let is_time = |text: &str| text.len() == 13 && text.parse::<u64>().is_ok();
    match suffix.split('.').collect::<Vec<_>>()[..] {
        [pid, id, "tmp"] if is_uuid(id) => pid.parse().ok(),
        [pid, time, last, "tmp"] if is_time(time) && (is_uuid(last) || last.parse::<u8>().is_ok()) => {
            pid.parse().ok()
        }
        _ => None,
    }
}

/// Whether the process that made the file at `path` is gone, though its PID may be in use again.
fn outlived(path: &Path, pid: u32) -> bool {
    let Ok(stamp) = calls::stat(path, Links::Refuse) else { return false };
    let seems_gone = match sys::process(pid.into()) {
        Process::Gone => true,
        Process::Running(birth) => stamp.modified_ms() < birth.started_ms && is_an_hour_old(path),
        Process::Unknown => is_an_hour_old(path),
    };
    // A writer in another PID namespace seems gone too, and only its lock says otherwise.
    let is_unlocked = || match volume::test_lock(path) {
        KernelLock::Taken => true,
        KernelLock::HeldByAnother => false,
        KernelLock::Unsupported => sys::pid_namespace().is_none() || is_an_hour_old(path),
    };
    stamp.kind == FileKind::Regular && seems_gone && is_unlocked()
}

/// The rule for leftovers whose process cannot be judged.
pub fn is_an_hour_old(path: &Path) -> bool {
    calls::stat(path, Links::Refuse).is_ok_and(|stamp| stamp.modified_ms() < sys::now_ms() - 3_600_000.0)
}
