//! A persist, as three types: a [`Draft`] is staged on a worker thread, the [`StagedDraft`] is committed on
//! the event loop under the caller's lease, and the [`PublishedDraft`] is settled on a worker thread.

use std::sync::Arc;

use super::{Store, UnsavedEdits, Version};
use crate::error::{Error, Result};
use crate::file::{Published, Snapshot, Staged, damaged};
use crate::guard::{GuardHost, GuardOptions, with_guard};
use crate::threads::thread_file::{StatusTexts, ThreadFile};

/// What is to be written, and the version of the file that it may replace.
pub struct Draft {
    store: Arc<Store>,
    replaces: Arc<Snapshot<ThreadFile>>,
    version: Version,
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
    /// Returns `None` if this store has written exactly that already.
    pub fn draft(self: &Arc<Self>, status: StatusTexts, now_ms: f64) -> Result<Option<Draft>> {
        let replaces = self.read_file()?;
        let content = match replaces.document() {
            // A file that is not JSON, or is gone, has nothing to merge. The table in memory replaces it.
            Err(Error::Syntax(_)) => None,
            other => Some(other?).filter(|_| replaces.contents.is_some()),
        };
        if content.is_some() && self.state().base_id != Some(replaces.id) {
            self.take_on(&replaces, UnsavedEdits::Keep, now_ms)?;
        }
        self.state().ours.threads.drop_expired(now_ms);
        let version = self.state().ours.clone();
        let printed_from = content.and_then(|content| content.printed_from.as_ref());
        let is_saved =
            printed_from.is_some_and(|printed| (&printed.0, &printed.1) == (&version.threads, &status));
        let draft = Draft { store: self.clone(), replaces: replaces.clone(), version, status, now_ms };
        if is_saved {
            self.file.settle_unchanged()?;
            draft.note_saved(&replaces);
        }
        Ok((!is_saved).then_some(draft))
    }
}

impl Draft {
    fn print(&self, now_ms: f64) -> Result<(Vec<u8>, ThreadFile)> {
        let printed =
            ThreadFile::next(self.replaces.document().ok(), &self.version.threads, &self.status, now_ms);
        printed.map_err(|error| error.at(self.store.path()))
    }

    fn note_saved(&self, file: &Snapshot<ThreadFile>) {
        let mut state = self.store.state();
        (state.base, state.base_id) = (self.version.clone(), Some(file.id));
    }

    /// Writes the draft to a temporary file. Returns `None` if another store has already written the same
    /// text, apart from `writtenAtMs`.
    pub fn stage(self) -> Result<Option<StagedDraft>> {
        let old = self.replaces.document();
        if let Some(contents) = self.replaces.contents.as_ref().filter(|_| !self.replaces.is_restored) {
            if let Ok(old) = &old
                && old.printed_from.is_none()
                && old.threads == self.version.threads
                && self.print(old.written_at_ms)?.0 == contents.bytes
            {
                self.store.file.settle_unchanged()?;
                self.note_saved(&self.replaces);
                return Ok(None);
            }
            if old.is_err() || old.is_ok_and(|old| old.is_lossy) {
                damaged::keep_copy(self.store.path(), &contents.bytes)?;
            }
        }
        let (bytes, next) = self.print(self.now_ms)?;
        let file = self.store.file.stage(bytes, next)?;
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
            draft.note_saved(&published.snapshot);
            Ok(Some(published))
        })
    }
}
