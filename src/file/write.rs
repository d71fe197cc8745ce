//! Writing a document: stage it, publish it, and settle it. This is where flushes are decided.
//!
//! A write that keeps the users' data which the last-good copy holds is not flushed, since the copy
//! stands in if a power cut ruins the file. Any other is flushed before its rename, and afterwards the
//! folder is flushed and the copy is renewed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::publish::{Flush, Place, StagedFile};
use super::{CachedFile, Contents, Document, Rename, Snapshot, UsersData, calls, damaged, lock, read};
use crate::error::Result;
use crate::json::MAX_BYTES;

/// What a write means for users' data. Each needs more flushing than the one before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    /// The data is unchanged, and either the last-good copy holds it or there is none. No flush is needed.
    Transient,
    /// The data is unchanged, but no last-good copy holds it, so the write must be flushed.
    Unprotected,
    Changes,
    /// The file had no data, so its folder may be new as well.
    Begins,
}

/// The files whose last flush failed after the rename. A retry finds its change in the file already, and must
/// not acknowledge it without that flush. This outlives any one handle on the file.
static UNSETTLED: Mutex<BTreeMap<PathBuf, Effect>> = Mutex::new(BTreeMap::new());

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
    /// Stages `bytes`, which parse to `document`.
    pub fn stage(&self, bytes: Vec<u8>, document: D) -> Result<Staged<D>> {
        let place = Place::of::<D>(self.path())?;
        let Place { base, target } = &place;
        let current = self.read().ok();
        if current.as_ref().is_some_and(|current| current.is_restored) {
            keep_ruin::<D>(&place)?;
        }
        let mut snapshot = Snapshot::new(None, Ok(document));
        let effect = match (current.and_then(|current| current.users_data()), snapshot.users_data()) {
            (Some(old), Some(new)) if old == new && self.renewal().protects(target, new) => Effect::Transient,
            (Some(old), Some(new)) if old == new => Effect::Unprotected,
            (Some(UsersData::NONE), _) => Effect::Begins,
            _ => Effect::Changes,
        };
        let flush = if effect == Effect::Transient { Flush::Unneeded } else { Flush::Required };
        let temporary = StagedFile::write(base, target, &bytes, flush)?;
        snapshot.contents = Some(Contents { bytes, stamp: *temporary.stamp() });
        Ok(Staged { file: self.clone(), temporary, snapshot, place, effect })
    }

    /// Must be called in place of a write that is skipped because the file has its contents already.
    pub fn settle_unchanged(&self) -> Result<()> {
        if self.is_unsettled() {
            self.settle(&Place::of::<D>(self.path())?, Effect::Transient)
        } else {
            Ok(())
        }
    }

    fn is_unsettled(&self) -> bool {
        lock(&UNSETTLED).contains_key(self.path())
    }

    fn settle(&self, place: &Place, effect: Effect) -> Result<()> {
        let effect = lock(&UNSETTLED).remove(self.path()).map_or(effect, |earlier| earlier.max(effect));
        // Every write is flushed while there is no copy, so a failure to make one costs only speed.
        let renew_copy = || self.renew_copy(&place.target).unwrap_or(false);
        let flush_folders = |above| {
            let owed = effect.max(Effect::Changes);
            place.flush_folders(above).inspect_err(|_| _ = lock(&UNSETTLED).insert(self.path().into(), owed))
        };
        match effect {
            Effect::Transient => {}
            Effect::Unprotected => {
                // The data came from a peer that may not have flushed its rename.
                if renew_copy() {
                    flush_folders(0)?;
                }
            }
            Effect::Changes | Effect::Begins => {
                // The host makes `tmp/telegram` in the agent folder on first use.
                flush_folders(if effect == Effect::Begins { 2 } else { 0 })?;
                renew_copy();
            }
        }
        Ok(())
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

    pub fn publish(mut self) -> Result<Published<D>> {
        self.temporary.publish()?;
        Ok(self.into_published())
    }

    /// Returns `None` if the temporary file has disappeared.
    pub fn publish_with(mut self, rename: Rename) -> Result<Option<Published<D>>> {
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
    /// Whether [`Self::settle`] has anything to do. If it has, it waits for the disk.
    pub fn must_wait(&self) -> bool {
        self.effect != Effect::Transient || self.file.is_unsettled()
    }

    /// Makes a change to users' data survive a power cut. It needs no guard, and any thread may call it.
    pub fn settle(self) -> Result<Arc<Snapshot<D>>> {
        self.file.settle(&self.place, self.effect)?;
        Ok(self.snapshot)
    }
}
