//! owners.json: one lease entry for each profile.

use std::path::Path;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::file::{Access, CachedFile, Contents, Document, Registry, Snapshot, UsersData};
use crate::json::{Json, Object};
use crate::lease_entry::Released;

/// The entries by profile, or why the file cannot be used. They stay untyped JSON, because a write must leave
/// the other profiles' entries exactly as they are.
pub struct Owners(Result<Object>);

impl Owners {
    fn from_text(text: &str, path: &Path) -> Self {
        let root = Json::parse(text).map_err(|error| error.at(path));
        Self(root.and_then(|root| root.into_object().ok_or_else(|| Error::InvalidOwners(path.to_owned()))))
    }

    pub fn entries(&self) -> Result<&Object> {
        self.0.as_ref().map_err(Clone::clone)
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
        let entries = self.entries().ok()?.iter();
        Some(UsersData::of(
            entries.filter_map(|(profile, stored)| Some((profile, Released::journal_path_in(stored)?))),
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

    pub fn entries(&self) -> Result<Object> {
        self.read()?.document.entries().cloned()
    }

    pub fn settle_unchanged(&self) -> Result<()> {
        self.0.settle_unchanged()
    }

    /// Refuses text that could not be read back.
    pub fn write(&self, text: String) -> Result<()> {
        let entries = Owners::from_text(&text, self.path()).0?;
        self.0.stage(text, Owners(Ok(entries)))?.publish()?.settle().map(drop)
    }
}
