//! One parsed version of a file.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use super::last_good::LastGood;
use super::publish::with_one_name;
use super::{Contents, Document, UsersData, calls, read, resolve_link};
use crate::error::Result;
use crate::json::MAX_BYTES;

pub struct Snapshot<D> {
    /// Differs between any two snapshots.
    pub id: u64,
    /// `None` when there is no file.
    pub contents: Option<Contents>,
    /// Malformed text has a snapshot too, so that it is parsed only once.
    document: Result<D>,
    /// A power cut ruined the file, and this is its last good version. The file stays ruined until
    /// the next write.
    pub is_restored: bool,
    users_data: OnceLock<Option<UsersData>>,
}

impl<D: Document> Snapshot<D> {
    pub(super) fn new(contents: Option<Contents>, document: Result<D>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self { id, contents, document, is_restored: false, users_data: OnceLock::new() }
    }

    pub fn absent() -> Arc<Self> {
        Arc::new(Self::new(None, Ok(D::default())))
    }

    /// Reads a file for a report. Unlike [`super::CachedFile::read`], this never renews its last-good copy.
    pub fn look_at(path: &Path) -> Result<Arc<Self>> {
        match calls::if_present(with_one_name::<D, _>(path, || read(path, D::ACCESS, MAX_BYTES)))? {
            Some(contents) => Self::of(contents, path, None),
            None => Ok(Self::absent()),
        }
    }

    /// What a file with these contents stands for. That is `previous` itself if nothing has changed.
    pub(super) fn of(contents: Contents, path: &Path, previous: Option<Arc<Self>>) -> Result<Arc<Self>> {
        let (contents, is_restored) = if contents.is_ruined_by_power_cut() {
            restore(contents, path)?
        } else {
            (Some(contents), false)
        };
        let is_same = |old: &&Arc<Self>| {
            old.is_restored == is_restored
                && old.contents.as_ref().map(|it| &it.bytes) == contents.as_ref().map(|it| &it.bytes)
        };
        if let Some(same) = previous.as_ref().filter(is_same) {
            return Ok(same.clone());
        }
        let document = match &contents {
            Some(contents) => {
                contents.require_unicode(path)?;
                let previous = previous.as_ref().and_then(|old| old.document.as_ref().ok());
                D::parse(&contents.text(), path, previous.unwrap_or(&D::default()))
                    .map_err(|error| error.at(path))
            }
            None => Ok(D::default()),
        };
        Ok(Arc::new(Self { is_restored, ..Self::new(contents, document) }))
    }

    pub fn document(&self) -> Result<&D> {
        self.document.as_ref().map_err(Clone::clone)
    }

    pub(super) fn users_data(&self) -> Option<UsersData> {
        *self.users_data.get_or_init(|| self.document().ok()?.users_data())
    }
}

/// What to read in place of a file that a power cut ruined. The flag is false if there is no substitute, and
/// the ruined contents are returned as they are.
fn restore(ruined: Contents, path: &Path) -> Result<(Option<Contents>, bool)> {
    let newest = LastGood::of(&resolve_link(path)?).map(|copies| copies.newest()).transpose()?.flatten();
    Ok(match newest {
        Some(copy) => (copy.into_contents(), true),
        // A file without users' data is neither flushed nor copied, and no lease outlives a boot.
        None if ruined.is_blank() => (None, true),
        None => (Some(ruined), false),
    })
}
