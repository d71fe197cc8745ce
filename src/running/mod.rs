//! Which processes run the addon, and which of them leads in which term.
//!
//! A lease entry names only a PID, which a reboot hands to someone else and which means nothing in another
//! container. It can take no new member. So a process keeps locked records in `<agent>/pi-telegram-native/running`:
//!
//! | Name | Written | Read by |
//! |---|---|---|
//! | `process.<uuid>.json` | Once, with its first lease runtime | `status` |
//! | `term.<digest>.json` | Just before the term's lease entry | Whoever judges that entry |
//!
//! A record never changes, and a term's name follows from its entry, so a judge opens one file and races with
//! nobody. Records are only evidence: where one is missing or cannot be written, the PID decides.

mod earlier_boot;
mod record;

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use lru::LruCache;
use uuid::Uuid;
use xxhash_rust::xxh3::xxh3_128;

pub use earlier_boot::Trace;
pub use record::ProcessRecord;
use record::{OwnRecord, Sighting, Watch};

use crate::error::Result;
use crate::file::{calls, lock, make_own_folder, own_folder, parent};
use crate::json::JsString;
use crate::lease_entry::Entry;
use crate::sys::{self, Links, Liveness};

const PROCESS: &str = "process.";
const TERM: &str = "term.";

/// How many records a sweep keeps besides those of live processes. A dead leader's must outlast it, because
/// that is the proof of its death.
const KEPT: usize = 32;

#[derive(PartialEq, Eq, Hash)]
enum Subject {
    Process {
        folder: PathBuf,
    },
    /// The latest term in one lease.
    Term {
        lease_file: PathBuf,
        profile: JsString,
    },
}

/// Shared by every thread, and still here after `/reload`. Each holds a descriptor, so their number is bounded.
static OWN_RECORDS: LazyLock<Mutex<LruCache<Subject, OwnRecord>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(const { NonZeroUsize::new(32).unwrap() })));

/// The live leader that was judged last, with its lease file. A follower asks about it many times for a message.
static WATCHED: Mutex<Option<(PathBuf, Entry, Watch)>> = Mutex::new(None);

/// What is known of the process that wrote a lease entry.
pub struct Evidence {
    pub liveness: Liveness,
    pub record: Option<ProcessRecord>,
}

impl Evidence {
    pub const NONE: Self = Self { liveness: Liveness::Unknown, record: None };

    /// Whether the leader is known to be alive, and not to be this process, whatever its PID.
    pub fn is_alive_elsewhere(&self) -> bool {
        let is_ours = |ProcessRecord { holder, .. }: &ProcessRecord| {
            holder.pid == sys::own_pid() && holder.shares_our_pids()
        };
        self.liveness == Liveness::Alive && !self.record.as_ref().is_some_and(is_ours)
    }

    /// The time of the leader's heartbeat by today's clock, which may have been set forward since.
    pub fn heartbeat_ms(&self, entry: &Entry) -> Option<f64> {
        Some((*entry.heartbeat_ms)? + self.record.as_ref().map_or(0.0, ProcessRecord::clock_step_ms))
    }
}

/// The records that go with one lease file.
pub struct Roster {
    lease_file: PathBuf,
    /// `None` outside pi-telegram's layout, where we have no folder of our own.
    folder: Option<PathBuf>,
}

impl Roster {
    pub fn of(lease_file: &Path) -> Self {
        Self {
            lease_file: lease_file.to_owned(),
            folder: own_folder(lease_file).map(|own| own.join("running")),
        }
    }

    /// Lists this process, unless it is listed already.
    pub fn enrol(&self) {
        let Some(folder) = &self.folder else { return };
        let subject = Subject::Process { folder: folder.clone() };
        let mut records = lock(&OWN_RECORDS);
        if records.get(&subject).is_none()
            && let Ok(record) = write(folder.join(format!("{PROCESS}{}.json", Uuid::new_v4())))
        {
            records.put(subject, record);
        }
    }

    /// Says that this process leads by `entry`. Saying it again touches no file, unless the clock has been stepped.
    pub fn note_term(&self, profile: &JsString, entry: &Entry) {
        let Some(path) = self.term_path(entry) else { return };
        self.enrol();
        let subject = Subject::Term { lease_file: self.lease_file.clone(), profile: profile.clone() };
        let mut records = lock(&OWN_RECORDS);
        if records.get(&subject).is_some_and(|record| record.is_current_at(&path)) {
            return;
        }
        records.pop(&subject);
        // Entries with no epoch can be alike, so an earlier leader may have used this name.
        _ = calls::unlink(&path);
        if let Ok(record) = write(path) {
            records.put(subject, record);
        }
    }

    pub fn evidence(&self, entry: &Entry) -> Evidence {
        let seen = self.look_for(entry);
        let liveness = match seen.as_ref().map(|seen| seen.liveness) {
            Some(Liveness::Alive) => Liveness::Alive,
            // An entry with no epoch may be a later process's, which only looks like the dead one's.
            Some(Liveness::Dead) if entry.leader_epoch.is_some() => Liveness::Dead,
            _ if self.is_left_from_an_earlier_boot(entry) => Liveness::Dead,
            _ => Liveness::Unknown,
        };
        Evidence { liveness, record: seen.map(|seen| seen.record) }
    }

    fn look_for(&self, entry: &Entry) -> Option<Sighting> {
        let mut watched = lock(&WATCHED);
        watched.take_if(|(file, leader, watch)| {
            file.as_os_str() != self.lease_file.as_os_str()
                || !leader.is_same_term(entry)
                || !watch.is_alive()
        });
        if let Some((.., watch)) = &*watched {
            return Some(Sighting { record: watch.record.clone(), liveness: Liveness::Alive });
        }
        let path = self.term_path(entry)?;
        let seen = Sighting::at(&path)?;
        *watched = Watch::begin(&path, &seen).map(|watch| (self.lease_file.clone(), entry.clone(), watch));
        Some(seen)
    }

    fn is_left_from_an_earlier_boot(&self, entry: &Entry) -> bool {
        // A heartbeat lapses by itself, and an entry with our own PID blocks nobody.
        entry.heartbeat_ms.is_none()
            && entry.pid != sys::own_pid()
            && Trace::of_entry(entry, &self.lease_file).is_some_and(Trace::is_from_an_earlier_boot)
    }

    /// The live processes, each once, though one that has loaded two copies of the addon has two records.
    pub fn processes(&self) -> Vec<ProcessRecord> {
        let paths = self.folder.iter().flat_map(|folder| paths_in(folder, PROCESS));
        let mut found: Vec<ProcessRecord> = Vec::new();
        for Sighting { record, liveness } in paths.filter_map(|path| Sighting::at(&path)) {
            let is_same = |known: &ProcessRecord| {
                known.holder == record.holder && known.addon_version == record.addon_version
            };
            if liveness == Liveness::Alive && !found.iter().any(is_same) {
                found.push(record);
            }
        }
        found.sort_by(|left, right| left.holder.pid.total_cmp(&right.holder.pid));
        found
    }

    /// The name is a digest of the members that stay the same during a term. It leaves out the lease file's
    /// path, which can differ between containers.
    fn term_path(&self, entry: &Entry) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{TERM}{:032x}.json", xxh3_128(entry.term().as_bytes()))))
    }
}

fn write(path: PathBuf) -> Result<OwnRecord> {
    let folder = parent(&path);
    make_own_folder(parent(folder), folder)?;
    sweep(folder);
    OwnRecord::write(path)
}

fn paths_in(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let names = calls::list(folder).unwrap_or_default();
    names.iter().filter(|name| name.starts_with(prefix)).map(|name| folder.join(name)).collect()
}

fn sweep(folder: &Path) {
    let mut spare = Vec::new();
    for prefix in [PROCESS, TERM] {
        for path in paths_in(folder, prefix) {
            match Sighting::at(&path).map(|seen| seen.liveness) {
                Some(Liveness::Alive) => {}
                Some(Liveness::Dead) if prefix == PROCESS => _ = calls::unlink(&path),
                _ => spare.push(path),
            }
        }
    }
    if spare.len() > KEPT {
        let modified = |path: &PathBuf| calls::stat(path, Links::Refuse).ok().map(|stamp| stamp.modified_ns);
        spare.sort_by_cached_key(|path| Reverse(modified(path)));
        spare[KEPT..].iter().for_each(|path| _ = calls::unlink(path));
    }
}
