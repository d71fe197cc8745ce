//! The leases and threads of a folder, in either storage layout.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::cutover::is_barrier;
use super::leader::Leader;
use super::problem::Fault;
use super::report::{ProfileReport, StoreLayout, StoreReport, ThreadReport};
use super::threads::Threads;
use super::{Inspection, real_path, text_of};
use crate::error::{Error, Result};
use crate::file::{self, Access, debris, resolve_link};
use crate::guard;
use crate::json::{JsString, Json, MAX_BYTES};
use crate::lease::owners::OwnersFile;
use crate::lease_entry::Entry;
use crate::state::{Envelope, StateFile};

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
fn written_files(folder: &Path, names: &[String]) -> Vec<PathBuf> {
    let ours = names.iter().filter(|name| name.starts_with("state.") || name.starts_with(OWNERS));
    let mut files: Vec<_> =
        ours.filter_map(|name| Some(folder.join(format!("{}.json", name.rsplit_once(".json")?.0)))).collect();
    files.sort();
    files.dedup();
    files
}

/// The `version` of any JSON file, or why it has none.
fn version_of(path: &Path) -> Result<Option<f64>> {
    let root = Json::parse_outline(&file::read(path, Access::Shared, MAX_BYTES)?.text(), 1)?;
    Ok(root.as_object().and_then(|root| root.get("version").expand().as_number()))
}

pub fn is_damage(error: &Error) -> bool {
    matches!(error, Error::Syntax(_) | Error::InvalidOwners(_))
}

pub fn is_not_json(path: &Path) -> bool {
    version_of(path).is_err_and(|error| is_damage(&error))
}

impl Inspection {
    pub(super) fn find_stores(&mut self, folder: &Path, names: &[String], may_be_version_2: bool) {
        let has = |wanted: &str| names.iter().any(|name| name == wanted);
        let state = StateFile::new(&folder.join(STATE));
        // The default thread file has the same name. If the version cannot be read, owners.json decides.
        let is_version_2 = may_be_version_2
            && has(STATE)
            && version_of(state.path()).ok().flatten().map_or(!has(OWNERS), |version| version != 1.0);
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
        let linked = |path: PathBuf| resolve_link(&path).unwrap_or(path);
        for base in written_files(folder, names)
            .into_iter()
            .map(linked)
            .chain([crate::state::runtime_base(state.path())])
        {
            self.report_debris(&base, debris::temporary_files(&base));
        }
    }

    fn read_owners_layout(&mut self, folder: &Path, files: &[&str]) -> Profiles {
        let mut profiles = Profiles::new();
        let owners = folder.join(OWNERS);
        match OwnersFile::new(&owners).entries() {
            Ok(slots) => profiles.extend(slots.iter().map(|(name, slot)| {
                (name.to_string(), Profile { leader: self.judge_leader(&owners, slot), threads: vec![] })
            })),
            Err(error) if is_damage(&error) => self.report(&owners, Fault::DamagedOwners),
            Err(error) => self.report(&owners, Fault::Unreadable(error)),
        }
        for (file, name) in files.iter().filter_map(|file| Some((folder.join(file), profile_of(file)?))) {
            let profile = profiles.entry(name.to_owned()).or_default();
            match Threads::of_file(&file, profile.leader.as_ref()) {
                Ok(threads) => profile.threads = self.report_faults(&file, threads),
                Err(error) if is_damage(&error) => self.report(&file, Fault::DamagedThreads),
                Err(error) => self.report(&file, Fault::Unreadable(error)),
            }
        }
        profiles
    }

    fn report_faults(&mut self, path: &Path, threads: Threads) -> Vec<ThreadReport> {
        threads.faults.into_iter().for_each(|fault| self.report(path, fault));
        threads.reports
    }

    fn read_state(&mut self, state: &StateFile) -> Profiles {
        let path = state.path();
        let fault = match state.is_damaged(&|_, _| Ok(true)) {
            Ok(false) => None,
            Ok(true) => Some(match (file::read(path, Access::Private, MAX_BYTES), version_of(path)) {
                (Err(error), _) => Fault::Unreadable(error),
                (_, Ok(Some(version))) if version > 2.0 => Fault::NewerFile { version },
                (_, Err(error)) if is_damage(&error) => Fault::DamagedState {
                    is_past_cutover: self.closed_guard.is_some()
                        || is_barrier(&guard::path_for(&crate::state::runtime_base(state.path()))),
                },
                _ => Fault::MalformedState,
            }),
            Err(error) => Some(Fault::Unreadable(error)),
        };
        if let Some(fault) = fault {
            self.report(path, fault);
        }
        let Ok(snapshot) = state.read() else { return Profiles::new() };
        let describe = |(name, sections): (&JsString, &crate::state::Profile)| {
            let section = |name| Json::from(sections.get(name).map(|text| text.parse()));
            let leader = self.judge_leader(path, &section(crate::state::Section::Transport));
            let threads = self.report_faults(
                path,
                Threads::of_section(&section(crate::state::Section::Workspace), leader.as_ref()),
            );
            (name.to_string(), Profile { leader, threads })
        };
        snapshot.envelope().into_iter().flat_map(Envelope::profiles).map(describe).collect()
    }

    fn judge_leader(&mut self, path: &Path, slot: &Json) -> Option<Leader> {
        let leader = Leader::new(Entry::parse(slot)?, path, self.stale_heartbeat_ms);
        if let Some(fault) = leader.fault() {
            self.report(path, fault);
        }
        Some(leader)
    }

    fn add_store(&mut self, layout: StoreLayout, folder: &Path, files: &[&str], profiles: Profiles) {
        let describe = |(name, Profile { leader, threads })| ProfileReport {
            name,
            leader: leader.as_ref().map(|leader| leader.to_report(&self.running)),
            threads,
        };
        self.stores.push(StoreReport {
            layout,
            folder: text_of(folder),
            files: files.iter().map(|name| text_of(&real_path(folder.join(name)))).collect(),
            profiles: profiles.into_iter().map(describe).collect(),
        });
    }
}
