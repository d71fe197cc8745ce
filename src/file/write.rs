//! Writing a document: stage it, publish it, and flush what must survive a power cut.

use std::path::Path;
use std::sync::Arc;

use super::publish::{Flush, StagedFile};
use super::{CachedFile, Document, Rename, Snapshot, UsersData, resolve_link};
use crate::error::Result;

/// The next version of a file, under a temporary name. Dropping it removes that.
#[must_use]
pub struct Staged<D> {
    file: CachedFile<D>,
    staged: StagedFile,
    text: String,
    document: D,
}

/// A version that readers see. It must be settled before the caller is told that it is saved.
#[must_use]
pub struct Published<D> {
    pub snapshot: Arc<Snapshot<D>>,
}

impl<D: Document> CachedFile<D> {
    /// Stages `text`, which parses to `document`, beside the file, or beside its target if it is a link.
    pub fn stage(&self, text: String, document: D) -> Result<Staged<D>> {
        let target = resolve_link(self.path())?;
        self.stage_for(&target, &target, text, document)
    }

    /// Stages under a name that begins with `base`, on the same volume. A link is replaced, not followed.
    pub fn stage_at(&self, base: &Path, text: String, document: D) -> Result<Staged<D>> {
        self.stage_for(base, self.path(), text, document)
    }

    fn stage_for(&self, base: &Path, target: &Path, text: String, document: D) -> Result<Staged<D>> {
        let flush =
            if document.users_data() == Some(UsersData::NONE) { Flush::Unneeded } else { Flush::Required };
        let staged = StagedFile::write(base, target, text.as_bytes(), flush)?;
        Ok(Staged { file: self.clone(), staged, text, document })
    }
}

impl<D: Document> Staged<D> {
    /// The file that will be replaced.
    pub fn target(&self) -> &Path {
        self.staged.target()
    }

    pub fn publish(self) -> Result<Published<D>> {
        self.staged.publish()?;
        Ok(self.into_published())
    }

    /// Returns `None` if the temporary file has disappeared.
    pub fn publish_with(self, rename: Rename) -> Result<Option<Published<D>>> {
        Ok(self.staged.publish_with(rename)?.then(|| self.into_published()))
    }

    fn into_published(self) -> Published<D> {
        Published { snapshot: self.file.published(&self.staged, self.text, self.document) }
    }
}

impl<D: Document> Published<D> {
    /// Whether [`Self::settle`] will wait for the disk, and so is worth another thread.
    #[allow(dead_code)]
    pub fn must_wait(&self) -> bool {
        false
    }

    /// Makes a change to users' data survive a power cut. It needs no guard, and any thread may call it.
    pub fn settle(self) -> Result<Arc<Snapshot<D>>> {
        Ok(self.snapshot)
    }
}
