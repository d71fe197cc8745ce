//! What `status` and `doctor` know of an agent folder. Only [`repair`] writes.
//!
//! A report is built member by member and never quotes a file, so no secret can get into one.

mod advice;
mod cutover;
mod files;
mod guards;
mod leader;
mod problem;
mod repair;
pub mod report;
mod stores;
mod threads;
mod user;

use std::path::{Path, PathBuf};

pub use repair::repair;

use crate::file::{self, calls};
use crate::running::{ProcessRecord, Roster};
use problem::{Fault, Problem};
use report::{FolderReport, GuardReport, StoreReport};
use user::User;

const OLD_FOLDER: &str = "telegram";
/// pi-telegram's folder under `tmp` since 0.52.0.
const NEW_FOLDER: &str = "pi-telegram";

/// One pass over an agent folder.
struct Inspection {
    stale_heartbeat_ms: f64,
    user: User,
    /// The guard's path that a kernel cutover has closed.
    closed_guard: Option<PathBuf>,
    running: Vec<ProcessRecord>,
    stores: Vec<StoreReport>,
    guards: Vec<GuardReport>,
    problems: Vec<Problem>,
}

impl Inspection {
    fn of(agent: &Path, stale_heartbeat_ms: f64) -> Self {
        let [old, new] = [OLD_FOLDER, NEW_FOLDER].map(|name| agent.join("tmp").join(name));
        let mut inspection = Self {
            stale_heartbeat_ms,
            user: User::of(&[&new, &old, agent]),
            closed_guard: None,
            running: Roster::of(&new.join(stores::STATE)).processes(),
            stores: vec![],
            guards: vec![],
            problems: vec![],
        };
        inspection.closed_guard = inspection.find_cutover(agent);

        // The agent folder is Pi's. Of what is in it, only this file and its guard concern us.
        let names = inspection.list_only(agent, |name| name.starts_with("telegram.json"));
        inspection.find_guards(agent, &names);
        if let Some(own_folder) = file::own_folder(&new.join(stores::STATE)) {
            inspection.list_with_subfolders(&own_folder);
        }
        for (folder, is_new) in [(real_path(old), false), (real_path(new), true)] {
            let names = inspection.list(&folder);
            inspection.find_guards(&folder, &names);
            if is_new {
                inspection.find_guards_below(&folder);
            }
            inspection.find_stores(&folder, &names, is_new);
        }
        inspection
    }

    fn find_guards_below(&mut self, folder: &Path) {
        let sessions = folder.join("sessions");
        let session_folders = self.list(&sessions).into_iter().map(|name| sessions.join(name));
        for folder in std::iter::once(folder.join("runtime")).chain(session_folders) {
            let names = self.list(&folder);
            self.find_guards(&folder, &names);
        }
    }

    fn list_with_subfolders(&mut self, folder: &Path) {
        for name in self.list(folder) {
            self.list(&folder.join(name));
        }
    }

    fn list(&mut self, folder: &Path) -> Vec<String> {
        self.list_only(folder, |_| true)
    }

    /// The sorted names in a folder. It also reports those that the user is locked out of.
    fn list_only(&mut self, folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        self.check_access(folder);
        let mut names = calls::list(folder).unwrap_or_else(|error| {
            if !error.is_missing_path() {
                self.report(folder, Fault::Unreadable(error));
            }
            Vec::new()
        });
        names.retain(|name| is_wanted(name));
        names.sort();
        names.iter().for_each(|name| self.check_access(&folder.join(name)));
        names
    }

    fn check_access(&mut self, path: &Path) {
        if self.user.is_locked_out_of(path) {
            self.report(path, Fault::LockedOut { user: self.user.id });
        }
    }

    fn report_debris(&mut self, base: &Path, leftovers: Vec<PathBuf>) {
        if !leftovers.is_empty() {
            self.report(base, Fault::Debris(leftovers));
        }
    }

    fn report(&mut self, path: &Path, fault: Fault) {
        self.add_problem(Problem::new(path, fault));
    }

    /// Whatever else goes wrong in a place that the user is locked out of is the same problem.
    fn add_problem(&mut self, problem: Problem) {
        let explains = |known: &Problem| {
            matches!(known.fault, Fault::LockedOut { .. }) && problem.path.starts_with(&known.path)
        };
        if !self.problems.iter().any(explains) {
            self.problems.push(problem);
        }
    }
}

fn real_path(path: PathBuf) -> PathBuf {
    dunce::canonicalize(&path).unwrap_or(path)
}

fn text_of(path: &Path) -> String {
    path.display().to_string()
}

pub fn report(agent: &Path, stale_heartbeat_ms: f64) -> FolderReport {
    let inspection = Inspection::of(agent, stale_heartbeat_ms);
    FolderReport {
        folder: text_of(agent),
        running: inspection.running.into_iter().map(leader::describe_process).collect(),
        kernel_cutover: inspection.closed_guard.is_some(),
        findings: inspection.problems.iter().map(Problem::to_finding).collect(),
        stores: inspection.stores,
        guards: inspection.guards,
    }
}
