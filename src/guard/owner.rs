//! The one file in a guard: who holds it, and whether they live.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::file::lock;
use crate::json::JsString;
use crate::sys::{self, Holder, KernelLock, Liveness, Process, Stamp};

/// An owner file has a few hundred bytes.
pub const SIZE_LIMIT: usize = 64 << 10;

/// When a holder cannot be judged, its guard becomes suspect at one of these ages. The short one applies if
/// no process here has its PID, in which case pi-telegram would take the guard at once. It is shorter than
/// the default wait, so that one call can still get the guard.
const SHORT_GRACE_MS: f64 = 1500.0;
pub(super) const LONG_GRACE_MS: f64 = 30_000.0;

/// The tokens of guards that this process could not release.
static FORSAKEN: Mutex<Vec<JsString>> = Mutex::new(Vec::new());

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OwnerFile {
    #[serde(flatten)]
    pub holder: Holder,
    pub acquired_at_ms: f64,
    #[serde(rename = "generation")]
    pub token: JsString,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Alive,
    /// Probably dead. The guard is reclaimed if it stays in place through a contender's whole wait, which a
    /// live holder's hardly ever does.
    Suspect,
    Dead,
}

impl OwnerFile {
    /// `kernel_lock` is the outcome of testing the owner file's lock.
    pub fn judge(&self, kernel_lock: KernelLock) -> Verdict {
        let pid = self.holder.pid;
        // Two kernels can share a folder, as a Mac and its Docker containers do.
        let may_run_elsewhere =
            self.holder.is_from_another_boot() && Some(self.acquired_at_ms) > sys::boot_time_ms();
        match self.holder.liveness(kernel_lock) {
            _ if lock(&FORSAKEN).contains(&self.token) => Verdict::Dead,
            Liveness::Alive => Verdict::Alive,
            Liveness::Dead if !may_run_elsewhere => Verdict::Dead,
            Liveness::Unknown if !self.holder.runs_the_addon() => judge_by_pid(pid, self.acquired_at_ms),
            Liveness::Dead | Liveness::Unknown => {
                let grace_ms = if sys::is_alive(pid) { LONG_GRACE_MS } else { SHORT_GRACE_MS };
                let is_overdue = (sys::now_ms() - self.acquired_at_ms).abs() > grace_ms;
                if is_overdue { Verdict::Suspect } else { Verdict::Alive }
            }
        }
    }
}

/// Lets this process reclaim a guard of its own.
pub(super) fn forsake(token: JsString) {
    lock(&FORSAKEN).push(token);
}

/// Judges a holder of whom only a PID and a time are known. A process that started after that time has
/// reused the PID, unless the clock has stepped.
pub fn judge_by_pid(pid: f64, since_ms: f64) -> Verdict {
    let earliest_start_ms = match sys::process(pid) {
        Process::Gone => return Verdict::Dead,
        Process::Running(birth) => Some(birth.started_ms),
        Process::Unknown => sys::boot_time_ms(),
    };
    // `Date.now` rounds down.
    if earliest_start_ms > Some(since_ms + 1.0) { Verdict::Suspect } else { Verdict::Alive }
}

/// Judges a guard whose folder or owner file is empty. No holder publishes one, so only a power cut leaves
/// it. It is dead if it dates from before this boot. A machine with no battery clock cannot tell that, so it
/// is also dead if its time is more than a minute from now, in either direction.
pub(super) fn judge_blank(stamp: &Stamp) -> Verdict {
    let is_left_over = sys::predates_boot(stamp) || (sys::now_ms() - stamp.modified_ms()).abs() > 60_000.0;
    if is_left_over { Verdict::Dead } else { Verdict::Alive }
}
