//! Loading and persisting. Each state of a persist is a class whose one step uses it up.

use napi::bindgen_prelude::AsyncTask;
use napi_derive::napi;

use super::ThreadStore;
use super::crossing::read;
use super::task::{Work, spawn};
use crate::binding::call::{CreateError, run};
use crate::binding::guard::GuardCallbacks;
use crate::threads::store::{self, UnsavedEdits};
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

    #[napi(catch_unwind)]
    pub fn peek(&self) -> bool {
        self.store.peek()
    }

    #[napi(catch_unwind, ts_return_type = "Promise<undefined | Failure>")]
    pub fn read(&self) -> AsyncTask<Work<()>> {
        let store = self.store.clone();
        spawn(move || store.read())
    }

    #[napi(catch_unwind)]
    pub fn has_seen_json(&self) -> bool {
        self.store.has_seen_json()
    }

    #[napi(catch_unwind)]
    pub fn load(&self, create_error: CreateError, unsaved: UnsavedEdits, now_ms: f64) -> napi::Result<()> {
        run(create_error, || self.store.load(unsaved, now_ms))
    }

    #[napi(catch_unwind)]
    pub fn draft(
        &self,
        create_error: CreateError,
        status: StatusTexts,
        now_ms: f64,
    ) -> napi::Result<Option<Draft>> {
        run(create_error, || Ok(self.store.draft(status, now_ms)?.map(|draft| Draft(Some(draft)))))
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

fn use_up<T>(state: &mut Option<T>) -> napi::Result<T> {
    state.take().ok_or_else(|| napi::Error::from_reason("This step of the persist has been taken already."))
}

#[napi]
pub struct Draft(Option<store::Draft>);

#[napi]
impl Draft {
    #[napi(catch_unwind, ts_return_type = "Promise<StagedDraft | null | Failure>")]
    pub fn stage(&mut self) -> napi::Result<AsyncTask<Work<Option<StagedDraft>>>> {
        let draft = use_up(&mut self.0)?;
        Ok(spawn(|| Ok(draft.stage()?.map(|staged| StagedDraft(Some(staged))))))
    }
}

#[napi]
pub struct StagedDraft(Option<store::StagedDraft>);

#[napi]
impl StagedDraft {
    #[napi(catch_unwind)]
    pub fn commit(
        &mut self,
        create_error: CreateError,
        callbacks: GuardCallbacks,
    ) -> napi::Result<Option<PublishedDraft>> {
        let staged = use_up(&mut self.0)?;
        let published = run(create_error, || staged.commit(&callbacks))?;
        Ok(published.map(|published| PublishedDraft(Some(published))))
    }

    /// Removes the temporary file, unless it was committed.
    #[napi(catch_unwind)]
    pub fn discard(&mut self) {
        self.0 = None;
    }
}

#[napi]
pub struct PublishedDraft(Option<store::PublishedDraft>);

#[napi]
impl PublishedDraft {
    /// Returns a promise only if it has to wait for the disk.
    #[napi(catch_unwind, ts_return_type = "Promise<undefined | Failure> | null")]
    pub fn settle(&mut self, create_error: CreateError) -> napi::Result<Option<AsyncTask<Work<()>>>> {
        let published = use_up(&mut self.0)?;
        if published.must_wait() {
            return Ok(Some(spawn(|| published.settle().map(drop))));
        }
        run(create_error, || published.settle().map(|_| None))
    }
}
