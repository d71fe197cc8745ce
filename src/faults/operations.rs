//! Every operation that writes, each with the files that it starts from.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use super::{Host, ONE_ATTEMPT, Plant, UNFENCED, UNUSED_PID};
use crate::error::Result;
use crate::file::{Retry, parent, suffixed};
use crate::guard::{GuardOptions, with_guard};
use crate::json::Fragment;
use crate::lease::owners::OwnersFile;
use crate::lease::{AcquireOptions, Lease, LeaseOptions, Storage};
use crate::state::{SECTION_DEPTH, Section, StateFile, runtime_base};
use crate::threads::store::Store;
use crate::{json, sys};

pub struct Operation {
    pub name: String,
    pub place: &'static str,
    file: &'static str,
    pub old: Option<String>,
    dead_guards: &'static [Plant],
    pub run: fn(&Path) -> Result<()>,
}

pub struct Scene {
    pub folder: TempDir,
    pub file: PathBuf,
    pub guard: PathBuf,
}

pub const IN_A_HOST: &str = "tmp/telegram";
const ELSEWHERE: &str = "telegram";

const OWNERS: &str = "owners.json";
const STATE: &str = "state.json";
pub const PROVISION: &str = r#"{"id":"attempt","owner":"leader","instanceId":"pi","startedAtMs":1}"#;
const THREADS: &str = "threads.json";
const RECOVERY: &str = "threads.json.provision-recovery.json";

impl Operation {
    fn new(name: &str, file: &'static str, old: Option<String>, run: fn(&Path) -> Result<()>) -> Self {
        Self { name: format!("{name} on {file}"), place: ELSEWHERE, file, old, dead_guards: &[], run }
    }

    pub fn set_up_in(&self, root: &Path) -> Scene {
        let folder = tempfile::tempdir_in(root).unwrap();
        let file = folder.path().join(self.place).join(self.file);
        let base = if self.file == STATE { runtime_base(&file) } else { file.clone() };
        let guard = suffixed(&base, ".transaction");
        if let Some(old) = &self.old {
            std::fs::create_dir_all(parent(&guard)).unwrap();
            sys::create_private_file(&file).unwrap().write_all(old.as_bytes()).unwrap();
        }
        for (plant, suffix) in self.dead_guards.iter().zip(["", ".recovery", ".recovery.migration"]) {
            plant.at(&suffixed(&guard, suffix));
        }
        Scene { folder, file, guard }
    }
}

/// Each write, outside a host's layout and in it, and then each recovery of a guard.
pub fn all() -> Vec<Operation> {
    let in_a_host =
        |it: Operation| Operation { name: format!("{} in a host", it.name), place: IN_A_HOST, ..it };
    writes().into_iter().chain(writes().into_iter().map(in_a_host)).chain(recoveries()).collect()
}

fn writes() -> Vec<Operation> {
    let mut all = Vec::new();
    for file in [OWNERS, STATE] {
        all.extend([
            Operation::new("the first acquire", file, None, acquire),
            Operation::new("a takeover", file, led_by(UNUSED_PID, file), acquire),
            Operation::new("refresh", file, led_by(std::process::id(), file), refresh),
            Operation::new("release", file, led_by(std::process::id(), file), release),
        ]);
    }
    all.extend([
        Operation::new("a plain write", OWNERS, led_by(UNUSED_PID, OWNERS), write_owners),
        Operation::new("a mutation", STATE, led_by(UNUSED_PID, STATE), mutate),
        Operation::new("a reset", STATE, Some(r#"{"version":2,"prof"#.to_owned()), reset),
        Operation::new("the first persist", THREADS, None, persist),
        Operation::new(
            "a persist",
            THREADS,
            Some(r#"{"version":1,"bot":{"lastSlot":"C"}}"#.to_owned()),
            persist,
        ),
        Operation::new("a persist over damage", THREADS, Some(r#"{"version":1,"thr"#.to_owned()), persist),
        Operation::new("a note", RECOVERY, Some(r#"{"earlier":{}}"#.to_owned()), note_recovery),
        Operation::new("a note over damage", RECOVERY, Some(r#"{"earl"#.to_owned()), note_recovery),
    ]);
    all
}

fn recoveries() -> Vec<Operation> {
    let mut all = Vec::new();
    for dead_guards in [
        &[Plant::Folder][..],
        &[Plant::Marker],
        &[Plant::EmptyFolder],
        &[Plant::Folder, Plant::Folder],
        &[Plant::SingleFile],
        &[Plant::SingleFile, Plant::SingleFile, Plant::Folder],
    ] {
        let name = format!("recovery from {dead_guards:?}");
        all.push(Operation {
            dead_guards,
            ..Operation::new(&name, OWNERS, led_by(UNUSED_PID, OWNERS), recover)
        });
    }
    all
}

fn led_by(pid: u32, file: &str) -> Option<String> {
    let entry =
        format!(r#"{{"pid":{pid},"instanceId":"pi","heartbeatMs":1,"journalPath":"/srv/inbox.json"}}"#);
    Some(match file {
        STATE => format!(r#"{{"version":2,"profiles":{{"default":{{"transport":{entry}}}}}}}"#),
        _ => format!(r#"{{"default":{entry}}}"#),
    })
}

fn lease(path: &Path) -> Lease {
    let storage = if path.ends_with(STATE) { Storage::state(path) } else { Storage::owners(path) };
    let options = LeaseOptions {
        pid: sys::own_pid(),
        is_simulated: false,
        instance_id: Some("pi".into()),
        bus_socket_path: None,
        bus_secret: None,
        serial: 1.0,
        writes_heartbeats: true,
        stale_heartbeat_ms: None,
        legacy_path: None,
    };
    Lease::new(storage, options)
}

/// Opens the file's transaction, as `js/locks` does.
fn guarded(path: &Path, operation: impl FnOnce() -> Result<()>) -> Result<()> {
    let base = if path.ends_with(STATE) { runtime_base(path) } else { path.to_owned() };
    with_guard(&crate::guard::path_for(&base), GuardOptions::new(&Host), operation)
}

fn take(lease: &Lease) -> Result<()> {
    let options = AcquireOptions {
        cwd: &|| Ok(Some("/srv/app".into())),
        create_journal_path: &|| Ok(Some("/srv/inbox.json".into())),
        force: false,
        election: false,
        expected_leader: None,
        unresponsive_leader: None,
    };
    lease.acquire(&Host, &"default".into(), UNFENCED, &options).map(drop)
}

fn acquire(path: &Path) -> Result<()> {
    guarded(path, || take(&lease(path)))
}

fn refresh(path: &Path) -> Result<()> {
    let check = |is_held: bool| assert!(is_held, "a failed call passed for a lost lease");
    guarded(path, || lease(path).refresh(&Host, &"default".into(), UNFENCED, None).map(check))
}

/// `take` finds the entry to be its own, and writes nothing.
fn release(path: &Path) -> Result<()> {
    let lease = lease(path);
    guarded(path, || take(&lease).and_then(|()| lease.release(&Host, &"default".into(), UNFENCED).map(drop)))
}

fn write_owners(path: &Path) -> Result<()> {
    OwnersFile::new(path).write(r#"{"work":{"journalPath":"/srv/work.json"}}"#.to_owned())
}

/// The wait is short, since a guard that cannot be read is waited for to the end.
fn recover(path: &Path) -> Result<()> {
    let options = GuardOptions { wait: Retry { attempts: 3, ..ONE_ATTEMPT }, ..GuardOptions::new(&Host) };
    with_guard(&suffixed(path, ".transaction"), options, || write_owners(path))
}

fn mutate(path: &Path) -> Result<()> {
    let value = Fragment::from_value(&"new", SECTION_DEPTH)?;
    let state = StateFile::new(path);
    guarded(path, || state.mutate(&"default".into(), Section::Workspace, UNFENCED, |_| Ok((Some(value), ()))))
}

fn reset(path: &Path) -> Result<()> {
    guarded(path, || StateFile::new(path).reset_if_damaged(&|_, _| Ok(true), UNFENCED.fence).map(drop))
}

/// The steps that `js/threads/thread-file.ts` takes.
fn persist(path: &Path) -> Result<()> {
    let store = Arc::new(Store::new(path.to_owned()));
    let provision = json::from_text(PROVISION)?;
    store.edit(|threads| {
        threads.put_provision(provision);
        Some(())
    });
    let draft = store.draft(Default::default(), 2000.0)?;
    let staged = draft.stage()?.expect("the file does not have the edit");
    staged.commit(&Host)?.expect("a failed call passed for another writer").settle().map(drop)
}

fn note_recovery(path: &Path) -> Result<()> {
    let (provision, target) = (json::from_text(PROVISION)?, json::from_text(r#"{"chatId":1,"threadId":2}"#)?);
    Store::new(path.with_file_name(THREADS)).note_topic(&Host, provision, target).map(drop)
}
