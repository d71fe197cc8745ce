//! The guards in a folder, and what dead processes have left of theirs.

use std::collections::BTreeSet;
use std::path::Path;

use super::cutover::is_barrier;
use super::problem::{Culprit, Fault};
use super::report::{GuardHolder, GuardReport};
use super::{Inspection, text_of};
use crate::file::calls;
use crate::guard::occupant::{Claim, Occupant};
use crate::guard::owner::Verdict;
use crate::guard::{self, DEFAULT_WAIT, debris};
use crate::sys;

/// A guard itself, and the two that are taken in order to remove it.
const ENDINGS: [&str; 3] = ["", ".recovery", ".recovery.migration"];

impl Inspection {
    pub(super) fn find_guards(&mut self, folder: &Path, names: &[String]) {
        let mut guards = BTreeSet::new();
        for name in names {
            let Some((guarded, ending)) = name.rsplit_once(guard::SUFFIX) else { continue };
            guards.insert(folder.join(format!("{guarded}{}", guard::SUFFIX)));
            if ENDINGS.contains(&ending) {
                self.judge_guard(&folder.join(name));
            }
        }
        for guard in guards {
            self.report_debris(&guard, debris::dead_guards(&guard));
        }
    }

    fn judge_guard(&mut self, path: &Path) {
        if self.closed_guard.as_deref() == Some(path) || is_barrier(path) {
            let holder = GuardHolder::Barrier;
            return self.guards.push(GuardReport { path: text_of(path), holder, pid: None, age_ms: None });
        }
        let (claim, verdict) = match Occupant::inspect(path) {
            Ok(Some(Occupant { claim, verdict, .. })) => (claim, verdict),
            Ok(None) => return,
            Err(error) => return self.report(path, Fault::Unreadable(error)),
        };
        // A holder that let go and exited after its file was read looks dead, and is merely gone.
        if verdict != Verdict::Alive && !is_still(path, &claim) {
            return;
        }
        let (pid, since_ms) = match &claim {
            Claim::OwnerFile(owner) => (Some(owner.holder.pid), Some(owner.acquired_at_ms)),
            Claim::Reclaimer { pid, .. } => (Some(*pid), modified_ms(path)),
            Claim::Blank | Claim::Unknown => (None, None),
        };
        let age_ms = since_ms.map(|since_ms| (sys::now_ms() - since_ms).round());
        let patience_ms = DEFAULT_WAIT.delay.as_millis() as f64 * DEFAULT_WAIT.attempts as f64;
        let (holder, fault) = match (verdict, pid) {
            (Verdict::Dead, _) => (GuardHolder::Dead, Some(Fault::DeadGuard)),
            (Verdict::Suspect, _) => (GuardHolder::Suspect, Some(Fault::SuspectGuard)),
            (Verdict::Alive, Some(pid)) => {
                let is_nearby = !matches!(&claim, Claim::OwnerFile(owner) if !owner.holder.shares_our_pids());
                let is_stuck = age_ms.is_some_and(|age_ms| age_ms.abs() > patience_ms);
                (GuardHolder::Alive, is_stuck.then_some(Fault::StuckGuard(Culprit { pid, is_nearby })))
            }
            (Verdict::Alive, None) => {
                (GuardHolder::Unknown, is_still(path, &claim).then_some(Fault::UnknownGuard))
            }
        };
        self.guards.push(GuardReport { path: text_of(path), holder, pid, age_ms });
        if let Some(fault) = fault {
            self.report(path, fault);
        }
    }
}

fn is_still(path: &Path, claim: &Claim) -> bool {
    Occupant::inspect(path).is_ok_and(|occupant| occupant.is_some_and(|occupant| occupant.claim == *claim))
}

fn modified_ms(path: &Path) -> Option<f64> {
    calls::stat(path, sys::Links::Refuse).ok().map(|stamp| stamp.modified_ms())
}
