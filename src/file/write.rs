//! Writing a document: stage it, publish it, and settle it. This is where flushes are decided.
//!
//! A write that keeps the users' data which the last-good copy holds is not flushed, since the copy
//! stands in if a power cut ruins the file. Any other is flushed before its rename, and afterwards the
//! folder is flushed and the copy is renewed.

use std::path::Path;
use std::sync::Arc;

use super::publish::{Flush, Place, StagedFile};
use super::{CachedFile, Contents, Document, Rename, Snapshot, UsersData, calls, damaged, read};
use crate::error::Result;
use crate::json::MAX_BYTES;

/// What a write means for users' data.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    /// The data is unchanged, and either the last-good copy holds it or there is none. No flush is needed.
    Transient,
    /// The data is unchanged, but no last-good copy holds it, so the write must be flushed.
    Unprotected,
    Changes,
    /// The file had no data, so its folder may be new as well.
    Begins,
}

/// The next version of a file, under a temporary name. Dropping it removes that.
#[must_use]
pub struct Staged<D> {
    file: CachedFile<D>,
    temporary: StagedFile,
    snapshot: Snapshot<D>,
    place: Place,
    effect: Effect,
}

/// A version that readers see. It must be settled before the caller is told that it is saved.
#[must_use]
pub struct Published<D> {
    pub snapshot: Arc<Snapshot<D>>,
    file: CachedFile<D>,
    place: Place,
    effect: Effect,
}

impl<D: Document> CachedFile<D> {
    /// Stages `text`, which parses to `document`.
    pub fn stage(&self, text: String, document: D) -> Result<Staged<D>> {
        let place = Place::of::<D>(self.path())?;
        let Place { base, target } = &place;
        let current = self.read().ok();
        if current.as_ref().is_some_and(|current| current.is_restored) {
            keep_ruin::<D>(&place)?;
        }
        let mut snapshot = Snapshot::new(None, document);
        let effect = match (current.and_then(|current| current.users_data()), snapshot.users_data()) {
            (Some(old), Some(new)) if old == new && self.renewal().protects(target, new) => Effect::Transient,
            (Some(old), Some(new)) if old == new => Effect::Unprotected,
            (Some(UsersData::NONE), _) => Effect::Begins,
            _ => Effect::Changes,
        };
        let flush = if effect == Effect::Transient { Flush::Unneeded } else { Flush::Required };
        let temporary = StagedFile::write(base, target, text.as_bytes(), flush)?;
        snapshot.contents = Some(Contents { bytes: text.into_bytes(), stamp: *temporary.stamp() });
        Ok(Staged { file: self.clone(), temporary, snapshot, place, effect })
    }
}

/// A file that seems ruined by a power cut could also be a careless edit, so its bytes are kept like those of
/// any damaged file.
fn keep_ruin<D: Document>(Place { base, target }: &Place) -> Result<()> {
    let ruin = calls::if_present(read(target, D::ACCESS, MAX_BYTES))?.filter(|ruin| !ruin.is_blank());
    ruin.map_or(Ok(()), |ruin| damaged::keep_copy(base, &ruin.bytes).map(drop))
}

impl<D: Document> Staged<D> {
    /// The file that will be replaced.
    pub fn target(&self) -> &Path {
        &self.place.target
    }

    pub fn publish(self) -> Result<Published<D>> {
        self.temporary.publish()?;
        Ok(self.into_published())
    }

    /// Returns `None` if the temporary file has disappeared.
    pub fn publish_with(self, rename: Rename) -> Result<Option<Published<D>>> {
        Ok(self.temporary.publish_with(rename)?.then(|| self.into_published()))
    }

    fn into_published(self) -> Published<D> {
        let Self { file, mut temporary, snapshot, place, effect } = self;
        let (snapshot, stamp) = (Arc::new(snapshot), file.stat().ok().flatten());
        let is_trusted = stamp.is_some_and(|stamp| {
            temporary.has_become(&stamp) && D::ACCESS.check(&stamp, file.path()).is_ok()
        });
        file.remember(snapshot.clone(), stamp, is_trusted);
        Published { snapshot, file, place, effect }
    }
}

impl<D: Document> Published<D> {
    /// Whether [`Self::settle`] may wait for the disk, and so is worth another thread.
    pub fn must_wait(&self) -> bool {
        self.effect != Effect::Transient
    }

    /// Makes a change to users' data survive a power cut. It needs no guard, and any thread may call it.
    pub fn settle(self) -> Result<Arc<Snapshot<D>>> {
        // Every write is flushed while there is no copy, so a failure to make one costs only speed.
        let renew_copy = || self.file.renew_copy(&self.place.target).unwrap_or(false);
        match self.effect {
            Effect::Transient => {}
            Effect::Unprotected => {
                // The data came from a peer that may not have flushed its rename.
                if renew_copy() {
                    self.place.flush_folders(0)?;
                }
            }
            Effect::Changes | Effect::Begins => {
                // The host makes `tmp/telegram` in the agent folder on first use.
                self.place.flush_folders(if self.effect == Effect::Begins { 2 } else { 0 })?;
                renew_copy();
            }
        }
        Ok(self.snapshot)
    }
}
