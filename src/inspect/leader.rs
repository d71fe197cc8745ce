//! A lease entry, seen from outside every runtime.

use super::problem::Fault;
use super::report::LeaderReport;
use crate::guard::owner::{Verdict, judge_by_pid};
use crate::json::{JsString, Json};
use crate::lease::standing::has_lapsed;
use crate::lease_entry::Entry;
use crate::sys;

pub struct Leader {
    entry: Entry,
    is_alive: bool,
    now_ms: f64,
    stale_heartbeat_ms: f64,
}

impl Leader {
    pub fn new(entry: Entry, stale_heartbeat_ms: f64) -> Self {
        let now_ms = sys::now_ms();
        let beat_ms = entry.heartbeat_ms.unwrap_or(now_ms);
        let is_alive = match judge_by_pid(entry.pid, beat_ms) {
            Verdict::Alive => true,
            // The process with this PID began after the last heartbeat, and has not written one.
            Verdict::Suspect => !has_lapsed(beat_ms, now_ms, stale_heartbeat_ms),
            Verdict::Dead => false,
        };
        Self { entry, is_alive, now_ms, stale_heartbeat_ms }
    }

    /// Whether it is alive, and began the term with this epoch. No epoch matches any term.
    pub fn is_in_term(&self, epoch: &Json) -> bool {
        self.is_alive
            && (epoch.is_undefined() || crate::json::from_value(epoch).ok() == *self.entry.leader_epoch)
    }

    /// A dead leader is no fault: a clean quit leaves its entry, and the next Pi takes over.
    pub fn fault(&self) -> Option<Fault> {
        let (pid, beat_ms) = (self.entry.pid, self.entry.heartbeat_ms.filter(|_| self.is_alive)?);
        if has_lapsed(beat_ms, self.now_ms, self.stale_heartbeat_ms) {
            return Some(Fault::SilentLeader { pid });
        }
        has_lapsed(self.now_ms, beat_ms, self.stale_heartbeat_ms).then_some(Fault::FutureHeartbeat { pid })
    }

    pub fn to_report(&self) -> LeaderReport {
        LeaderReport {
            pid: self.entry.pid,
            cwd: self.entry.named_cwd().map(JsString::to_string),
            alive: self.is_alive,
            heartbeat_age_ms: self.entry.heartbeat_ms.map(|beat_ms| (self.now_ms - beat_ms).round()),
            addon_version: None,
        }
    }
}

/// pi-telegram names an instance `<pid>:<time of its start>`.
pub fn is_instance_alive(instance_id: &JsString) -> Option<bool> {
    let (pid, made_ms) = instance_id.as_str()?.split_once(':')?;
    Some(judge_by_pid(pid.parse().ok()?, made_ms.parse().ok()?) == Verdict::Alive)
}
