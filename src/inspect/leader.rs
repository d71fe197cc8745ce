//! A lease entry, seen from outside every runtime.

use std::path::Path;

use super::problem::{Culprit, Fault};
use super::report::{LeaderReport, RunningReport};
use crate::guard::owner::{Verdict, judge_by_pid};
use crate::json::{JsString, filled};
use crate::lease::standing::has_lapsed;
use crate::lease_entry::{Entry, Epoch};
use crate::running::{ProcessRecord, Roster, Trace};
use crate::sys::{self, Liveness};

pub struct Leader {
    entry: Entry,
    record: Option<ProcessRecord>,
    is_alive: bool,
    heartbeat_age_ms: Option<f64>,
    stale_heartbeat_ms: f64,
}

impl Leader {
    pub fn new(entry: Entry, lease_file: &Path, stale_heartbeat_ms: f64) -> Self {
        let (evidence, now_ms) = (Roster::of(lease_file).evidence(&entry), sys::now_ms());
        let heartbeat_ms = evidence.heartbeat_ms(&entry);
        let beat_ms = heartbeat_ms.unwrap_or(now_ms);
        let is_alive = match evidence.liveness {
            Liveness::Unknown => match judge_by_pid(entry.pid, beat_ms) {
                Verdict::Alive => true,
                // The process with this PID began after the last heartbeat, and has not written one.
                Verdict::Suspect => !has_lapsed(beat_ms, now_ms, stale_heartbeat_ms),
                Verdict::Dead => false,
            },
            known => known == Liveness::Alive,
        };
        let heartbeat_age_ms = heartbeat_ms.map(|beat_ms| (now_ms - beat_ms).round());
        Self { entry, record: evidence.record, is_alive, heartbeat_age_ms, stale_heartbeat_ms }
    }

    /// Whether it is alive, and began the term with this epoch. No epoch matches any term.
    pub fn is_in_term(&self, epoch: &Option<Epoch>) -> bool {
        self.is_alive && (epoch.is_none() || *epoch == *self.entry.leader_epoch)
    }

    /// A dead leader is no fault: a clean quit leaves its entry, and the next Pi takes over.
    pub fn fault(&self) -> Option<Fault> {
        let (pid, age_ms) = (self.entry.pid, self.heartbeat_age_ms.unwrap_or_default());
        let is_nearby = self.record.as_ref().is_none_or(|record| record.holder.shares_our_pids());
        if !self.is_alive {
            None
        } else if age_ms > self.stale_heartbeat_ms || (is_nearby && sys::is_stopped(pid)) {
            Some(Fault::SilentLeader(Culprit { pid, is_nearby }))
        } else {
            (-age_ms > self.stale_heartbeat_ms).then_some(Fault::FutureHeartbeat { pid })
        }
    }

    pub fn to_report(&self, running: &[ProcessRecord]) -> LeaderReport {
        // A runtime that was left to the original notes no term, though its process has the addon.
        let is_its_process =
            |record: &&ProcessRecord| record.holder.pid == self.entry.pid && record.holder.shares_our_pids();
        let record =
            self.record.as_ref().or_else(|| running.iter().find(is_its_process).filter(|_| self.is_alive));
        LeaderReport {
            pid: self.entry.pid,
            cwd: filled(&self.entry.cwd).map(JsString::to_string),
            alive: self.is_alive,
            heartbeat_age_ms: self.heartbeat_age_ms,
            addon_version: record.map(|record| record.addon_version.clone()),
        }
    }
}

pub fn describe_process(ProcessRecord { holder, addon_version, cwd, .. }: ProcessRecord) -> RunningReport {
    RunningReport { pid: holder.pid, addon_version, cwd, in_other_container: !holder.shares_our_pids() }
}

/// Whether the process that made this instance still runs. The answer is only shown, so the clock is trusted.
pub fn is_instance_alive(instance_id: &JsString, running: &[ProcessRecord]) -> Option<bool> {
    let Trace { pid, at_ms } = Trace::of_instance(instance_id)?;
    let is_in_another_container = |record: &ProcessRecord| {
        record.holder.pid == pid
            && !record.holder.shares_our_pids()
            && record.started_at_ms.is_some_and(|it| it <= at_ms + 1.0)
    };
    Some(running.iter().any(is_in_another_container) || judge_by_pid(pid, at_ms) == Verdict::Alive)
}
