//! One thread file, and the table in memory that is kept in step with it.
//!
//! The store holds two versions of the table: `base`, which is the file as it was last loaded or written, and
//! `ours`, which is `base` with the unsaved edits. If the file changes, those edits are applied to the new version.
//!
//! JavaScript drives loads and persists, because it awaits between their steps. `persist.rs` has a persist's.

mod persist;
#[cfg(all(test, unix))]
mod tests;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

pub use persist::{PublishedDraft, StagedDraft};

use super::entries::{Provision, Target};
use super::merge::{SlotWinner, merge};
use super::recovery::RecoveryFile;
use super::table::Threads;
use super::thread_file::ThreadFile;
use crate::error::{Error, Result};
use crate::file::{CachedFile, Snapshot, lock};
use crate::guard::GuardHost;
use crate::json::Fragment;

pub struct Store {
    file: CachedFile<ThreadFile>,
    recovery_file: RecoveryFile,
    state: Mutex<State>,
}

/// The table as it was after a number of edits.
#[derive(Clone, Default)]
struct Version {
    threads: Arc<Threads>,
    edits: u64,
}

#[derive(Default)]
struct State {
    base: Version,
    /// The snapshot that `base` came from, once there has been a load or a persist.
    base_id: Option<u64>,
    ours: Version,
    /// `ours` as it was when each queued refresh or persist was called, oldest first. Such a call may
    /// give up the edits made before it, and must keep those made while it waited.
    checkpoints: VecDeque<Version>,
    /// Goes up whenever the records or the bot's state may have changed.
    revision: u32,
    roster: Option<Arc<Fragment>>,
}

impl State {
    fn has_unsaved_edits(&self) -> bool {
        self.ours.edits > self.base.edits
    }

    /// Edits up to this version are saved or given up. Later ones are carried over.
    fn kept_from(&self, unsaved: UnsavedEdits) -> Version {
        let checkpoint = self.checkpoints.front().filter(|_| unsaved == UnsavedEdits::DropToCheckpoint);
        checkpoint.filter(|it| it.edits > self.base.edits).unwrap_or(&self.base).clone()
    }

    /// Makes `onto` the base, and carries over the edits that were made after `from`.
    fn rebase(&mut self, from: Version, onto: Arc<Threads>) {
        let before = self.ours.threads.clone();
        let slot_winner = if self.base_id.is_some() { SlotWinner::Theirs } else { SlotWinner::Ours };
        for version in self.checkpoints.iter_mut().chain([&mut self.ours]) {
            let has_later_edits = version.edits > from.edits;
            version.threads = if has_later_edits {
                merge(&from.threads, &version.threads, &onto, slot_winner).into()
            } else {
                onto.clone()
            };
        }
        self.revision = self.revision.wrapping_add((!Arc::ptr_eq(&before, &self.ours.threads)).into());
        self.base = Version { threads: onto, edits: from.edits };
    }
}

/// What a load does with unsaved edits.
#[derive(Clone, Copy, PartialEq)]
#[napi_derive::napi(string_enum = "kebab-case")]
pub enum UnsavedEdits {
    Keep,
    /// Gives up those that were made before the oldest checkpoint.
    DropToCheckpoint,
}

impl Store {
    pub fn new(path: PathBuf) -> Self {
        let recovery_file = RecoveryFile::beside(&path);
        Self { file: CachedFile::new(path), recovery_file, state: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn threads(&self) -> Arc<Threads> {
        self.state().ours.threads.clone()
    }

    pub fn revision(&self) -> u32 {
        self.state().revision
    }

    pub fn has_unsaved_edits(&self) -> bool {
        self.state().has_unsaved_edits()
    }

    /// The `liveRoster` that the file had at the last load.
    pub fn roster(&self) -> Option<String> {
        self.state().roster.as_ref().map(|roster| roster.source().to_owned())
    }

    /// Makes an edit, which returns `None` if it changed nothing.
    pub fn edit<T>(&self, edit: impl FnOnce(&mut Threads) -> Option<T>) -> Option<T> {
        let state = &mut *self.state();
        let result = edit(Arc::make_mut(&mut state.ours.threads))?;
        state.ours.edits += 1;
        state.revision = state.revision.wrapping_add(1);
        Some(result)
    }

    /// Notes a provision's topic in the recovery file, and returns whether this store has the provision.
    pub fn note_topic(&self, host: &dyn GuardHost, provision: Provision, target: Target) -> Result<bool> {
        let apply = self.recovery_file.add(host, provision, target)?;
        Ok(apply(&mut self.state().ours.threads))
    }

    pub fn push_checkpoint(&self) {
        let state = &mut *self.state();
        state.checkpoints.push_back(state.ours.clone());
    }

    pub fn pop_checkpoint(&self) {
        self.state().checkpoints.pop_front();
    }

    /// Gives up the edits made before the oldest checkpoint, even if the file cannot be read.
    pub fn drop_to_checkpoint(&self) {
        let state = &mut *self.state();
        state.rebase(state.kept_from(UnsavedEdits::DropToCheckpoint), state.base.threads.clone());
    }

    /// Whether one `stat` shows that the file need not be read again.
    pub fn is_cached(&self) -> bool {
        self.file.is_cached()
    }

    /// Reads the file into its cache, so that a worker thread can do the slow part of the next load or draft.
    /// That step meets any error again.
    pub fn prefetch(&self) {
        _ = self.file.read();
    }

    fn read_file(&self) -> Result<Arc<Snapshot<ThreadFile>>> {
        match self.file.read() {
            Err(error) if error.is_missing_path() => Ok(Snapshot::absent()),
            other => other,
        }
    }

    /// Makes the file's current version the new `base`. A file of a newer format loads as empty, as in
    /// pi-telegram.
    pub fn load(&self, unsaved: UnsavedEdits, clock: impl FnOnce() -> Result<f64>) -> Result<()> {
        let current = self.read_file()?;
        // Like pi-telegram, call the clock only if there is a file, whose entries could have expired.
        let is_json = current.contents.is_some() && !matches!(current.document(), Err(Error::Syntax(_)));
        self.take_on(&current, unsaved, if is_json { clock()? } else { 0.0 })
    }

    fn take_on(&self, file: &Snapshot<ThreadFile>, unsaved: UnsavedEdits, now_ms: f64) -> Result<()> {
        let content = match file.document() {
            Err(Error::NewerThreadFile { .. }) => &ThreadFile::default(),
            other => other?,
        };
        let mut theirs = content.threads.clone();
        theirs.drop_expired(now_ms);
        self.recovery_file.apply_to(&mut theirs)?;
        let state = &mut *self.state();
        state.rebase(state.kept_from(unsaved), theirs);
        (state.base_id, state.roster) = (Some(file.id), content.roster.clone());
        Ok(())
    }
}
