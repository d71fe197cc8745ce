//! The one next step for each problem.
//!
//! By default pi-telegram deletes a Pi's topic when that Pi quits, and a new leader deletes the topic of the
//! one before it. So no step ends a Pi, changes the leader or empties a file without saying what that costs.

use super::files::Kind;
use super::problem::{Culprit, Fault, Problem};
use super::report::NextStep;

const FORGETS_TOPICS: &str =
    "Pi may then forget its topics and make new ones. The old ones stay in Telegram.";
const RECONNECT: &str = "If the Pi that led does not answer afterwards, run /telegram-connect in it. Do that \
    before you connect another, which could delete its topic.";
const MAY_LEAVE_A_TOPIC: &str = "If Telegram did make the first topic, it stays there, empty.";
const DO_NOT_CONNECT: &str = "Do not run /telegram-connect first: that can empty the file.";

fn fix_and(note: impl Into<String>) -> NextStep {
    NextStep::Fix { note: Some(note.into()) }
}

fn manual(text: impl Into<String>) -> NextStep {
    NextStep::Manual { text: text.into() }
}

fn resume(Culprit { pid, is_nearby }: &Culprit) -> String {
    let how = if !is_nearby {
        format!("It is in another container. Unpause that, or in there run: kill -CONT {pid}")
    } else if cfg!(windows) {
        "Press Esc in its window, where selected text pauses it".to_owned()
    } else {
        format!("Resume it with fg in its terminal, or with: kill -CONT {pid}")
    };
    format!("{how} (End or replace it only if that fails, because that can delete its topic.)")
}

impl Problem {
    pub(super) fn next_step(&self) -> NextStep {
        match &self.fault {
            Fault::DeadGuard | Fault::SuspectGuard | Fault::Debris(_) => NextStep::Fix { note: None },
            Fault::SilentLeader(culprit) => manual(resume(culprit)),
            Fault::StuckGuard(culprit) => manual(format!("{} {RECONNECT}", resume(culprit))),
            Fault::UnknownGuard => manual(format!(
                "A newer pi-telegram may have put it there on purpose. If none uses this folder, delete it. {RECONNECT}"
            )),
            // The cutover takes up a run that stopped between two files. It replaces no file that is cut short
            // or was deleted later.
            Fault::UnfinishedCutover { barrier } => manual(format!(
                "Quit every Pi, which can delete its topic, and run pi-telegram's cutover again. If that fails \
                with no Pi running, delete this folder and {}, and run it once more before you start Pi.",
                barrier.display()
            )),
            Fault::FutureHeartbeat { .. } => {
                manual("Set the clock right, both here and where that process runs.")
            }
            Fault::RuinedByPowerCut(Kind::State) if self.is_past_cutover => {
                manual("Run /telegram-connect in a Pi that has the addon.")
            }
            Fault::RuinedByPowerCut(_) => NextStep::Fix { note: None },
            Fault::Damaged(Kind::State) if self.is_past_cutover => self.mend_state_by_hand(),
            Fault::Malformed(Kind::State, _) => self.mend_state_by_hand(),
            Fault::Damaged(_) if self.copy.is_some() => {
                fix_and(format!("It puts that copy back. {RECONNECT}"))
            }
            Fault::Damaged(Kind::Owners) => fix_and(RECONNECT),
            Fault::Damaged(_) => fix_and(format!("It sets the file aside. {FORGETS_TOPICS} {RECONNECT}")),
            Fault::Malformed(..) | Fault::PartlyReadThreads => {
                manual(format!("Correct the file, or put back a copy. {RECONNECT}"))
            }
            Fault::CutOffProvision { is_in_thread_file: true, .. } => {
                fix_and(format!("Then run /telegram-connect in that Pi. {MAY_LEAVE_A_TOPIC}"))
            }
            Fault::CutOffProvision { id, .. } => manual(format!(
                "Run /telegram-connect in that Pi. If it is refused, remove the entry {id} from pendingProvisions \
                in this file. {MAY_LEAVE_A_TOPIC}"
            )),
            Fault::NewerFile { .. } => manual(
                "Use that release of pi-telegram, unswapped, with this folder. The file is then in order, though \
                this pi-telegram-native cannot read it and goes on reporting it.",
            ),
            Fault::WrongEncoding => manual(format!("Save it as UTF-8. {DO_NOT_CONNECT} {RECONNECT}")),
            Fault::LockedOut { user } => {
                manual(format!("Give it back: as root, run chown -R {user} on this path. {RECONNECT}"))
            }
            Fault::NotPrivate => manual(format!(
                "Make it a regular file with mode 600 and no other name. {DO_NOT_CONNECT} {RECONNECT}"
            )),
            Fault::Unreadable(error) if matches!(error.code(), Some("EACCES" | "EPERM")) => {
                manual(format!("Give the user who runs Pi access to it. {RECONNECT}"))
            }
            Fault::Unreadable(_) => manual(format!("Move it out of the way. {FORGETS_TOPICS} {RECONNECT}")),
        }
    }

    fn mend_state_by_hand(&self) -> NextStep {
        let mend =
            if self.copy.is_some() { "Correct the file, or copy that over it" } else { "Correct the file" };
        manual(format!(
            "{mend}. {RECONNECT} While the file is not mended, /telegram-connect starts every profile afresh. \
            {FORGETS_TOPICS}"
        ))
    }
}
