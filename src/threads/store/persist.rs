//! From memory to the file: plan, stage, commit.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::{State, Store};
use crate::error::{Error, Result};
use crate::file::{Snapshot, Staged, calls, damaged, parent};
use crate::sys::{KernelLock, Links};
use crate::threads::Clock;
use crate::threads::bindings::Bindings;
use crate::threads::thread_file::{Content, StatusTexts, ThreadFile};

/// The persist under way. JavaScript runs them one at a time.
#[derive(Default)]
pub struct Writing {
    planned: Option<Plan>,
    staged: Option<(Plan, Staged<ThreadFile>)>,
    /// A snapshot's id, and the revision and status that it is known to hold.
    saved: Option<(u64, u64, StatusTexts)>,
}

struct Plan {
    replaces: Arc<Snapshot<ThreadFile>>,
    bindings: Arc<Bindings>,
    revision: u64,
    mark: u64,
    status: StatusTexts,
    now_ms: f64,
    has_changes: bool,
}

impl State {
    fn note_saved(&mut self, plan: Plan, snapshot_id: u64) {
        self.journal.forget_through(plan.mark);
        self.base = Some(snapshot_id);
        self.writing.saved = Some((snapshot_id, plan.revision, plan.status));
    }
}

impl Store {
    /// Brings the bindings up to the version that was read last.
    pub fn catch_up(&self, clock: Clock) -> Result<()> {
        let (file, is_clean, base) = {
            let state = self.state();
            (state.readings.file.clone(), state.journal.is_empty(), state.base)
        };
        // A file that has been deleted or damaged has nothing to add to what memory holds.
        let is_usable = || file.document.content().is_ok_and(|content| content.is_supported());
        if is_clean || (base != Some(file.id) && is_usable()) {
            self.adopt(0, clock)?;
        }
        match file.document.is_parsed().then(|| file.document.content().map(Content::newer_version)) {
            Some(Ok(Some(version))) => {
                Err(Error::NewerThreadFile { path: self.file.path().to_owned(), version })
            }
            // Past a limit is not the same as damaged: the file may be whole.
            Some(Err(error @ Error::TooDeep { .. })) => Err(error),
            _ => Ok(()),
        }
    }

    /// Fixes what is to be written. Returns false if the file is known to say that already.
    pub fn plan(&self, status: StatusTexts, now_ms: f64) -> bool {
        let state = &mut *self.state();
        state.set_bindings(state.bindings.clone().without_expired(now_ms));
        let (replaces, revision) = (state.readings.file.clone(), state.revision);
        let is_saved = |saved: &(u64, u64, StatusTexts)| {
            (saved.0, saved.1, &saved.2) == (replaces.id, revision, &status)
        };
        if state.writing.saved.as_ref().is_some_and(is_saved) {
            return false;
        }
        let (bindings, mark, has_changes) =
            (state.bindings.clone(), state.journal.mark(), !state.journal.is_empty());
        state.writing.planned =
            Some(Plan { replaces, bindings, revision, mark, status, now_ms, has_changes });
        true
    }

    /// Writes the planned version under a temporary name, unless the file turns out to say the same.
    pub fn stage(&self) -> Result<()> {
        let path = self.file.path();
        let Some(plan) = self.state().writing.planned.take() else { return Ok(()) };
        let old = plan.replaces.clone();
        let next =
            old.document.next(&plan.bindings, &plan.status, plan.now_ms).map_err(|error| error.at(path))?;
        if next.says_the_same_as(&old.document) {
            self.state().note_saved(plan, old.id);
            return Ok(());
        }
        if let Some(contents) = old.contents.as_ref().filter(|_| old.document.is_partly_lost_to(&next)) {
            damaged::keep_copy(path, &contents.bytes)?;
        }
        let text = next.members()?.to_file_text().map_err(|error| error.at(path))?;
        if !plan.has_changes {
            // Status writes come in runs, and each begins by loading what the last one wrote.
            _ = next.content();
        }
        let staged = self.file.stage(text, next)?;
        self.state().writing.staged = Some((plan, staged));
        Ok(())
    }

    pub fn is_staged(&self) -> bool {
        self.state().writing.staged.is_some()
    }

    pub fn drop_staged(&self) {
        self.state().writing.staged = None;
    }

    /// Publishes the staged version. Returns false, and drops it, if the file has changed since.
    pub fn commit(&self) -> Result<bool> {
        let Some((plan, staged)) = self.state().writing.staged.take() else { return Ok(true) };
        let _turn = take_turn(parent(staged.target()));
        let current = self.read_file()?;
        if current.id != plan.replaces.id && (current.contents.is_some() || plan.replaces.contents.is_some())
        {
            return Ok(false);
        }
        let published = staged.publish()?.settle()?;
        let mut state = self.state();
        state.note_saved(plan, published.id);
        state.readings.committed(published);
        Ok(true)
    }
}

/// Keeps two processes that write without the lease from both passing the check before either has
/// renamed. The lock is held for microseconds, so one that stays taken is a stopped process's, or
/// nothing to do with us, and is passed over.
fn take_turn(folder: &Path) -> Option<File> {
    const TRIES: u32 = 500;
    let folder = calls::open(folder, Links::Follow).ok()?;
    for _ in 0..TRIES {
        if calls::try_lock(&folder) != KernelLock::HeldByAnother {
            break;
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    Some(folder)
}
