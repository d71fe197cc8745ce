//! Loading and persisting.

use napi::bindgen_prelude::{AsyncTask, Function};
use napi_derive::napi;

use super::ThreadStore;
use super::crossing::read;
use super::task::{Work, spawn};
use crate::binding::call::{CreateError, invoke, run};
use crate::binding::guard::GuardCallbacks;
use crate::threads::store::{PublishedDraft, StagedDraft, UnsavedEdits};
use crate::threads::thread_file::StatusTexts;

#[napi]
impl ThreadStore {
    #[napi(catch_unwind)]
    pub fn has_unsaved_edits(&self) -> bool {
        self.store.has_unsaved_edits()
    }

    #[napi(catch_unwind)]
    pub fn drop_to_checkpoint(&self) {
        self.store.drop_to_checkpoint();
    }

    #[napi(catch_unwind)]
    pub fn push_checkpoint(&self) {
        self.store.push_checkpoint();
    }

    #[napi(catch_unwind)]
    pub fn pop_checkpoint(&self) {
        self.store.pop_checkpoint();
    }

    /// Returns a promise only if the file has to be read.
    #[napi(catch_unwind, ts_return_type = "Promise<unknown> | null")]
    pub fn prefetch(&self) -> Option<AsyncTask<Work<()>>> {
        let store = self.store.clone();
        (!store.is_cached()).then(|| {
            spawn(move || {
                store.prefetch();
                Ok(())
            })
        })
    }

    #[napi(catch_unwind)]
    pub fn load(
        &self,
        create_error: CreateError,
        unsaved: UnsavedEdits,
        clock: Function<(), f64>,
    ) -> napi::Result<()> {
        run(create_error, || self.store.load(unsaved, || invoke(&clock, ())))
    }

    /// Drafts the next version now, and stages it on a worker thread. Gives `null` if it is saved already.
    #[napi(catch_unwind, ts_return_type = "Promise<StagedWrite | null | Failure>")]
    pub fn draft_and_stage(
        &self,
        create_error: CreateError,
        status: StatusTexts,
        now_ms: f64,
    ) -> napi::Result<AsyncTask<Work<Option<StagedWrite>>>> {
        let draft = run(create_error, || self.store.draft(status, now_ms))?;
        Ok(spawn(|| Ok(draft.stage()?.map(|it| StagedWrite { staged: Some(it), published: None }))))
    }

    #[napi(catch_unwind)]
    pub fn note_topic(
        &self,
        create_error: CreateError,
        callbacks: GuardCallbacks,
        provision: String,
        target: String,
    ) -> napi::Result<bool> {
        run(create_error, || self.store.note_topic(&callbacks, read(&provision)?, read(&target)?))
    }
}

/// The rest of a persist. At most one of the two is present.
#[napi]
pub struct StagedWrite {
    staged: Option<StagedDraft>,
    published: Option<PublishedDraft>,
}

#[napi]
impl StagedWrite {
    /// Renames the file into place, once. Returns false if another writer got in first.
    #[napi(catch_unwind)]
    pub fn commit(&mut self, create_error: CreateError, callbacks: GuardCallbacks) -> napi::Result<bool> {
        if let Some(staged) = self.staged.take() {
            self.published = run(create_error, || staged.commit(&callbacks))?;
        }
        Ok(self.published.is_some())
    }

    /// Settles the file if it was committed, and removes it if not. Returns a promise only if that has to wait
    /// for the disk.
    #[napi(catch_unwind, ts_return_type = "Promise<undefined | Failure> | null")]
    pub fn finish(&mut self) -> Option<AsyncTask<Work<()>>> {
        self.staged = None;
        let published = self.published.take().filter(PublishedDraft::must_wait)?;
        Some(spawn(|| published.settle().map(drop)))
    }
}
