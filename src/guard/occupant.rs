//! What stands at a guard's path.

use std::path::{Path, PathBuf};

use super::SUFFIX;
use super::names::{self, FileName};
use super::owner::{LONG_GRACE_MS, OwnerFile, SIZE_LIMIT, Verdict, judge_blank, judge_by_pid};
use super::strict::{self, Flaw};
use crate::error::{Error, Result};
use crate::file::{self, Access, calls, volume};
use crate::json;
use crate::sys::{self, FileKind, KernelLock, Links, Stamp};

#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    OwnerFile(OwnerFile),
    /// A process has claimed a dead holder's guard, in order to remove it.
    Reclaimer {
        pid: f64,
        id: String,
    },
    /// A folder that is empty, or whose owner file is.
    Blank,
    /// Anything else, such as the barrier that pi-telegram plants at a kernel cutover. It is never removed.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Directory {
        owner_file: Option<PathBuf>,
    },
    /// The form that pi-telegram used before folders.
    SingleFile,
}

#[derive(Debug)]
pub struct Occupant {
    pub form: Form,
    pub claim: Claim,
    pub verdict: Verdict,
    /// Why a strict host would refuse it.
    pub flaw: Option<Flaw>,
}

impl Occupant {
    /// `None` when nothing is there, or when the guard went away while it was being read.
    pub fn inspect(path: &Path) -> Result<Option<Self>> {
        let Some(stamp) = calls::if_present(calls::stat(path, Links::Refuse))? else { return Ok(None) };
        let unknown = Self {
            form: Form::SingleFile,
            claim: Claim::Unknown,
            verdict: Verdict::Alive,
            flaw: Some(Flaw::LAYOUT),
        };
        let found = match stamp.kind {
            FileKind::Directory => unknown.read_folder(path, &stamp),
            FileKind::Regular => unknown.read_file(path, None),
            FileKind::Link => Ok(Some(unknown)),
            FileKind::Special => Err(Error::SpecialFile(path.to_owned())),
        };
        match found {
            Err(error) if error.is_missing_path() => Ok(None),
            found => found,
        }
    }

    fn read_folder(mut self, path: &Path, stamp: &Stamp) -> Result<Option<Self>> {
        let mut entries = calls::list(path)?;
        entries.retain(|name| !names::is_desktop_litter(name));
        if let [name] = entries.as_slice()
            && let Some(parsed) = FileName::parse(name)
        {
            self.form = Form::Directory { owner_file: Some(path.join(name)) };
            return self.read_file(&path.join(name), Some(parsed));
        }
        // A folder that is being released or claimed can be listed with no name in it, or with two.
        if calls::stat(path, Links::Refuse)? != *stamp {
            return Ok(None);
        }
        self.form = Form::Directory { owner_file: None };
        if entries.is_empty() {
            self.claim = Claim::Blank;
            // Only its name shows that an empty folder was a guard.
            if path.file_name().is_some_and(|name| name.to_string_lossy().contains(SUFFIX)) {
                self.verdict = judge_blank(stamp);
            }
        }
        Ok(Some(self))
    }

    /// `name` is `None` for a single-file guard.
    fn read_file(mut self, path: &Path, name: Option<FileName>) -> Result<Option<Self>> {
        let contents = match file::read(path, Access::NoLinks, SIZE_LIMIT) {
            Ok(contents) => contents,
            // A folder has taken the single file's place.
            Err(error) if name.is_none() && error.code() == Some("EISDIR") => return Ok(None),
            Err(error) => return Ok(Some(Self { flaw: Some(Flaw::from_refusal(error)?), ..self })),
        };
        let owner = json::from_text::<OwnerFile>(&String::from_utf8_lossy(&contents.bytes));
        self.flaw = strict::find_flaw(path, &contents.stamp, name, &owner);
        (self.claim, self.verdict) = match (name, owner) {
            (Some(FileName::Marker { pid, id }), _) => {
                // The addon claims blank guards too, and must be able to finish with one.
                self.flaw.take_if(|_| contents.is_blank() && judge_blank(&contents.stamp) == Verdict::Dead);
                let pid = pid.parse().unwrap_or_default();
                let verdict = judge_reclaimer(pid, id, &contents.stamp, volume::test_lock(path));
                (Claim::Reclaimer { pid, id: id.to_owned() }, verdict)
            }
            (Some(_), _) if contents.is_blank() => (Claim::Blank, judge_blank(&contents.stamp)),
            (Some(FileName::OwnerFile { token }), Ok(owner)) if *owner.token != *token => {
                return Ok(Some(self));
            }
            (_, Ok(owner)) => {
                let verdict = owner.judge(volume::test_lock(path));
                (Claim::OwnerFile(owner), verdict)
            }
            (_, Err(_)) => return Ok(Some(self)),
        };
        Ok(Some(self))
    }

    /// Why the guard cannot be had, for a timeout's message.
    pub fn describe(&self) -> String {
        match &self.claim {
            Claim::OwnerFile(owner) => {
                let age_ms = (sys::now_ms() - owner.acquired_at_ms).max(0.0);
                format!("held by pid {} for {age_ms:.0} ms", owner.holder.pid)
            }
            Claim::Reclaimer { pid, .. } => format!("being recovered by pid {pid}"),
            Claim::Blank => "the guard is empty; if no Pi is running, delete it".to_owned(),
            Claim::Unknown => "the guard has an unknown form; a newer pi-telegram may be using it".to_owned(),
        }
    }
}

fn judge_reclaimer(pid: f64, id: &str, marker: &Stamp, lock: KernelLock) -> Verdict {
    if lock == KernelLock::HeldByAnother {
        return Verdict::Alive;
    }
    // The marker is this process's own. `Reclaimer::is_dead` checks whether that reclaim is still running; if
    // it is not, it was given up.
    if pid == sys::own_pid() {
        return Verdict::Dead;
    }
    // The claim was a rename, which set the change time.
    let claimed_ms = marker.changed_ns as f64 / 1e6;
    let has_lost_its_lock = lock == KernelLock::Taken && names::promises_kernel_lock(id);
    match judge_by_pid(pid, claimed_ms) {
        Verdict::Alive if has_lost_its_lock || sys::now_ms() - claimed_ms > LONG_GRACE_MS => Verdict::Suspect,
        verdict => verdict,
    }
}
