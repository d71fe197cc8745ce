//! A persist, as three types: a [`Draft`] is staged on a worker thread, the [`StagedDraft`] is committed on
//! the event loop under the caller's lease, and the [`PublishedDraft`] is settled on a worker thread.

use std::sync::Arc;

use super::{State, Store, UnsavedEdits, Version};
use crate::error::{Error, Result};
use crate::file::{Published, Snapshot, Staged, damaged};
use crate::guard::{GuardHost, GuardOptions, with_guard};
use crate::threads::thread_file::{StatusTexts, ThreadFile, after_its_time, print};

/// What is to be written, and the version of the file that it may replace.
pub struct Draft {
    store: Arc<Store>,
    replaces: Arc<Snapshot<ThreadFile>>,
    version: Version,
    base_id: Option<u64>,
    status: StatusTexts,
    now_ms: f64,
}

/// A draft under a temporary name. Dropping it removes that file.
pub struct StagedDraft {
    draft: Draft,
    file: Staged<ThreadFile>,
}

pub type PublishedDraft = Published<ThreadFile>;

impl Store {
    /// Merges the unsaved edits with the file's current version, and captures the table to write.
    pub fn draft(self: &Arc<Self>, status: StatusTexts, now_ms: f64) -> Result<Draft> {
        let replaces = self.read_file()?;
        let has_threads = match replaces.document() {
            // A file that is not JSON, or is gone, has nothing to merge. The table in memory replaces it.
            Err(Error::Syntax(_)) => false,
            other => other.map(|_| replaces.contents.is_some())?,
        };
        if has_threads && self.state().base_id != Some(replaces.id) {
            self.take_on(&replaces, UnsavedEdits::Keep, now_ms)?;
        }
        let mut state = self.state();
        state.ours.threads.drop_expired(now_ms);
        let (version, base_id) = (state.ours.clone(), state.base_id);
        Ok(Draft { store: self.clone(), replaces, version, base_id, status, now_ms })
    }
}

impl Draft {
    fn note_saved(&self, state: &mut State, file: &Snapshot<ThreadFile>) {
        (state.base, state.base_id) = (self.version.clone(), Some(file.id));
    }

    /// Writes the draft to a temporary file. Returns `None` if the file says the same already.
    pub fn stage(self) -> Result<Option<StagedDraft>> {
        let (old, threads) = (self.replaces.document().ok(), &self.version.threads);
        let bytes = print(threads, &self.status, self.now_ms).map_err(|error| error.at(self.store.path()))?;
        if let Some(contents) = self.replaces.contents.as_ref().filter(|_| !self.replaces.is_restored) {
            if old.is_some() && after_its_time(&bytes) == after_its_time(&contents.bytes) {
                self.store.file.settle_unchanged()?;
                // A load may have taken on a later version since the draft was made, and that must stay the base.
                let mut state = self.store.state();
                if state.base_id == self.base_id {
                    self.note_saved(&mut state, &self.replaces);
                }
                return Ok(None);
            }
            if old.is_none_or(|old| old.is_lossy) {
                damaged::keep_copy(self.store.path(), &contents.bytes)?;
            }
        }
        let file = self.store.file.stage(bytes, ThreadFile::printed(threads, &self.status, old)?)?;
        Ok(Some(StagedDraft { draft: self, file }))
    }
}

impl StagedDraft {
    /// Returns `None`, and publishes nothing, if the file has changed since the draft was made.
    ///
    /// The check and the rename are under a guard of their own, so writers exclude each other with or
    /// without a lease. No caller's code runs under it and no other guard is taken, so it cannot deadlock.
    pub fn commit(self, host: &dyn GuardHost) -> Result<Option<PublishedDraft>> {
        let Self { draft, file } = self;
        let guard = crate::threads::thread_file::commit_guard(file.target());
        with_guard(&guard, GuardOptions::new(host), || {
            let current = draft.store.read_file()?;
            let are_absent = current.contents.is_none() && draft.replaces.contents.is_none();
            if current.id != draft.replaces.id && !are_absent {
                return Ok(None);
            }
            let published = file.publish()?;
            draft.note_saved(&mut draft.store.state(), &published.snapshot);
            Ok(Some(published))
        })
    }
}
