//! The leases and threads of a folder, in either storage layout.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::cutover::is_barrier;
use super::files::{Checked, Head, Look, good_copy};
use super::leader::Leader;
use super::problem::{Fault, Problem};
use super::report::{CopyReport, ProfileReport, StoreLayout, StoreReport, ThreadReport};
use super::threads::Threads;
use super::{Inspection, real_path, text_of};
use crate::file::last_good::{self, Kept};
use crate::file::{self, Access, debris, resolve_link};
use crate::json::{MAX_BYTES, Value};
use crate::lease::owners::Owners;
use crate::lease_entry::Entry;
use crate::state::{self, Envelope, Section};
use crate::threads::thread_file::ThreadFile;
use crate::{guard, sys};

pub const OWNERS: &str = "owners.json";
pub const STATE: &str = "state.json";

#[derive(Default)]
struct Profile {
    leader: Option<Leader>,
    threads: Vec<ThreadReport>,
}

type Profiles = BTreeMap<String, Profile>;

/// The profile whose thread file has this name: `state.json` or `state.<profile>.json`.
pub fn profile_of(name: &str) -> Option<&str> {
    let named = || name.strip_prefix("state.")?.strip_suffix(".json").filter(|_| !name.contains(".json."));
    if name == STATE { Some("default") } else { named() }
}

/// The files that this package writes, whether they exist or only a temporary file of theirs does.
fn written_files(folder: &Path, names: &[String]) -> BTreeSet<PathBuf> {
    let ours = names.iter().filter(|name| name.starts_with("state.") || name.starts_with(OWNERS));
    let files = ours.filter_map(|name| Some(folder.join(format!("{}.json", name.rsplit_once(".json")?.0))));
    files.map(|path| resolve_link(&path).unwrap_or(path)).collect()
}

fn describe_copy(copy: Kept) -> CopyReport {
    CopyReport {
        path: text_of(&copy.path),
        age_ms: (sys::now_ms() - copy.contents.stamp.modified_ms()).round(),
    }
}

impl Inspection {
    pub(super) fn find_stores(&mut self, folder: &Path, names: &[String], may_be_version_2: bool) {
        let has = |wanted: &str| names.iter().any(|name| name == wanted);
        let state = folder.join(STATE);
        let version = || *Head::of(&file::read(&state, Access::Shared, MAX_BYTES).ok()?).ok()?.version;
        // The default thread file has the same name. If the version cannot be read, owners.json decides.
        let is_version_2 = may_be_version_2 && has(STATE) && version().map_or(!has(OWNERS), |it| it != 1.0);
        let is_of_owners_layout = |name: &&str| {
            (*name == OWNERS || profile_of(name).is_some()) && !(is_version_2 && *name == STATE)
        };
        let files: Vec<&str> = names.iter().map(String::as_str).filter(is_of_owners_layout).collect();
        if !files.is_empty() {
            let profiles = self.read_owners_layout(folder, &files);
            self.add_store(StoreLayout::Owners, folder, &files, profiles);
        }
        if is_version_2 {
            let profiles = self.read_state(&state);
            self.add_store(StoreLayout::State, folder, &[STATE], profiles);
        }
        for base in written_files(folder, names).into_iter().chain([state::runtime_base(&state)]) {
            self.report_debris(&base, debris::temporary_files(&base));
        }
    }

    /// Reports what is wrong with a file as a whole.
    fn examine<D: Checked>(&mut self, path: &Path) -> Look<D> {
        let mut look = Look::at(path);
        if let Some(fault) = look.fault.take() {
            let wants_copy = matches!(fault, Fault::Damaged(_) | Fault::Malformed(..));
            let copy = wants_copy.then(|| good_copy::<D>(path)).flatten().map(describe_copy);
            let guard = guard::path_for(&state::runtime_base(path));
            let is_past_cutover = self.closed_guard.as_ref() == Some(&guard) || is_barrier(&guard);
            self.add_problem(Problem { copy, is_past_cutover, ..Problem::new(path, fault) });
        }
        look
    }

    fn read_owners_layout(&mut self, folder: &Path, files: &[&str]) -> Profiles {
        let mut profiles = Profiles::new();
        let path = folder.join(OWNERS);
        let owners = self.examine::<Owners>(&path);
        for (name, stored) in owners.document().into_iter().flat_map(|owners| owners.0.iter()) {
            profiles.entry(name.to_string()).or_default().leader =
                self.judge_leader(&path, &stored.text.parse().unwrap_or_default());
        }
        for (path, name) in files.iter().filter_map(|file| Some((folder.join(file), profile_of(file)?))) {
            let profile = profiles.entry(name.to_owned()).or_default();
            if let Some(file) = self.examine::<ThreadFile>(&path).snapshot {
                profile.threads = self.read_threads(&path, &Threads::of_file(&path, &file), &profile.leader);
            }
        }
        profiles
    }

    fn read_state(&mut self, path: &Path) -> Profiles {
        let state = self.examine::<Envelope>(path);
        let mut profiles = Profiles::new();
        for (name, sections) in state.document().into_iter().flat_map(Envelope::profiles) {
            let section = |name| sections.get(name).and_then(|text| text.parse().ok()).unwrap_or_default();
            let leader = self.judge_leader(path, &section(Section::Transport));
            let threads =
                self.read_threads(path, &Threads::of_section(&section(Section::Workspace)), &leader);
            profiles.insert(name.to_string(), Profile { leader, threads });
        }
        profiles
    }

    fn read_threads(&mut self, path: &Path, threads: &Threads, leader: &Option<Leader>) -> Vec<ThreadReport> {
        threads.faults(leader.as_ref()).for_each(|fault| self.report(path, fault));
        threads.to_reports(&self.running)
    }

    fn judge_leader(&mut self, path: &Path, stored: &Value) -> Option<Leader> {
        let leader = Leader::new(Entry::parse(stored)?, path, self.stale_heartbeat_ms);
        if let Some(fault) = leader.fault() {
            self.report(path, fault);
        }
        Some(leader)
    }

    fn add_store(&mut self, layout: StoreLayout, folder: &Path, files: &[&str], profiles: Profiles) {
        let describe = |(name, Profile { leader, threads })| ProfileReport {
            name,
            leader: leader.map(|leader| leader.to_report(&self.running)),
            threads,
        };
        let files = files.iter().map(|name| folder.join(name));
        let earlier_copies = files.clone().filter_map(|path| last_good::set_aside(&path).ok()?);
        self.stores.push(StoreReport {
            layout,
            folder: text_of(folder),
            files: files.map(|path| text_of(&real_path(path))).collect(),
            earlier_copies: earlier_copies.map(describe_copy).collect(),
            profiles: profiles.into_iter().map(describe).collect(),
        });
    }
}
