//! One record: a small file that its process writes once, and keeps locked until it exits.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::file::{self, Access, calls, volume};
use crate::json;
use crate::sys::{self, Holder, KernelLock, Liveness, Process, Sharing};

/// Room for the longest path that any system allows as a working folder.
const SIZE_LIMIT: usize = 256 << 10;

/// Less than this is the drift between two clocks, and not a step.
const LEAST_STEP_MS: f64 = 1000.0;

#[serde_with::skip_serializing_none]
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProcessRecord {
    pub addon_version: String,
    #[serde(flatten)]
    pub holder: Holder,
    pub cwd: Option<String>,
    /// The process's start and the boot, by the wall clock as it was set then.
    pub started_at_ms: Option<f64>,
    booted_at_ms: Option<f64>,
}

/// A record as another process finds it.
pub(super) struct Sighting {
    pub record: ProcessRecord,
    pub liveness: Liveness,
}

impl Sighting {
    /// `None` if there is no whole record.
    pub(super) fn at(path: &Path) -> Option<Self> {
        // A record is locked before it has any text, so testing a whole one cannot get in its writer's way.
        let contents = file::read(path, Access::NoLinks, SIZE_LIMIT).ok()?;
        let record: ProcessRecord = json::from_text(str::from_utf8(&contents.bytes).ok()?).ok()?;
        let liveness = match volume::test_lock(path) {
            // Without a lock, an earlier boot cannot be told from another machine that shares the folder.
            KernelLock::Unsupported if record.holder.is_from_another_boot() => Liveness::Unknown,
            lock => record.holder.liveness(lock),
        };
        Some(Self { record, liveness })
    }
}

/// The record of a live process, kept open. Seeing that its lock is still held then takes one system call.
pub(super) struct Watch {
    pub record: ProcessRecord,
    file: File,
}

impl Watch {
    /// `None` if the lock is not held, or if this would take the process's last descriptor.
    pub fn begin(path: &Path, seen: &Sighting) -> Option<Self> {
        let file = (seen.liveness == Liveness::Alive).then(|| calls::open_to_overwrite(path))?;
        let file = file.ok()?.try_clone().ok()?;
        Some(Self { record: seen.record.clone(), file }).filter(Self::is_alive)
    }

    pub fn is_alive(&self) -> bool {
        sys::try_lock(&self.file, Sharing::Shared) == KernelLock::HeldByAnother
    }
}

impl ProcessRecord {
    /// How far the wall clock has been set forward since this was written.
    pub(super) fn clock_step_ms(&self) -> f64 {
        // Another container may count its uptime from another start.
        let comparable = self.booted_at_ms.filter(|_| self.holder.shares_our_pids());
        step_since(comparable).unwrap_or_default().max(0.0)
    }
}

fn step_since(booted_at_ms: Option<f64>) -> Option<f64> {
    Some(sys::boot_time_ms()? - booted_at_ms?).filter(|step_ms| step_ms.abs() >= LEAST_STEP_MS)
}

/// A record of this process. Dropping it removes the file.
pub(super) struct OwnRecord {
    path: PathBuf,
    booted_at_ms: Option<f64>,
    _locked: Option<File>,
}

impl OwnRecord {
    /// It is not flushed: a power cut that loses it also ends its process.
    pub fn write(path: PathBuf) -> Result<Self> {
        let file = calls::create(&path)?;
        let lock = volume::try_lock(&file, &path);
        let mut own = Self { path, booted_at_ms: sys::boot_time_ms().map(f64::round), _locked: None };
        let record = ProcessRecord {
            addon_version: env!("CARGO_PKG_VERSION").into(),
            holder: Holder::this_process(lock),
            cwd: std::env::current_dir().ok().map(|cwd| cwd.display().to_string()),
            started_at_ms: match sys::process(sys::own_pid()) {
                Process::Running(birth) => Some(birth.started_ms.floor()),
                _ => None,
            },
            booted_at_ms: own.booted_at_ms,
        };
        calls::write(&file, json::to_line(&record)?.as_bytes())?;
        own._locked = (lock == KernelLock::Taken).then_some(file);
        Ok(own)
    }

    /// Whether it has this path, and the clock has not been stepped since it was written.
    pub fn is_current_at(&self, path: &Path) -> bool {
        self.path == path && step_since(self.booted_at_ms).is_none()
    }
}

impl Drop for OwnRecord {
    fn drop(&mut self) {
        _ = calls::unlink(&self.path);
    }
}
