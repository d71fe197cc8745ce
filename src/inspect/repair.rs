//! `doctor --fix`. Pi may be running, so each repair takes the guard that Pi would and looks again.

use std::path::{Path, PathBuf};
use std::slice;

use super::files::{Checked, Kind, Look, good_copy};
use super::leader::Leader;
use super::problem::{Fault, Problem, reason};
use super::report::Repair;
use super::stores::{OWNERS, profile_of};
use super::threads::Threads;
use super::{Inspection, text_of};
use crate::error::{Error, Result};
use crate::file::{self, Access, CachedFile, calls, damaged, parent, resolve_link};
use crate::guard::{GuardHost, GuardOptions, with_guard};
use crate::json::{self, JsString, MAX_BYTES, Value};
use crate::lease::owners::Owners;
use crate::state::{self, Envelope};
use crate::sys;
use crate::threads::entries::Provision;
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
    fn repair(&self, Problem { path, fault, .. }: &Problem) -> Outcome {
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
                guarded(slice::from_ref(path), &|| {
                    Ok(Some("Removed the guard of a dead process.".to_owned()))
                })
            }
            Fault::Debris(leftovers) => {
                for leftover in leftovers {
                    calls::if_present(calls::remove_tree(leftover))?;
                }
                Ok(Some("Removed the temporary files of dead processes.".to_owned()))
            }
            Fault::Damaged(kind) | Fault::RuinedByPowerCut(kind) => {
                guarded(&kind.guards(path)?, &|| match kind {
                    Kind::Owners => replace::<Owners>(path, Some("{}\n".into())),
                    Kind::Threads => replace::<ThreadFile>(path, None),
                    Kind::State => replace::<Envelope>(path, Some(json::to_file(&Envelope::default())?)),
                })
            }
            Fault::CutOffProvision { id, .. } => {
                guarded(&Kind::Threads.guards(path)?, &|| self.withdraw(path, id))
            }
            _ => Ok(None),
        }
    }

    fn leader_of(&self, thread_file: &Path) -> Option<Leader> {
        let owners = parent(thread_file).join(OWNERS);
        let profile = profile_of(thread_file.file_name()?.to_str()?)?;
        let entry = Look::<Owners>::at(&owners).document()?.lease(&profile.into()).entry.clone()?;
        Some(Leader::new(entry, &owners, self.stale_heartbeat_ms))
    }

    /// Removes a provision from a thread file. A later release may have written that, so it is edited as
    /// plain JSON and keeps all else.
    fn withdraw(&self, path: &Path, id: &JsString) -> Outcome {
        let Some(snapshot) = Look::<ThreadFile>::at(path).snapshot else { return Ok(None) };
        let (threads, leader) = (Threads::of_file(path, &snapshot), self.leader_of(path));
        let is_this = |fault| matches!(&fault, Fault::CutOffProvision { id: found, .. } if found == id);
        let is_still_cut_off = threads.faults(leader.as_ref()).any(is_this);
        let Some(old) = snapshot.contents.as_ref().filter(|_| is_still_cut_off) else { return Ok(None) };

        let mut members = json::parse(&old.text())?;
        if let Some(Value::Array(provisions)) = members.get_mut("pendingProvisions") {
            provisions.retain(|item| !json::from_value(item).is_ok_and(|it: Provision| it.id == *id));
        }
        write::<ThreadFile>(path, json::to_file(&members)?)?;
        Ok(Some("Withdrew the request for a topic that was cut off.".to_owned()))
    }
}

fn guarded(guards: &[PathBuf], repair: &dyn Fn() -> Outcome) -> Outcome {
    let Some((outermost, rest)) = guards.split_first() else { return repair() };
    let options = GuardOptions { private_folder: true, ..GuardOptions::new(&Alone) };
    with_guard(outermost, options, || guarded(rest, repair))
}

/// Keeps a damaged file's bytes, and puts its last-good copy in its place. Failing that it writes `empty`,
/// and failing that it removes the file.
fn replace<D: Checked>(path: &Path, empty: Option<Vec<u8>>) -> Outcome {
    let copy = match Look::<D>::at(path) {
        Look { fault: Some(Fault::Damaged(_)), .. } => {
            good_copy::<D>(path).map(|copy| copy.contents.text().into_owned())
        }
        Look { fault: Some(Fault::RuinedByPowerCut(_)), snapshot: Some(restored) } => {
            restored.contents.as_ref().map(|contents| contents.text().into_owned())
        }
        _ => return Ok(None),
    };
    let old = file::read(path, Access::Shared, MAX_BYTES)?;
    let base = if D::KIND == Kind::State { state::runtime_base(path) } else { path.to_owned() };
    let kept = damaged::keep_copy(&base, &old.bytes)?;
    let done = if copy.is_some() { "Put the last good copy back" } else { "Set the damaged file aside" };
    match copy.map(String::into_bytes).or(empty) {
        Some(bytes) => write::<D>(path, bytes)?,
        None => calls::unlink(&resolve_link(path)?)?,
    }
    Ok(Some(format!("{done}. The damaged bytes are kept in {}", kept.display())))
}

fn write<D: Checked>(path: &Path, bytes: Vec<u8>) -> Result<()> {
    let document = D::parse(&String::from_utf8_lossy(&bytes), path, &D::default())?;
    CachedFile::new(path.to_owned()).stage(bytes, document)?.publish()?.settle().map(drop)
}
