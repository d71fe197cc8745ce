use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::*;
use crate::error::Error;
use crate::faults::Host;
use crate::file::damaged;
use crate::threads::bindings::List;
use crate::threads::tests::{NOW_MS, after, clock, entry, parsed, target, threads, upsert};

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("state.json")
    }

    fn loaded(&self) -> Store {
        let store = Store::new(self.path());
        store.read().unwrap();
        store.adopt(0, &clock).unwrap();
        store
    }

    /// Binds a thread through a store of its own.
    fn bind(&self, thread: u32) {
        let other = Store::new(self.path());
        other.change(follower(thread));
        persist(&other);
    }

    fn threads(&self) -> Vec<u32> {
        threads(&self.loaded().bindings())
    }

    fn damaged_copies(&self) -> Vec<String> {
        let copies = damaged::copies(&self.path()).unwrap();
        copies.iter().map(|(_, path)| fs::read_to_string(path).unwrap()).collect()
    }
}

fn follower(thread: u32) -> Change {
    upsert(&thread.to_string(), thread, "{}")
}

/// The steps of a persist before its commit.
fn stage(store: &Store) -> Result<()> {
    store.read()?;
    store.catch_up(&clock)?;
    if store.plan(Vec::new(), NOW_MS) { store.stage() } else { Ok(()) }
}

fn persist(store: &Store) {
    stage(store).unwrap();
    assert!(store.commit().unwrap());
}

#[test]
fn a_commit_is_refused_when_another_writer_got_in_first_and_the_next_keeps_both() {
    let folder = Folder::new();
    let store = folder.loaded();
    store.change(follower(1));
    stage(&store).unwrap();
    folder.bind(2);
    assert!(!store.commit().unwrap());
    assert_eq!(folder.threads(), [2]);
    persist(&store);
    assert_eq!(folder.threads(), [2, 1]);
}

#[test]
fn a_change_after_the_plan_stays_unsaved() {
    let folder = Folder::new();
    let store = folder.loaded();
    store.change(follower(1));
    stage(&store).unwrap();
    store.change(follower(2));
    assert!(store.commit().unwrap() && store.has_unsaved_changes());
    assert_eq!(folder.threads(), [1]);
    persist(&store);
    assert!(!store.has_unsaved_changes());
    assert_eq!(folder.threads(), [1, 2]);
}

#[test]
fn a_load_that_read_before_a_commit_does_not_undo_it() {
    let folder = Folder::new();
    let store = folder.loaded();
    store.change(follower(1));
    stage(&store).unwrap();
    store.read().unwrap();
    assert!(store.commit().unwrap());
    store.adopt(0, &clock).unwrap();
    assert_eq!(threads(&store.bindings()), [1]);
}

#[test]
fn a_load_that_read_before_a_recovery_note_does_not_undo_it() {
    let folder = Folder::new();
    let store = folder.loaded();
    let attempt = parsed(r#"{"id":"p","owner":"leader","instanceId":"a","startedAtMs":1}"#);
    store.change(Change::Put(List::Provisions, attempt.clone()));
    persist(&store);
    store.read().unwrap();
    assert!(store.record_recovery(&Host, &attempt, entry(7, "{}").get("target")).unwrap());
    store.adopt(0, &clock).unwrap();
    assert_eq!(Target::of(&store.bindings().list(List::Provisions)[0]), target(7));
}

#[test]
fn a_reload_gives_up_the_changes_up_to_its_mark_and_no_others() {
    let folder = Folder::new();
    let store = folder.loaded();
    store.change(follower(1));
    let mark = store.mark();
    store.change(follower(2));
    store.adopt(mark, &clock).unwrap();
    assert_eq!(threads(&store.bindings()), [2]);
}

#[test]
fn unsaved_changes_spare_a_load_only_after_the_first() {
    let folder = Folder::new();
    let stores = [Store::new(folder.path()), folder.loaded()];
    stores.iter().for_each(|store| _ = store.change(follower(1)));
    assert_eq!(stores.map(|store| store.needs_load()), [true, false]);
}

#[test]
fn nothing_is_staged_for_a_file_that_says_the_same_in_another_layout() {
    let folder = Folder::new();
    let store = folder.loaded();
    store.change(Change::SetBot(parsed("{}")));
    persist(&store);
    let compact = fs::read_to_string(folder.path()).unwrap().replace([' ', '\n'], "").replace("1000", "7");
    fs::write(folder.path(), compact).unwrap();
    stage(&store).unwrap();
    assert!(!store.is_staged());
}

#[test]
fn a_dropped_stage_leaves_no_file_and_keeps_the_changes() {
    let folder = Folder::new();
    let store = folder.loaded();
    store.change(follower(1));
    stage(&store).unwrap();
    store.drop_staged();
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 0);
    assert!(store.has_unsaved_changes());
}

#[test]
fn a_newer_version_is_never_staged_over() {
    let folder = Folder::new();
    fs::write(folder.path(), r#"{"version":2}"#).unwrap();
    let store = folder.loaded();
    store.change(follower(1));
    assert!(matches!(stage(&store), Err(Error::NewerThreadFile { version: 2.0, .. })));
}

#[test]
fn only_a_file_that_was_not_wholly_understood_is_copied_before_it_is_replaced() {
    let folder = Folder::new();
    let lossy = ["{", r#"{"version":0}"#, r#"{"version":1,"threads":[7]}"#, r#"{"version":1,"later":[]}"#];
    for text in lossy.into_iter().chain([r#"{"version":1,"runtime":{},"threads":null}"#]) {
        fs::write(folder.path(), text).unwrap();
        folder.bind(1);
    }
    assert_eq!(folder.damaged_copies(), lossy);
}

fn change((kind, thread, other): (u8, u32, u32)) -> Change {
    match kind {
        0 => Change::MarkOffline { instance_id: Some(other.to_string().into()) },
        1 => Change::Rename { target: target(thread), name: format!("N{other}").into(), now_ms: 3.0 },
        2 => Change::MarkStale {
            target: target(thread),
            sync_status: "closed".into(),
            error: Json::Null,
            now_ms: 3.0,
        },
        3 => Change::Reserve(entry(thread, &format!(r#"{{"slot":"{other}","reason":"r"}}"#))),
        4 => Change::RemoveReservation(target(thread)),
        _ => upsert(&other.to_string(), thread, "{}"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_journal_long_enough_to_be_compacted_still_replays_to_the_same_threads(
        steps in prop::collection::vec((0..8u8, 0..6u32, 0..6u32), 1100..1300),
    ) {
        let folder = Folder::new();
        let store = folder.loaded();
        steps.iter().for_each(|step| _ = store.change(change(*step)));
        store.adopt(0, &clock).unwrap();
        let (replayed, expected) = (store.bindings(), after(steps.into_iter().map(change)));
        prop_assert_eq!(replayed.records.len(), expected.records.len());
        for (key, record) in &expected.records {
            prop_assert_eq!(replayed.records[key].fields(), record.fields());
        }
        prop_assert_eq!(replayed.list(List::Reservations), expected.list(List::Reservations));
    }
}
