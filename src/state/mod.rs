//! The version-2 state: one file that holds up to four sections for each profile.
//!
//! The methods that write must run inside the file's transaction. The caller opens it, because a host
//! can bring its own.

mod envelope;
mod mutate;
mod profile;
mod reset;
#[cfg(all(test, unix))]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use envelope::{Envelope, SECTION_DEPTH};
pub use mutate::{Boundary, Publication};
pub use profile::{Profile, Section, require_profile_name};

use crate::error::{Error, Result};
use crate::file::{CachedFile, Registry, Snapshot, Staged, parent};
use crate::json;

pub struct StateFile(CachedFile<Envelope>);

impl StateFile {
    pub fn new(path: &Path) -> Self {
        static FILES: Registry<Envelope> = Registry::new();
        Self(FILES.get(path))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// The current version, whose envelope may be malformed.
    pub fn read(&self) -> Result<Arc<Snapshot<Envelope>>> {
        const NOT_PRIVATE: &str = "Telegram runtime state must be a private regular file.";
        self.0.read().map_err(|error| match error {
            Error::NotPrivate(_) => Error::invalid_state(NOT_PRIVATE),
            Error::SpecialFile(_) => Error::invalid_state(format!("{NOT_PRIVATE} {error}")),
            other => other,
        })
    }

    fn stage(&self, envelope: Envelope) -> Result<Staged<Envelope>> {
        let bytes = json::to_file(&envelope).map_err(|error| error.at(self.path()))?;
        self.0.stage(bytes, envelope)
    }
}

/// The guard, temporary files and damaged copies of the state at `path` are named after this. It lies in
/// `runtime/`, because the host allows nothing new beside the state itself.
pub fn runtime_base(path: &Path) -> PathBuf {
    parent(path).join("runtime").join(path.file_name().unwrap_or_default())
}
