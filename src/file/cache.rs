//! A cache of parsed files, which one `stat` can usually prove to be current.
//!
//! A [`Stamp`] is what `stat` says of a file. It misses a write that lands in the same tick of the file
//! system's clock as the one before it (git calls such a file "racily clean"). So another process's version
//! is trusted only once it was read more than a tick after it last changed. Until then every look reads the
//! bytes again, and parses them only if they differ. Our own versions are dated a tick back, and trusted at
//! once.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use lru::LruCache;

use super::publish::with_one_name;
use super::renewal::Renewal;
use super::{Document, Snapshot, calls, lock, read_open, volume};
use crate::error::Result;
use crate::json::MAX_BYTES;
use crate::sys::{self, Stamp};

/// Twice the longest tick of Linux, and more than that of Windows.
pub(super) const TICK: Duration = Duration::from_millis(20);

/// FAT, HFS+ and old ext volumes count in hundredths of a second or coarser, up to two seconds.
fn tick_of(stamp: &Stamp) -> Duration {
    if stamp.changed_ns % 10_000_000 == 0 { TICK + Duration::from_secs(2) } else { TICK }
}

struct Seen<D> {
    snapshot: Arc<Snapshot<D>>,
    stamp: Option<Stamp>,
    is_trusted: bool,
}

/// A handle on a file. Its clones share what has been read.
pub struct CachedFile<D>(Arc<Shared<D>>);

struct Shared<D> {
    path: PathBuf,
    seen: Mutex<Option<Seen<D>>>,
    renewal: Renewal,
}

impl<D> Clone for CachedFile<D> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<D: Document> CachedFile<D> {
    pub fn new(path: PathBuf) -> Self {
        Self(Arc::new(Shared { renewal: Renewal::new(&path), path, seen: Mutex::new(None) }))
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    pub(super) fn renewal(&self) -> &Renewal {
        &self.0.renewal
    }

    pub(super) fn stat(&self) -> Result<Option<Stamp>> {
        calls::if_present(calls::stat(self.path(), D::ACCESS.links()))
    }

    pub(super) fn last_seen(&self) -> Option<Arc<Snapshot<D>>> {
        lock(&self.0.seen).as_ref().map(|seen| seen.snapshot.clone())
    }

    fn trusted(&self, stamp: Option<Stamp>) -> Option<Arc<Snapshot<D>>> {
        let seen = lock(&self.0.seen);
        seen.as_ref().filter(|seen| seen.is_trusted && seen.stamp == stamp).map(|seen| seen.snapshot.clone())
    }

    pub(super) fn remember(&self, snapshot: Arc<Snapshot<D>>, stamp: Option<Stamp>, is_trusted: bool) {
        let id = snapshot.id;
        let before = lock(&self.0.seen).replace(Seen { snapshot, stamp, is_trusted });
        if before.is_none_or(|before| before.snapshot.id != id) {
            self.renew_copy_soon();
        }
    }

    /// Whether a `stat` is enough to know the current version.
    pub fn is_cached(&self) -> bool {
        self.stat().is_ok_and(|stamp| self.trusted(stamp).is_some())
    }

    /// The current version. It is the same `Arc` for as long as the bytes are the same.
    pub fn read(&self) -> Result<Arc<Snapshot<D>>> {
        with_one_name::<D, _>(self.path(), || self.read_patiently())
    }

    fn read_patiently(&self) -> Result<Arc<Snapshot<D>>> {
        // Windows and its shares can report "not found" while a file is being replaced.
        const PAUSES_MS: [u64; 3] = [0, 1, 4];
        let mut pauses = PAUSES_MS.into_iter();
        loop {
            let stamp = self.stat()?;
            if let Some(snapshot) = self.trusted(stamp) {
                return Ok(snapshot);
            }
            if let Some(stamp) = stamp {
                D::ACCESS.check(&stamp, self.path())?;
                if let Some(snapshot) = calls::if_present(self.read_again())? {
                    return Ok(snapshot);
                }
            }
            let may_be_in_flight = cfg!(windows) || stamp.is_some() || self.last_seen().is_some();
            let Some(pause) = pauses.next().filter(|_| may_be_in_flight) else { break };
            std::thread::sleep(Duration::from_millis(pause));
        }
        let absent = Snapshot::absent();
        self.remember(absent.clone(), None, true);
        Ok(absent)
    }

    fn read_again(&self) -> Result<Arc<Snapshot<D>>> {
        let read_at_ns = sys::since_epoch().as_nanos() as i128;
        let (contents, file) = read_open(self.path(), D::ACCESS, MAX_BYTES)?;
        let stamp = contents.stamp;
        let is_trusted = read_at_ns - stamp.changed_ns > tick_of(&stamp).as_nanos() as i128
            && volume::of(&file, stamp.device).is_local;
        drop(file);
        let snapshot = Snapshot::of(contents, self.path(), self.last_seen())?;
        self.remember(snapshot.clone(), Some(stamp), is_trusted);
        Ok(snapshot)
    }
}

/// The few files of one kind that were used last, for the functions that are given only a path.
pub struct Registry<D>(LazyLock<Mutex<LruCache<OsString, CachedFile<D>>>>);

impl<D: Document> Registry<D> {
    const CAPACITY: NonZeroUsize = NonZeroUsize::new(4).unwrap();

    pub const fn new() -> Self {
        Self(LazyLock::new(|| Mutex::new(LruCache::new(Self::CAPACITY))))
    }

    pub fn get(&self, path: &Path) -> CachedFile<D> {
        lock(&self.0).get_or_insert_ref(path.as_os_str(), || CachedFile::new(path.to_owned())).clone()
    }
}
