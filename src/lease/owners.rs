//! owners.json: one lease entry for each profile.

use std::path::Path;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::file::{Access, CachedFile, Contents, Document, Registry, Snapshot, UsersData};
use crate::json::{self, Fragment, JsString, Members};
use crate::lease_entry::{Released, StoredLease};

/// The entries by profile, or why the file cannot be used. They stay text, because a write must leave the other
/// profiles' entries exactly as they are.
pub struct Owners(Result<Entries>);

pub type Entries = Members<Arc<Fragment>>;

impl Owners {
    fn from_text(text: &str, path: &Path) -> Self {
        let entries = Fragment::members_of(text).map_err(|error| error.at(path));
        Self(entries.and_then(|entries| entries.ok_or_else(|| Error::InvalidOwners(path.to_owned()))))
    }

    pub fn entries(&self) -> Result<&Entries> {
        self.0.as_ref().map_err(Clone::clone)
    }

    pub fn lease(&self, profile: &JsString) -> Result<StoredLease> {
        let Some(stored) = self.entries()?.get(profile) else { return Ok(StoredLease::default()) };
        Ok(StoredLease::parse(&stored.parse()?))
    }
}

impl Document for Owners {
    const ACCESS: Access = Access::Shared;

    fn absent() -> Self {
        Self(Ok(Entries::default()))
    }

    fn parse(contents: &Contents, path: &Path, _: Option<&Self>) -> Self {
        Self::from_text(&contents.text(), path)
    }

    /// A journal's path is the only way back to messages that are still unanswered.
    fn users_data(&self) -> Option<UsersData> {
        let journal = |stored: &Fragment| json::from_text::<Released>(stored.source()).ok()?.journal_path;
        let entries = self.entries().ok()?.iter();
        Some(UsersData::of(entries.filter_map(|(profile, stored)| Some((profile, journal(stored)?)))))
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

    pub fn settle_unchanged(&self) -> Result<()> {
        self.0.settle_unchanged()
    }

    /// Refuses text that could not be read back.
    pub fn write(&self, text: String) -> Result<()> {
        let entries = Owners::from_text(&text, self.path()).0?;
        self.0.stage(text, Owners(Ok(entries)))?.publish()?.settle().map(drop)
    }
}
