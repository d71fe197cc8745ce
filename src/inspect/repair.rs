//! `doctor --fix`. Pi may be running, so each repair takes the guard that Pi would and looks again.

use std::path::Path;

use super::leader::Leader;
use super::problem::{Fault, Problem, reason};
use super::report::Repair;
use super::stores::{OWNERS, is_damage, is_not_json, profile_of};
use super::threads::Threads;
use super::{Inspection, text_of};
use crate::error::{Error, Result};
use crate::file::{self, Access, CachedFile, calls, damaged, parent, resolve_link};
use crate::guard::{self, GuardHost, GuardOptions, with_guard};
use crate::json::{self, Json, MAX_BYTES, Object};
use crate::lease::owners::OwnersFile;
use crate::lease_entry::Entry;
use crate::state::StateFile;
use crate::sys;
use crate::threads::thread_file::ThreadFile;

/// One failure does not stop the rest.
pub fn repair(agent: &Path, stale_heartbeat_ms: f64) -> Vec<Repair> {
    let inspection = Inspection::of(agent, stale_heartbeat_ms);
    let attempt = |problem: &Problem| {
        let outcome = inspection.repair(problem).transpose()?;
        Some(Repair {
            path: text_of(&problem.path),
            repaired: outcome.is_ok(),
            message: outcome.unwrap_or_else(|error| reason(&error)),
        })
    };
    inspection.problems.iter().filter(|problem| problem.is_fixable()).filter_map(attempt).collect()
}

/// A repair never calls JavaScript, so no TypeScript on this thread can be in the middle of a reclaim.
struct Alone;

impl GuardHost for Alone {
    fn wall_clock_ms(&self) -> Result<f64> {
        Ok(sys::now_ms().floor())
    }

    fn is_reclaiming(&self, _id: &str) -> Result<bool> {
        Ok(false)
    }

    fn set_reclaiming(&self, _id: &str, _is_active: bool) -> Result<()> {
        Ok(())
    }
}

/// What was done, or `None` if the problem had gone.
type Outcome = Result<Option<String>>;

impl Inspection {
    fn repair(&self, Problem { path, fault }: &Problem) -> Outcome {
        if self.user.is_someone_else {
            // Even a guard of root's, held for a moment, is one that the user's Pi cannot read.
            return Err(Error::Other(format!(
                "What root writes here would lock Pi out. Repair it as the folder's owner, user {}.",
                self.user.id
            )));
        }
        match fault {
            Fault::DeadGuard | Fault::SuspectGuard => {
                // Taking a guard is what removes a dead holder's, by the rules that every peer follows.
                guarded(path, || Ok(Some("Removed the guard of a dead process.".to_owned())))
            }
            Fault::Debris(leftovers) => {
                for leftover in leftovers {
                    calls::if_present(calls::remove_tree(leftover))?;
                }
                Ok(Some("Removed the temporary files of dead processes.".to_owned()))
            }
            Fault::DamagedOwners => under_lease_guard(path, reset_owners),
            Fault::DamagedThreads => under_lease_guard(path, |_| set_threads_aside(path)),
            Fault::CutOffProvision { id, .. } => {
                under_lease_guard(path, |owners| self.drop_provision(owners, path, id))
            }
            Fault::DamagedState { .. } => reset_state(&StateFile::new(path)),
            _ => Ok(None),
        }
    }

    fn drop_provision(&self, owners: &OwnersFile, path: &Path, id: &str) -> Outcome {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let entry = Entry::parse(owners.entries()?.get(profile_of(&name).unwrap_or_default()));
        let leader = entry.map(|entry| Leader::new(entry, owners.path(), self.stale_heartbeat_ms));
        let is_this =
            |fault: &Fault| matches!(fault, Fault::CutOffProvision { id: found, .. } if found == id);
        if !Threads::of_file(path, leader.as_ref())?.faults.iter().any(is_this) {
            return Ok(None);
        }
        // The file may be a later release's, so it is edited as plain JSON and keeps all else.
        let mut members: Object = json::from_text(&file::read(path, Access::Shared, MAX_BYTES)?.text())?;
        let is_another =
            |provision: &&Json| provision.as_object().is_none_or(|it| it.get("id").to_text() != *id);
        let others: Json = members
            .get("pendingProvisions")
            .as_array()
            .unwrap_or_default()
            .iter()
            .filter(is_another)
            .cloned()
            .collect();
        members.set("pendingProvisions", others);
        let text = json::to_file_text(&members)?;
        let next = ThreadFile::from_text(&text, path);
        CachedFile::new(path.to_owned()).stage(text, next)?.publish()?.settle()?;
        Ok(Some("Withdrew the request for a topic that was cut off.".to_owned()))
    }
}

fn guarded(guard: &Path, repair: impl FnOnce() -> Outcome) -> Outcome {
    with_guard(guard, GuardOptions::new(&Alone), repair)
}

/// Leaders write both owners.json and the thread files beside it under this one guard.
fn under_lease_guard(file: &Path, repair: impl FnOnce(&OwnersFile) -> Outcome) -> Outcome {
    let owners = OwnersFile::new(&parent(file).join(OWNERS));
    guarded(&guard::path_for(owners.path()), || repair(&owners))
}

fn reset_owners(owners: &OwnersFile) -> Outcome {
    if !owners.entries().is_err_and(|error| is_damage(&error)) {
        return Ok(None);
    }
    let done = keep_bytes(owners.path())?;
    owners.write(json::to_file_text(&Object::default())?)?;
    Ok(Some(done))
}

fn set_threads_aside(path: &Path) -> Outcome {
    if !is_not_json(path) {
        return Ok(None);
    }
    let done = keep_bytes(path)?;
    calls::unlink(&resolve_link(path)?)?;
    Ok(Some(done))
}

fn reset_state(state: &StateFile) -> Outcome {
    let was_reset = guard::with_guard(
        &guard::path_for(&crate::state::runtime_base(state.path())),
        guard::GuardOptions::new(&Alone),
        || state.reset_if_damaged(&|_, _| Ok(true), &|| Ok(())),
    )?;
    Ok(was_reset.then(|| kept_in(parent(&crate::state::runtime_base(state.path())))))
}

fn keep_bytes(path: &Path) -> Result<String> {
    Ok(kept_in(&damaged::keep_copy(path, &file::read(path, Access::Shared, MAX_BYTES)?.bytes)?))
}

fn kept_in(place: &Path) -> String {
    format!("Set the damaged file aside. Its bytes are kept in {}", place.display())
}
