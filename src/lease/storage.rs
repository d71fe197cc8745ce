//! A profile's lease in either file: owners.json or the version-2 state.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use super::owners::OwnersFile;
use crate::error::Result;
use crate::json::{self, Fragment, JsString, Value};
use crate::lease_entry::StoredLease;
use crate::state::{Publication, SECTION_DEPTH, Section, StateFile};

/// What to do with a profile's lease.
pub enum Update {
    Keep,
    Replace(Value),
    Remove,
}

enum Backing {
    Owners(OwnersFile),
    State(StateFile),
}

pub struct Storage {
    backing: Backing,
    /// The last lease read, with its snapshot's id and its profile: `owns` runs hundreds of times for a message.
    last_read: RefCell<Option<(u64, JsString, Rc<StoredLease>)>>,
}

impl Storage {
    pub fn owners(path: &Path) -> Self {
        Self { backing: Backing::Owners(OwnersFile::new(path)), last_read: RefCell::default() }
    }

    pub fn state(path: &Path) -> Self {
        Self { backing: Backing::State(StateFile::new(path)), last_read: RefCell::default() }
    }

    pub(super) fn is_state(&self) -> bool {
        matches!(self.backing, Backing::State(_))
    }

    pub(super) fn path(&self) -> &Path {
        match &self.backing {
            Backing::Owners(file) => file.path(),
            Backing::State(file) => file.path(),
        }
    }

    pub(super) fn read(&self, profile: &JsString) -> Rc<StoredLease> {
        self.read_strictly(profile).unwrap_or_default()
    }

    pub(super) fn read_strictly(&self, profile: &JsString) -> Result<Rc<StoredLease>> {
        match &self.backing {
            Backing::Owners(file) => {
                let snapshot = file.read()?;
                self.recall(snapshot.id, profile, || snapshot.document.lease(profile))
            }
            Backing::State(file) => {
                let snapshot = file.read()?;
                self.recall(snapshot.id, profile, || snapshot.envelope()?.profile(profile).lease())
            }
        }
    }

    fn recall(
        &self,
        snapshot: u64,
        profile: &JsString,
        parse: impl FnOnce() -> Result<StoredLease>,
    ) -> Result<Rc<StoredLease>> {
        let mut last = self.last_read.borrow_mut();
        match &*last {
            Some((id, known, stored)) if *id == snapshot && known == profile => Ok(stored.clone()),
            _ => Ok(last.insert((snapshot, profile.clone(), Rc::new(parse()?))).2.clone()),
        }
    }

    /// Lets `decide` read and replace a profile's lease. owners.json has no use for `publication`.
    pub(super) fn update<T>(
        &self,
        profile: &JsString,
        publication: Publication,
        decide: impl FnOnce(StoredLease) -> Result<(Update, T)>,
    ) -> Result<T> {
        match &self.backing {
            Backing::Owners(file) => {
                let owners = &file.read()?.document;
                let (update, result) = decide(owners.lease(profile)?)?;
                let next = match update {
                    Update::Keep => return file.settle_unchanged().map(|()| result),
                    Update::Remove => None,
                    Update::Replace(value) => Some(Fragment::from_value(&value, 1)?),
                };
                let mut entries = owners.entries()?.clone();
                entries.set(profile, next);
                file.write(json::to_file_text(&entries).map_err(|error| error.at(file.path()))?)?;
                Ok(result)
            }
            Backing::State(file) => file.mutate(profile, Section::Transport, publication, |sections| {
                let (update, result) = decide(sections.lease()?)?;
                let next = match update {
                    Update::Keep => sections.get(Section::Transport).cloned(),
                    Update::Remove => None,
                    Update::Replace(value) => {
                        StoredLease::parse_strictly(&value)?;
                        Some(Fragment::from_value(&value, SECTION_DEPTH)?)
                    }
                };
                Ok((next, result))
            }),
        }
    }
}
