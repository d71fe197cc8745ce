//! Parsed files that cost one `stat` to trust.
//!
//! A stamp alone misses a write that lands in the same tick of the file system's clock as the one
//! before it (git calls such a file "racily clean"). So a version is trusted only once it was read
//! more than a tick after it last changed. Until then every look reads the bytes again, and parses
//! them only if they differ.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use lru::LruCache;

use super::publish::StagedFile;
use super::{Contents, Document, calls, lock, read_open, volume};
use crate::error::Result;
use crate::json::MAX_BYTES;
use crate::sys::{self, Stamp};

pub struct Snapshot<D> {
    /// Differs between any two snapshots.
    pub id: u64,
    /// `None` when there is no file.
    pub contents: Option<Contents>,
    pub document: D,
    /// A power cut ruined the file, and this is its last good version. The file stays ruined until
    /// the next write.
    #[allow(dead_code)]
    pub is_restored: bool,
}

impl<D> Snapshot<D> {
    fn new(contents: Option<Contents>, document: D) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Arc::new(Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), contents, document, is_restored: false })
    }
}

impl<D: Document> Snapshot<D> {
    pub fn absent() -> Arc<Self> {
        Self::new(None, D::absent())
    }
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
}

impl<D> Clone for CachedFile<D> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// Twice the longest tick of Linux, and more than that of Windows. FAT, HFS+ and old ext volumes
/// count in hundredths of a second or coarser, up to two seconds.
fn tick_ns(stamp: &Stamp) -> i128 {
    if has_coarse_times(stamp) { 2_020_000_000 } else { 20_000_000 }
}

fn has_coarse_times(stamp: &Stamp) -> bool {
    stamp.changed_ns % 10_000_000 == 0
}

impl<D: Document> CachedFile<D> {
    pub fn new(path: PathBuf) -> Self {
        Self(Arc::new(Shared { path, seen: Mutex::new(None) }))
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    fn stat(&self) -> Result<Option<Stamp>> {
        calls::if_present(calls::stat(&self.0.path, D::ACCESS.links()))
    }

    fn trusted(&self, stamp: Option<Stamp>) -> Option<Arc<Snapshot<D>>> {
        let seen = lock(&self.0.seen);
        seen.as_ref().filter(|seen| seen.is_trusted && seen.stamp == stamp).map(|seen| seen.snapshot.clone())
    }

    fn remember(
        &self,
        snapshot: Arc<Snapshot<D>>,
        stamp: Option<Stamp>,
        is_trusted: bool,
    ) -> Arc<Snapshot<D>> {
        *lock(&self.0.seen) = Some(Seen { snapshot: snapshot.clone(), stamp, is_trusted });
        snapshot
    }

    /// The current version, if a `stat` is enough to know it.
    pub fn peek(&self) -> Option<Arc<Snapshot<D>>> {
        self.trusted(self.stat().ok()?)
    }

    /// The current version. It is the same `Arc` for as long as the bytes are the same.
    pub fn read(&self) -> Result<Arc<Snapshot<D>>> {
        let stamp = self.stat()?;
        if let Some(snapshot) = self.trusted(stamp) {
            return Ok(snapshot);
        }
        let read_at_ns = sys::since_epoch().as_nanos() as i128;
        let opened = match stamp {
            Some(stamp) => {
                D::ACCESS.check(&stamp, &self.0.path)?;
                calls::if_present(read_open(&self.0.path, D::ACCESS, MAX_BYTES))?
            }
            None => None,
        };
        let Some((contents, file)) = opened else {
            return Ok(self.remember(Snapshot::absent(), None, true));
        };
        let stamp = contents.stamp;
        let is_trusted =
            read_at_ns - stamp.changed_ns > tick_ns(&stamp) && volume::of(&file, stamp.device).is_local;
        let previous = lock(&self.0.seen).as_ref().map(|seen| seen.snapshot.clone());
        let snapshot = match previous {
            Some(same) if same.contents.as_ref().is_some_and(|known| known.bytes == contents.bytes) => same,
            _ => {
                let document = D::parse(&contents, &self.0.path, previous.as_ref().map(|old| &old.document));
                Snapshot::new(Some(contents), document)
            }
        };
        Ok(self.remember(snapshot, Some(stamp), is_trusted))
    }

    /// Records a version that this process has just published, so that it need not be parsed.
    pub(super) fn published(&self, staged: &StagedFile, text: String, document: D) -> Arc<Snapshot<D>> {
        let stamp = self.stat().ok().flatten();
        // The staged file was stamped when its contents were final. Where every later change gets
        // a time of its own, an equal stamp proves that there was none.
        let is_trusted = staged.volume().stamps_every_change
            && stamp.is_some_and(|stamp| {
                stamp.same_contents(staged.stamp())
                    && !has_coarse_times(&stamp)
                    && D::ACCESS.check(&stamp, &self.0.path).is_ok()
            });
        let contents = Some(Contents { bytes: text.into_bytes(), stamp: *staged.stamp() });
        self.remember(Snapshot::new(contents, document), stamp, is_trusted)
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
