//! Keeping a file's last-good copy up to date.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::last_good::LastGood;
use super::publish::Place;
use super::{CachedFile, Document, Snapshot, UsersData, background, calls, lock, own_folder, read};
use crate::error::Result;
use crate::json::MAX_BYTES;
use crate::sys::Links;

struct Proof {
    target: PathBuf,
    data: UsersData,
    marker: PathBuf,
}

/// What a [`CachedFile`] knows of its copy.
pub struct Renewal {
    is_in_a_host: bool,
    is_scheduled: AtomicBool,
    /// The marker that last proved a file's data to have a copy. While it is there, one `stat` renews the proof.
    proof: Mutex<Option<Proof>>,
}

impl Renewal {
    pub fn new(path: &Path) -> Self {
        Self { is_in_a_host: own_folder(path).is_some(), is_scheduled: false.into(), proof: None.into() }
    }

    /// Whether `data` would outlive a power cut that ruined `target`.
    pub fn protects(&self, target: &Path, data: UsersData) -> bool {
        let mut proof = lock(&self.proof);
        let still_holds = |it: &Proof| {
            it.data == data && it.target == target && calls::stat(&it.marker, Links::Refuse).is_ok()
        };
        if proof.as_ref().is_some_and(still_holds) {
            return true;
        }
        let Some(copies) = LastGood::of(target) else { return data == UsersData::NONE };
        let mut marker = None;
        let is_held = copies.holds(data, &mut marker);
        *proof = marker.map(|marker| Proof { target: target.to_owned(), data, marker });
        is_held
    }
}

impl<D: Document> CachedFile<D> {
    /// Copies the file as it is now, whoever wrote it. Returns whether that took a new copy.
    pub(super) fn renew_copy(&self, target: &Path) -> Result<bool> {
        let look = || {
            let Some(contents) = calls::if_present(read(target, D::ACCESS, MAX_BYTES))? else {
                // One "not found" proves nothing on Windows, so the cache's slower look must agree.
                let is_deleted = self.last_seen().is_some_and(|seen| seen.contents.is_none());
                return Ok(is_deleted.then(|| (UsersData::NONE, Vec::new())));
            };
            let bytes = contents.bytes.clone();
            // Do not update the cache: on a background thread, what was just read may be older than what the
            // cache holds.
            let snapshot = Snapshot::of(contents, target, self.last_seen())?;
            Ok(snapshot.users_data().filter(|_| !snapshot.is_restored).map(|data| (data, bytes)))
        };
        LastGood::of(target).map_or(Ok(false), |copies| copies.renew(look))
    }

    /// Catches up, in the background, with a peer's write or with one of ours that was not flushed.
    pub(super) fn renew_copy_soon(&self) {
        if !self.renewal().is_in_a_host || self.renewal().is_scheduled.swap(true, Ordering::SeqCst) {
            return;
        }
        let file = self.clone();
        background::soon(move || {
            file.renewal().is_scheduled.store(false, Ordering::SeqCst);
            // Without the copy, the next write finds its data unprotected and is flushed.
            _ = file.copy_and_flush();
        });
    }

    /// Renews the last-good copy. If that took a new copy, the file itself is flushed too, because a process
    /// without the addon cannot use the copy, and because a power cut could otherwise bring back an older
    /// version.
    pub(super) fn copy_and_flush(&self) -> Result<()> {
        let place = Place::of::<D>(self.path())?;
        if self.renew_copy(&place.target)? {
            place.flush_folders(0)?;
            // It may have been deleted, and Windows flushes no file that is open only for reading.
            _ = calls::open(&place.target, Links::Refuse).and_then(|file| calls::flush(&file));
        }
        Ok(())
    }
}
