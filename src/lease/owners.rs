//! owners.json: one lease entry for each profile.

use std::path::Path;
use std::sync::Arc;

use super::entry::journal_path;
use crate::error::{Error, Result};
use crate::file::{Access, CachedFile, Contents, Document, Registry, Snapshot, UsersData, calls};
use crate::json::{Json, MAX_BYTES, Object};
use crate::sys::{self, Links};

/// The slots by profile, or why the file cannot be used.
pub struct Owners(pub Result<Object>);

impl Owners {
    fn from_text(text: &str, path: &Path) -> Self {
        let root = Json::parse(text).map_err(|error| error.at(path));
        Self(root.and_then(|root| root.into_object().ok_or_else(|| Error::InvalidOwners(path.to_owned()))))
    }
}

impl Document for Owners {
    const ACCESS: Access = Access::Shared;

    fn absent() -> Self {
        Self(Ok(Object::default()))
    }

    fn parse(contents: &Contents, path: &Path, _: Option<&Self>) -> Self {
        Self::from_text(&contents.text(), path)
    }

    /// A journal's path is the only way back to messages that are still unanswered.
    fn users_data(&self) -> Option<UsersData> {
        let slots = self.0.as_ref().ok()?.iter();
        Some(UsersData::of(
            slots.filter_map(|(key, slot)| Some((key.as_bytes(), journal_path(slot)?.as_bytes()))),
        ))
    }
}

pub struct OwnersFile(CachedFile<Owners>);

impl OwnersFile {
    pub fn new(path: &Path) -> Self {
        static FILES: Registry<Owners> = Registry::new();
        Self(FILES.get(path))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn read(&self) -> Result<Arc<Snapshot<Owners>>> {
        self.0.read()
    }

    /// The slots, for a caller that must not act on a file that it cannot read.
    pub fn slots(&self) -> Result<Object> {
        let snapshot = self.read()?;
        // Heartbeats are not flushed, so a power cut can blank the file. No lease outlives a boot.
        let was_blanked = || {
            snapshot.contents.as_ref().is_some_and(Contents::is_blank)
                && calls::stat(self.path(), Links::Follow).is_ok_and(|stamp| sys::predates_boot(&stamp))
        };
        snapshot
            .document
            .0
            .clone()
            .or_else(|error| if was_blanked() { Ok(Object::default()) } else { Err(error) })
    }

    pub fn write(&self, text: String) -> Result<()> {
        if text.len() > MAX_BYTES {
            return Err(Error::TooLarge { limit: MAX_BYTES, path: Some(self.path().to_owned()) });
        }
        let slots = Owners::from_text(&text, self.path()).0?;
        self.0.stage(text, Owners(Ok(slots)))?.publish()?.settle().map(drop)
    }
}
