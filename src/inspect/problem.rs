//! Each thing that can be wrong, in plain words.

use std::path::{Path, PathBuf};

use super::files::Kind;
use super::report::{CopyReport, Finding, NextStep};
use super::text_of;
use crate::error::Error;
use crate::json::JsString;

pub struct Problem {
    pub path: PathBuf,
    pub fault: Fault,
    pub copy: Option<CopyReport>,
    /// Whether only pi-telegram's kernel lease may lock the file, so that no repair of ours can write it.
    pub is_past_cutover: bool,
}

/// A live process that holds the others up.
pub struct Culprit {
    pub pid: f64,
    /// False if it is in another container, so that here its PID would name some other process.
    pub is_nearby: bool,
}

pub enum Fault {
    DeadGuard,
    SuspectGuard,
    StuckGuard(Culprit),
    UnknownGuard,
    UnfinishedCutover {
        barrier: PathBuf,
    },
    Debris(Vec<PathBuf>),
    SilentLeader(Culprit),
    FutureHeartbeat {
        pid: f64,
    },
    /// The file is not JSON, so nobody can be using it.
    Damaged(Kind),
    /// The addon reads the last-good copy in its place.
    RuinedByPowerCut(Kind),
    /// The file is JSON in a wrong shape. Parts of it may be newer than any copy.
    Malformed(Kind, Error),
    PartlyReadThreads,
    /// A request for a topic whose answer never came. Its owner may not ask again while it is on file.
    CutOffProvision {
        id: JsString,
        owner: JsString,
        is_in_thread_file: bool,
    },
    NewerFile {
        version: f64,
    },
    WrongEncoding,
    LockedOut {
        user: u32,
    },
    NotPrivate,
    Unreadable(Error),
}

impl Fault {
    fn kind(&self) -> &'static str {
        match self {
            Self::DeadGuard => "dead-guard",
            Self::SuspectGuard => "suspect-guard",
            Self::StuckGuard(_) => "stuck-guard",
            Self::UnknownGuard => "unknown-guard",
            Self::UnfinishedCutover { .. } => "unfinished-cutover",
            Self::Debris(_) => "debris",
            Self::SilentLeader(_) => "silent-leader",
            Self::FutureHeartbeat { .. } => "future-heartbeat",
            Self::Damaged(Kind::Owners) => "damaged-owners",
            Self::Damaged(Kind::Threads) => "damaged-threads",
            Self::Damaged(Kind::State) => "damaged-state",
            Self::RuinedByPowerCut(_) => "power-cut",
            Self::Malformed(Kind::Threads, _) | Self::PartlyReadThreads => "partly-read-threads",
            Self::Malformed(..) => "malformed-state",
            Self::CutOffProvision { .. } => "cut-off-provision",
            Self::NewerFile { .. } => "newer-file",
            Self::WrongEncoding => "wrong-encoding",
            Self::LockedOut { .. } => "locked-out",
            Self::NotPrivate => "not-private",
            Self::Unreadable(_) => "unreadable",
        }
    }

    fn message(&self) -> String {
        match self {
            Self::DeadGuard => "A process died while it held this guard.".into(),
            Self::SuspectGuard => "This guard's holder has probably died.".into(),
            Self::StuckGuard(Culprit { pid, .. }) => {
                format!("Process {pid} has held this guard for so long that others time out waiting for it.")
            }
            Self::UnknownGuard => "This guard names no holder, and blocks everyone.".into(),
            Self::UnfinishedCutover { .. } => "The kernel cutover is incomplete, so pi-telegram refuses its state.".into(),
            Self::Debris(leftovers) => {
                format!("Dead processes left temporary files named after this path ({} in all).", leftovers.len())
            }
            Self::SilentLeader(Culprit { pid, .. }) => format!("The leader, process {pid}, is stopped or stalled."),
            Self::FutureHeartbeat { pid } => format!("The heartbeat of the leader, process {pid}, is in the future."),
            Self::Damaged(Kind::Owners) => "The lease file is damaged, so no Pi can become the leader.".into(),
            Self::Damaged(Kind::Threads) => "The thread file is damaged, so its topics cannot be found.".into(),
            Self::Damaged(Kind::State) => "The state file is damaged, so no Pi can become the leader.".into(),
            Self::RuinedByPowerCut(_) => {
                "A power cut ruined this file. The addon gets by, but a Pi without it would take it for damage.".into()
            }
            Self::Malformed(_, Error::Shape { member, problem, .. }) => {
                format!("Parts of this file have the wrong shape ({}).", [member.as_str(), problem].join(" ").trim())
            }
            Self::Malformed(..) => "Parts of this file have the wrong shape.".into(),
            Self::PartlyReadThreads => {
                "The thread file lists an owner twice, or an entry with no id. Its next write will drop one.".into()
            }
            Self::CutOffProvision { owner, .. } => {
                format!("Making a topic for {owner} was cut off, and that owner may be refused another.")
            }
            Self::NewerFile { version } => {
                format!("This file has format version {version}, so a newer pi-telegram wrote it.")
            }
            Self::WrongEncoding => "This file was saved in an encoding that Pi cannot read.".into(),
            Self::LockedOut { .. } => "This belongs to another user, so Pi is locked out of it.".into(),
            Self::NotPrivate => "The state file is refused, because it is a link or other users can reach it.".into(),
            Self::Unreadable(error) => format!("This cannot be read ({}).", reason(error)),
        }
    }
}

impl Problem {
    pub fn new(path: &Path, fault: Fault) -> Self {
        Self { path: path.to_owned(), fault, copy: None, is_past_cutover: false }
    }

    pub fn to_finding(&self) -> Finding {
        Finding {
            kind: self.fault.kind().into(),
            path: text_of(&self.path),
            message: self.fault.message(),
            copy: self.copy.clone(),
            step: self.next_step(),
        }
    }

    pub fn is_fixable(&self) -> bool {
        matches!(self.next_step(), NextStep::Fix { .. })
    }
}

/// An error's own words, which unlike those of a JavaScript `SyntaxError` never quote the file.
pub fn reason(error: &Error) -> String {
    error.code().map_or_else(|| error.to_string(), str::to_owned)
}
