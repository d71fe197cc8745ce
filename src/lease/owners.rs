//! owners.json: one lease entry for each profile.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::file::{Access, CachedFile, Contents, Document, Registry, Snapshot, UsersData};
use crate::json::{self, Fragment, JsString, Members, Value};
use crate::lease_entry::StoredLease;

/// The entries by profile, or why the file cannot be used.
pub struct Owners(Result<Members<Stored>>);

/// An entry keeps its text, because a write must leave the other profiles' entries exactly as they are.
#[derive(Clone, Serialize)]
#[serde(transparent)]
pub struct Stored {
    pub text: Arc<Fragment>,
    #[serde(skip)]
    lease: Arc<StoredLease>,
}

impl Stored {
    fn new(text: Arc<Fragment>) -> Result<Self> {
        Ok(Self { lease: StoredLease::parse(&text.parse()?).into(), text })
    }
}

impl Owners {
    /// Shares each unchanged entry with `previous`, since a heartbeat changes only one.
    fn from_text(text: &str, path: &Path, previous: Option<&Self>) -> Self {
        let read = |profile: &JsString, text: Arc<Fragment>| {
            let known = previous.and_then(|previous| previous.0.as_ref().ok()?.get(profile));
            known
                .filter(|it| it.text.source() == text.source())
                .cloned()
                .map_or_else(|| Stored::new(text), Ok)
        };
        let entries = Fragment::members_of(text).map_err(|error| error.at(path));
        Self(entries.and_then(|it| it.ok_or_else(|| Error::InvalidOwners(path.to_owned()))?.try_map(read)))
    }

    pub fn entries(&self) -> Result<&Members<Stored>> {
        self.0.as_ref().map_err(Clone::clone)
    }

    pub fn lease(&self, profile: &JsString) -> Result<Arc<StoredLease>> {
        Ok(self.entries()?.get(profile).map(|stored| stored.lease.clone()).unwrap_or_default())
    }
}

impl Document for Owners {
    const ACCESS: Access = Access::Shared;

    fn absent() -> Self {
        Self(Ok(Members::default()))
    }

    fn parse(contents: &Contents, path: &Path, previous: Option<&Self>) -> Self {
        Self::from_text(&contents.text(), path, previous)
    }

    /// A journal's path is the only way back to messages that are still unanswered.
    fn users_data(&self) -> Option<UsersData> {
        let entries = self.entries().ok()?.iter();
        Some(UsersData::of(
            entries.filter_map(|(profile, stored)| Some((profile, stored.lease.journal_path.as_ref()?))),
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

    pub fn settle_unchanged(&self) -> Result<()> {
        self.0.settle_unchanged()
    }

    /// Refuses text that could not be read back.
    pub fn write(&self, text: String) -> Result<()> {
        let previous = self.0.last_seen();
        let entries = Owners::from_text(&text, self.path(), previous.as_ref().map(|it| &it.document)).0?;
        self.publish(text.into(), entries)
    }

    /// Writes `owners` with one profile's entry replaced or removed.
    pub fn replace(&self, owners: &Owners, profile: &JsString, entry: Option<&Value>) -> Result<()> {
        let mut entries = owners.entries()?.clone();
        entries.set(profile, entry.map(|entry| Stored::new(Fragment::from_value(entry, 1)?)).transpose()?);
        self.publish(json::to_file(&entries).map_err(|error| error.at(self.path()))?, entries)
    }

    fn publish(&self, bytes: Vec<u8>, entries: Members<Stored>) -> Result<()> {
        self.0.stage(bytes, Owners(Ok(entries)))?.publish()?.settle().map(drop)
    }
}
