//! What stands at a guard's path.

use std::fs::File;
use std::path::{Path, PathBuf};

use uuid::{Builder, Uuid, Version};

use super::owner::{Owner, SIZE_LIMIT, Verdict, judge_by_pid};
use super::strict::{self, Flaw};
use crate::error::{Error, Result};
use crate::file::{self, Access, calls};
use crate::json::Json;
use crate::sys::{self, FileKind, KernelLock, Links, Stamp};

#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Owner(Owner),
    /// A process has claimed a dead holder's guard, in order to remove it.
    Reclaimer {
        pid: f64,
        id: String,
    },
    /// An empty folder or owner file, which only a power cut leaves.
    Blank,
    /// A shape that this version does not know. Later versions plant one to keep older ones out.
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
    /// The owner file. If its kernel lock was free it is ours now, and marks a reclaim as live.
    _probe: Option<File>,
    /// Whether the probe does hold that lock.
    pub is_locked_by_us: bool,
}

pub fn owner_file_name(generation: &str) -> String {
    format!("owner.{generation}.json")
}

pub fn marker_file_name(id: &str) -> String {
    format!("owner.reclaim.{}.{id}.json", sys::own_pid())
}

/// A marker's name has room for a PID and a UUID only, and a PID means nothing in another
/// namespace. So the UUID's version says whether its maker holds the file's kernel lock.
pub fn new_reclaim_id(holds_kernel_lock: bool) -> String {
    let version = if holds_kernel_lock { Version::Custom } else { Version::Random };
    Builder::from_bytes(Uuid::new_v4().into_bytes()).with_version(version).into_uuid().to_string()
}

fn promises_kernel_lock(reclaim_id: &str) -> bool {
    Uuid::try_parse(reclaim_id).is_ok_and(|id| id.get_version() == Some(Version::Custom))
}

/// What a file manager drops into any folder that it shows.
pub fn is_desktop_litter(name: &str) -> bool {
    name.starts_with("._")
        || [".DS_Store", ".localized", ".directory", "Thumbs.db", "desktop.ini"]
            .iter()
            .any(|known| name.eq_ignore_ascii_case(known))
}

#[derive(Clone, Copy)]
enum FileName<'a> {
    /// A single-file guard's name has no generation.
    Owner(Option<&'a str>),
    Marker {
        pid: f64,
        id: &'a str,
    },
}

impl<'a> FileName<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let middle = name.strip_prefix("owner.")?.strip_suffix(".json")?;
        if let Some(marker) = middle.strip_prefix("reclaim.") {
            let (pid, id) = (file::debris::leading_pid(marker)?, marker.split_once('.')?.1);
            return (id.len() == 36 && Uuid::try_parse(id).is_ok()).then_some(Self::Marker { pid, id });
        }
        strict::is_token(middle).then_some(Self::Owner(Some(middle)))
    }
}

impl Occupant {
    /// `None` when nothing is there, or when the guard went away while it was being read.
    pub fn inspect(path: &Path) -> Result<Option<Self>> {
        let found = calls::stat(path, Links::Refuse).and_then(|stamp| match stamp.kind {
            FileKind::Directory => Self::inspect_directory(path, &stamp),
            FileKind::Regular => Self::inspect_file(path, FileName::Owner(None), Form::SingleFile).map(Some),
            FileKind::Link => Ok(Some(Self::unknown(Form::SingleFile, Flaw::LAYOUT))),
            FileKind::Special => Err(Error::SpecialFile(path.to_owned())),
        });
        Ok(calls::if_present(found)?.flatten())
    }

    fn unknown(form: Form, flaw: Flaw) -> Self {
        let (claim, verdict) = (Claim::Unknown, Verdict::Alive);
        Self { form, claim, verdict, flaw: Some(flaw), _probe: None, is_locked_by_us: false }
    }

    fn inspect_directory(path: &Path, stamp: &Stamp) -> Result<Option<Self>> {
        let mut names = calls::list(path)?;
        names.retain(|name| !is_desktop_litter(name));
        if let [name] = names.as_slice()
            && let Some(parsed) = FileName::parse(name)
        {
            let form = Form::Directory { owner_file: Some(path.join(name)) };
            return Self::inspect_file(&path.join(name), parsed, form).map(Some);
        }
        // A folder that is being released or claimed can be listed with no name in it, or with two.
        if sys::stamp_path(path, Links::Refuse).ok() != Some(*stamp) {
            return Ok(None);
        }
        let unknown = Self::unknown(Form::Directory { owner_file: None }, Flaw::LAYOUT);
        Ok(Some(match names.is_empty() {
            true => Self { claim: Claim::Blank, verdict: judge_blank(stamp), ..unknown },
            false => unknown,
        }))
    }

    fn inspect_file(path: &Path, name: FileName, form: Form) -> Result<Self> {
        let (contents, file) = match file::read_open(path, Access::NoLinks, SIZE_LIMIT) {
            Err(error) => return Ok(Self::unknown(form, Flaw::from_refusal(error)?)),
            Ok(read) => read,
        };
        let parsed = Json::parse(&String::from_utf8_lossy(&contents.bytes));
        let syntax_error = parsed.as_ref().err().cloned();
        let owner = parsed.ok().and_then(Owner::from_json).filter(|owner| match name {
            FileName::Owner(Some(token)) => owner.generation == *token,
            _ => true,
        });
        let is_valid = owner.as_ref().is_some_and(strict::accepts)
            && !matches!(name, FileName::Marker { pid, .. } if !strict::is_pid(pid));
        let mut flaw = strict::check_file(path, &contents.stamp)
            .or_else(|| (!is_valid).then(|| Flaw::owner(syntax_error)));
        let mut is_locked_by_us = false;
        let mut try_lock = || {
            let lock = calls::try_lock(&file);
            is_locked_by_us = lock == KernelLock::Taken && sys::OPEN_FILES_CAN_MOVE;
            lock
        };
        let (claim, verdict) = match (name, owner) {
            (FileName::Marker { pid, id }, _) => {
                // Only the addon claims a blank guard, and it must be able to finish.
                flaw.take_if(|_| contents.is_blank() && judge_blank(&contents.stamp) == Verdict::Dead);
                let verdict = match try_lock() {
                    KernelLock::HeldByAnother => Verdict::Alive,
                    KernelLock::Taken if promises_kernel_lock(id) => Verdict::Dead,
                    // Unless it is still at work, which `reclaim` checks, this process gave up on it.
                    _ if pid == sys::own_pid() => Verdict::Dead,
                    // The claim was a rename, which set the change time.
                    _ => judge_by_pid(pid, contents.stamp.changed_ns as f64 / 1e6),
                };
                (Claim::Reclaimer { pid, id: id.to_owned() }, verdict)
            }
            (FileName::Owner(Some(_)), _) if contents.is_blank() => {
                let verdict = judge_blank(&contents.stamp);
                // A file that is being staged is blank for a moment, and its writer needs the lock.
                let is_claimed = verdict == Verdict::Dead && try_lock() == KernelLock::HeldByAnother;
                (Claim::Blank, if is_claimed { Verdict::Alive } else { verdict })
            }
            (_, Some(owner)) => {
                let verdict = owner.judge(try_lock());
                (Claim::Owner(owner), verdict)
            }
            (_, None) => (Claim::Unknown, Verdict::Alive),
        };
        let _probe = sys::OPEN_FILES_CAN_MOVE.then_some(file);
        Ok(Self { form, claim, verdict, flaw, _probe, is_locked_by_us })
    }

    /// Why the guard cannot be had, for a timeout's message.
    pub fn describe(&self) -> String {
        match &self.claim {
            Claim::Owner(owner) => {
                let age_ms = (sys::now_ms() - owner.acquired_at_ms).max(0.0);
                format!("held by pid {} for {age_ms:.0} ms", owner.pid)
            }
            Claim::Reclaimer { pid, .. } => format!("being recovered by pid {pid}"),
            Claim::Blank => "the guard is empty; if no Pi is running, delete it".to_owned(),
            Claim::Unknown => "the guard has an unknown form; a newer pi-telegram may be using it".to_owned(),
        }
    }
}

fn judge_blank(stamp: &Stamp) -> Verdict {
    if sys::predates_boot(stamp) { Verdict::Dead } else { Verdict::Alive }
}
