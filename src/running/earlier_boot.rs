//! Whether a process belonged to an earlier boot, when no record says so.

use std::path::Path;

use crate::file::calls;
use crate::json::JsString;
use crate::lease_entry::Entry;
use crate::sys::{self, Links};

/// A clock that showed less than the start of 2025 had not been set.
const FIRST_CREDIBLE_MS: f64 = 1_735_689_600_000.0;

/// A PID, and a time by the wall clock at which that process ran.
#[derive(Clone, Copy)]
pub struct Trace {
    pub pid: f64,
    pub at_ms: f64,
}

impl Trace {
    /// pi-telegram spells an `instanceId` as `<pid>:<time>`.
    pub fn of_instance(id: &JsString) -> Option<Self> {
        let (pid, at_ms) = id.split_once(':')?;
        Some(Self { pid: pid.parse::<u32>().ok()?.into(), at_ms: at_ms.parse::<u64>().ok()? as f64 })
    }

    /// The file's time is second best, because a write for any other reason renews it.
    pub(super) fn of_entry(entry: &Entry, lease_file: &Path) -> Option<Self> {
        let named = entry.instance_id.as_ref().and_then(Self::of_instance).filter(|it| it.pid == entry.pid);
        let written = || calls::stat(lease_file, Links::Follow).ok();
        named.or_else(|| Some(Self { pid: entry.pid, at_ms: written()?.modified_ms() }))
    }

    /// The boot's time is the present time less the uptime, so a step forward of the clock makes a live
    /// process look older than the boot. A time that the kernel noted back then does not move, and misleads
    /// only after a step back. Both must agree.
    pub(super) fn is_from_an_earlier_boot(self) -> bool {
        let is_later = |time_ms: Option<f64>| time_ms.is_some_and(|time_ms| time_ms > self.at_ms);
        self.at_ms > FIRST_CREDIBLE_MS && is_later(sys::boot_time_ms()) && is_later(self.noted_by_kernel_ms())
    }

    /// Linux keeps no start time by the wall clock, but it stamps these two when they are mounted.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    fn noted_by_kernel_ms(self) -> Option<f64> {
        let stamp = |path: &str| calls::stat(path.as_ref(), Links::Follow).ok();
        ["/proc", "/sys"].into_iter().filter_map(stamp).map(|stamp| stamp.modified_ms()).reduce(f64::min)
    }

    /// macOS and Windows note the wall clock's time when a process starts.
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    fn noted_by_kernel_ms(self) -> Option<f64> {
        if let sys::Process::Running(birth) = sys::process(self.pid) { Some(birth.started_ms) } else { None }
    }
}
