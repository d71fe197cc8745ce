//! Each thing that can be wrong, in plain words and with one next step.
//!
//! By default pi-telegram deletes a Pi's topic when that Pi quits, and a new leader deletes the topic of the
//! one before it. So no step here quits a Pi or changes the leader without saying what that costs.

use std::path::PathBuf;

use super::report::{Finding, NextStep};
use super::text_of;
use crate::error::Error;

pub struct Problem {
    pub path: PathBuf,
    pub fault: Fault,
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
    UnfinishedCutover,
    Debris(Vec<PathBuf>),
    SilentLeader(Culprit),
    FutureHeartbeat {
        pid: f64,
    },
    DamagedOwners,
    DamagedThreads,
    PartlyReadThreads,
    /// A request for a topic whose answer never came. Its owner may not ask again while it is on file.
    CutOffProvision {
        id: String,
        owner: String,
        is_in_thread_file: bool,
    },
    NewerFile {
        version: f64,
    },
    /// The version-2 state is not JSON, so no profile can be using it.
    DamagedState {
        is_past_cutover: bool,
    },
    /// The version-2 state is JSON in a wrong shape. Some profile may still be using its part.
    MalformedState,
    LockedOut {
        user: u32,
    },
    Unreadable(Error),
}

const FORGETS_TOPICS: &str = "Pi then forgets its topics and makes new ones. The old ones stay in Telegram.";
const RECONNECT: &str = "If the bot is silent afterwards, run /telegram-connect in the Pi that led. Another Pi \
    that leads in its place can delete its topic.";

fn fix() -> NextStep {
    NextStep::Fix { note: None }
}

fn fix_and(note: impl Into<String>) -> NextStep {
    NextStep::Fix { note: Some(note.into()) }
}

fn manual(text: impl Into<String>) -> NextStep {
    NextStep::Manual { text: text.into() }
}

fn resume(Culprit { pid, is_nearby }: &Culprit) -> NextStep {
    let how = if !is_nearby {
        format!("It is in another container. Unpause that, or in there run: kill -CONT {pid}")
    } else if cfg!(windows) {
        "Press Esc in its window, where selected text pauses it".to_owned()
    } else {
        format!("Resume it with fg in its terminal, or with: kill -CONT {pid}")
    };
    manual(format!("{how}. End or replace it only if that fails, because that can delete its topic."))
}

impl Fault {
    fn kind(&self) -> &'static str {
        match self {
            Self::DeadGuard => "dead-guard",
            Self::SuspectGuard => "suspect-guard",
            Self::StuckGuard(_) => "stuck-guard",
            Self::UnknownGuard => "unknown-guard",
            Self::UnfinishedCutover => "unfinished-cutover",
            Self::Debris(_) => "debris",
            Self::SilentLeader(_) => "silent-leader",
            Self::FutureHeartbeat { .. } => "future-heartbeat",
            Self::DamagedOwners => "damaged-owners",
            Self::DamagedThreads => "damaged-threads",
            Self::PartlyReadThreads => "partly-read-threads",
            Self::CutOffProvision { .. } => "cut-off-provision",
            Self::NewerFile { .. } => "newer-file",
            Self::DamagedState { .. } => "damaged-state",
            Self::MalformedState => "malformed-state",
            Self::LockedOut { .. } => "locked-out",
            Self::Unreadable(Error::NotPrivate(_)) => "not-private",
            Self::Unreadable(_) => "unreadable",
        }
    }

    fn message(&self) -> String {
        match self {
            Self::DeadGuard => "A process died while it held this guard.".into(),
            Self::SuspectGuard => {
                "This guard is older than the process that now has its holder's PID, so the \
                holder has probably died."
                    .into()
            }
            Self::StuckGuard(Culprit { pid, .. }) => {
                format!("Process {pid} has held this guard for so long that others time out waiting for it.")
            }
            Self::UnknownGuard => "This guard names no holder, and blocks everyone.".into(),
            Self::UnfinishedCutover => {
                "pi-telegram's kernel cutover is incomplete, so it refuses to use its state.".into()
            }
            Self::Debris(leftovers) => {
                format!(
                    "Dead processes left temporary files named after this path ({} in all).",
                    leftovers.len()
                )
            }
            Self::SilentLeader(Culprit { pid, .. }) => {
                format!("The leader, process {pid}, exists but is stopped or stalled.")
            }
            Self::FutureHeartbeat { pid } => {
                format!("The heartbeat of the leader, process {pid}, is in the future.")
            }
            Self::DamagedOwners => "The lease file is damaged, so no Pi can become the leader.".into(),
            Self::DamagedThreads => "The thread file is damaged, so its topics cannot be found.".into(),
            Self::PartlyReadThreads => {
                "Parts of the thread file cannot be understood, and its next write will drop them.".into()
            }
            Self::CutOffProvision { owner, .. } => {
                format!("Making a topic for {owner} was cut off, and that owner is refused another.")
            }
            Self::NewerFile { version } => {
                format!("This file has format version {version}, so a newer pi-telegram wrote it.")
            }
            Self::DamagedState { .. } => "The state file is damaged, so no Pi can become the leader.".into(),
            Self::MalformedState => "Parts of the state file have the wrong shape.".into(),
            Self::LockedOut { .. } => "This belongs to another user, so Pi is locked out of it.".into(),
            Self::Unreadable(Error::NotPrivate(_)) => {
                "The state file is refused, because it is a link or other users can reach it.".into()
            }
            Self::Unreadable(error) => format!("This cannot be read ({}).", reason(error)),
        }
    }

    fn next_step(&self) -> NextStep {
        const MAY_LEAVE_A_TOPIC: &str = "If Telegram did make the first topic, it stays there, empty.";
        match self {
            Self::DeadGuard | Self::SuspectGuard | Self::Debris(_) => fix(),
            Self::StuckGuard(culprit) | Self::SilentLeader(culprit) => resume(culprit),
            Self::UnknownGuard => manual(format!(
                "A newer pi-telegram may have put it there on purpose. If none uses this folder, delete it. {RECONNECT}"
            )),
            Self::UnfinishedCutover => {
                manual("Run pi-telegram's cutover again, and delete none of its files.")
            }
            Self::FutureHeartbeat { .. } => manual("Check the system clock."),
            Self::DamagedOwners => fix_and(RECONNECT),
            Self::DamagedThreads => fix_and(FORGETS_TOPICS),
            Self::PartlyReadThreads => manual("Correct the file, or put back a backup."),
            Self::CutOffProvision { is_in_thread_file: true, .. } => {
                fix_and(format!("Then run /telegram-connect in that Pi. {MAY_LEAVE_A_TOPIC}"))
            }
            Self::CutOffProvision { id, .. } => manual(format!(
                "Run /telegram-connect in that Pi. If it is still refused, remove the entry {id} from \
                pendingProvisions in this file. {MAY_LEAVE_A_TOPIC}"
            )),
            Self::NewerFile { .. } => manual("Use that release of pi-telegram, unswapped, with this folder."),
            Self::DamagedState { is_past_cutover: false } => fix_and(FORGETS_TOPICS),
            Self::DamagedState { .. } | Self::MalformedState => manual(format!(
                "Correct the file, or run /telegram-connect in Pi to start every profile afresh. {FORGETS_TOPICS}"
            )),
            Self::LockedOut { user } => {
                manual(format!("Give it back: as root, run chown -R {user} on this path."))
            }
            Self::Unreadable(Error::NotPrivate(_)) => manual(
                "Make it a regular file with mode 600 and no other name. Do not connect first: that empties it.",
            ),
            Self::Unreadable(error) if matches!(error.code(), Some("EACCES" | "EPERM")) => {
                manual("Give the user who runs Pi access to it.")
            }
            Self::Unreadable(_) => {
                manual(format!("Move it out of the way. If it lists threads, {FORGETS_TOPICS}"))
            }
        }
    }
}

impl Problem {
    pub fn to_finding(&self) -> Finding {
        let Self { path, fault } = self;
        Finding {
            kind: fault.kind().into(),
            path: text_of(path),
            message: fault.message(),
            step: fault.next_step(),
        }
    }

    pub fn is_fixable(&self) -> bool {
        matches!(self.fault.next_step(), NextStep::Fix { .. })
    }
}

/// An error's own words, which unlike those of a JavaScript `SyntaxError` never quote the file.
pub fn reason(error: &Error) -> String {
    error.code().map_or_else(|| error.to_string(), str::to_owned)
}
