//! What this layer needs to know about each kind of file.

use std::hash::Hash;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3Default;

use super::Access;
use crate::error::Result;

/// The parsed form of a kind of file. The default stands for a file that is not there.
pub trait Document: Default + Send + Sync + 'static {
    const ACCESS: Access;

    /// `previous` is the version before, whose unchanged parts can be shared.
    fn parse(text: &str, path: &Path, previous: &Self) -> Result<Self>;

    /// `None` if a part of the file is malformed. It is asked at every write, so it should hash text that is
    /// at hand. A version must give the same answer whether it was printed or parsed.
    fn users_data(&self) -> Option<UsersData>;

    /// What temporary files are named after, if they must not stand beside the file. A link at such a
    /// file's path is replaced, and not followed.
    fn staging_base(_path: &Path) -> Option<PathBuf> {
        None
    }
}

/// A digest of what a power cut must not lose: thread records and their lists, the Workspace section,
/// a journal's path. Leases, heartbeats, admission and status are not part of it. A write that
/// changes the digest waits for the disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UsersData(pub(super) u128);

impl UsersData {
    pub const NONE: Self = Self(0);

    /// No parts give [`Self::NONE`].
    pub fn of(parts: impl IntoIterator<Item = impl Hash>) -> Self {
        let mut parts = parts.into_iter().peekable();
        if parts.peek().is_none() {
            return Self::NONE;
        }
        let mut hasher = Xxh3Default::new();
        parts.for_each(|part| part.hash(&mut hasher));
        Self(hasher.digest128())
    }
}
