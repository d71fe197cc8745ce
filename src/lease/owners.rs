//! owners.json: one lease entry for each profile.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::file::{Access, CachedFile, Document, Registry, Snapshot, UsersData};
use crate::json::{self, Fragment, JsString, Members, Outline, Value};
use crate::lease_entry::StoredLease;

/// The entries by profile.
#[derive(Clone, Default, Serialize)]
pub struct Owners(pub Members<Stored>);

/// An entry keeps its text, because a write must leave the other profiles' entries exactly as they are.
#[derive(Clone, Serialize)]
#[serde(transparent)]
pub struct Stored {
    pub text: Arc<Fragment>,
    /// `None` if the entry names neither a leader nor a journal, so that a file full of those costs no memory here.
    #[serde(skip)]
    lease: Option<Arc<StoredLease>>,
}

impl Stored {
    fn new(text: Arc<Fragment>) -> Result<Self> {
        let lease = Some(StoredLease::parse(&text.parse()?))
            .filter(|it| it.entry.is_some() || it.journal_path.is_some());
        Ok(Self { lease: lease.map(Arc::new), text })
    }
}

impl Owners {
    pub fn lease(&self, profile: &JsString) -> Arc<StoredLease> {
        self.0.get(profile).and_then(|stored| stored.lease.clone()).unwrap_or_default()
    }
}

impl Document for Owners {
    const ACCESS: Access = Access::Shared;

    fn parse(text: &str, path: &Path, previous: &Self) -> Result<Self> {
        let entries =
            Outline::parse(text, 1)?.members.ok_or_else(|| Error::InvalidOwners(path.to_owned()))?;
        let read = |profile: &JsString, entry: &Outline| match previous.0.get(profile) {
            Some(known) if known.text.source() == entry.text => Ok(known.clone()),
            _ => Stored::new(Fragment::from_file(entry, 1)),
        };
        entries.try_map(read).map(Self)
    }

    /// A journal's path is the only way back to messages that are still unanswered.
    fn users_data(&self) -> Option<UsersData> {
        let entries = self.0.iter();
        Some(UsersData::of(
            entries.filter_map(|(profile, stored)| {
                Some((profile, stored.lease.as_ref()?.journal_path.as_ref()?))
            }),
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
        let (current, empty) = (self.read().ok(), Owners::default());
        let previous = current.as_ref().and_then(|it| it.document().ok()).unwrap_or(&empty);
        let next = Owners::parse(&text, self.path(), previous).map_err(|error| error.at(self.path()))?;
        self.publish(text.into(), next)
    }

    /// Writes `owners` with one profile's entry replaced or removed.
    pub fn replace(&self, owners: &Owners, profile: &JsString, entry: Option<&Value>) -> Result<()> {
        let mut owners = owners.clone();
        owners.0.set(profile, entry.map(|entry| Stored::new(Fragment::from_value(entry, 1)?)).transpose()?);
        self.publish(json::to_file(&owners).map_err(|error| error.at(self.path()))?, owners)
    }

    fn publish(&self, bytes: Vec<u8>, owners: Owners) -> Result<()> {
        self.0.stage(bytes, owners)?.publish()?.settle().map(drop)
    }
}
