//! The version-2 state: one file that holds four sections for each profile.

mod envelope;
mod reset;
#[cfg(test)]
pub(crate) mod tests;
mod transaction;
pub mod transport;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use envelope::{Envelope, SECTION_DEPTH, Section};
pub use transaction::{Boundary, Publication, StateHost};

use crate::error::{Error, Result};
use crate::file::{CachedFile, Registry, Snapshot, Staged, parent};
use crate::guard::{self, GuardHost, GuardOptions, with_guard};

pub type StateSnapshot = Snapshot<Result<Envelope>>;

pub struct StateFile {
    file: CachedFile<Result<Envelope>>,
    is_canonical: bool,
}

impl StateFile {
    /// `is_canonical` is Node's word that the path is absolute and resolves to itself. If it is
    /// not, every use of the file fails.
    pub fn new(path: &Path, is_canonical: bool) -> Self {
        static FILES: Registry<Result<Envelope>> = Registry::new();
        Self { file: FILES.get(path), is_canonical }
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    fn require_canonical(&self) -> Result<()> {
        const MESSAGE: &str = "Telegram runtime state path must be canonical and absolute.";
        if self.is_canonical { Ok(()) } else { Err(Error::invalid_state(MESSAGE)) }
    }

    /// The current version, whose envelope may be malformed.
    pub fn read(&self) -> Result<Arc<StateSnapshot>> {
        const NOT_PRIVATE: &str = "Telegram runtime state must be a private regular file.";
        self.require_canonical()?;
        self.file.read().map_err(|error| match error {
            Error::NotPrivate(_) => Error::invalid_state(NOT_PRIVATE),
            Error::SpecialFile(_) => Error::invalid_state(format!("{NOT_PRIVATE} {error}")),
            other => other,
        })
    }

    /// The guard, temporary files and damaged copies are named after this, so that nothing new
    /// appears beside the state itself.
    pub fn runtime_base(&self) -> PathBuf {
        parent(self.path()).join("runtime").join(self.path().file_name().unwrap_or_default())
    }

    fn guarded<T>(&self, host: &dyn GuardHost, operation: impl FnOnce() -> Result<T>) -> Result<T> {
        let options = GuardOptions { private_folder: true, ..GuardOptions::new(host) };
        with_guard(&guard::path_for(&self.runtime_base()), options, operation)
    }

    fn stage(&self, envelope: Envelope) -> Result<Staged<Result<Envelope>>> {
        let text = envelope.to_text().map_err(|error| error.at(self.path()))?;
        self.file.stage_at(&self.runtime_base(), text, Ok(envelope))
    }
}

impl StateSnapshot {
    pub fn envelope(&self) -> Result<&Envelope> {
        self.document.as_ref().map_err(Clone::clone)
    }
}
