//! A profile's lease in either file: owners.json or the version-2 state.

use std::path::Path;
use std::sync::Arc;

use super::owners::OwnersFile;
use crate::error::Result;
use crate::json::{Fragment, JsString, Value};
use crate::lease_entry::StoredLease;
use crate::state::{Publication, SECTION_DEPTH, Section, StateFile};

/// What to do with a profile's lease.
pub enum Update {
    Keep,
    Replace(Value),
    Remove,
}

pub enum Storage {
    Owners(OwnersFile),
    State(StateFile),
}

impl Storage {
    pub fn owners(path: &Path) -> Self {
        Self::Owners(OwnersFile::new(path))
    }

    pub fn state(path: &Path) -> Self {
        Self::State(StateFile::new(path))
    }

    pub(super) fn path(&self) -> &Path {
        match self {
            Self::Owners(file) => file.path(),
            Self::State(file) => file.path(),
        }
    }

    pub(super) fn read(&self, profile: &JsString) -> Result<Arc<StoredLease>> {
        match self {
            Self::Owners(file) => Ok(file.read()?.document()?.lease(profile)),
            Self::State(file) => file.read()?.document()?.profile(profile).lease(),
        }
    }

    /// Lets `decide` read and replace a profile's lease. owners.json has no use for `publication`.
    pub(super) fn update<T>(
        &self,
        profile: &JsString,
        publication: Publication,
        decide: impl FnOnce(StoredLease) -> Result<(Update, T)>,
    ) -> Result<T> {
        match self {
            Self::Owners(file) => {
                let snapshot = file.read()?;
                let owners = snapshot.document()?;
                let (update, result) = decide(Arc::unwrap_or_clone(owners.lease(profile)))?;
                match update {
                    Update::Keep => file.settle_unchanged(),
                    Update::Remove => file.replace(owners, profile, None),
                    Update::Replace(value) => file.replace(owners, profile, Some(&value)),
                }
                .map(|()| result)
            }
            Self::State(file) => file.mutate(profile, Section::Transport, publication, |sections| {
                let (update, result) = decide(Arc::unwrap_or_clone(sections.lease()?))?;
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
