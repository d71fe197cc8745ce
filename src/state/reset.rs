//! Starting afresh when the state is damaged.

use super::{Envelope, Profile, Publication, StateFile, runtime_base};
use crate::error::{Error, Result};
use crate::file::{self, Access, calls, damaged};
use crate::json::{JsString, MAX_BYTES};
use crate::sys::{FileKind, Links};

/// The caller's own check of a profile's sections.
type Validator<'a> = &'a dyn Fn(&JsString, &Profile) -> Result<bool>;

impl StateFile {
    /// Replaces a damaged state with an empty one, and keeps its bytes. Returns whether it did.
    pub fn reset_if_damaged(&self, is_valid: Validator, fence: &dyn Fn() -> Result<()>) -> Result<bool> {
        let publication = Publication { fence, on_boundary: &|_| Ok(()), rename: &calls::rename };
        let replace_with = |envelope| publication.commit(self.stage(envelope)?, "reset");
        let is_damaged = self.is_damaged(is_valid)?;
        fence()?;
        if !is_damaged {
            // If a power cut ruined the file, we have been reading its last-good copy. Write that back now,
            // or a process without the addon would find the ruined file and reset it.
            let current = self.read()?;
            if current.is_restored {
                replace_with(current.document()?.clone())?;
            }
            return Ok(false);
        }
        // Only a regular file needs a copy. A link's target is left as it is, and a FIFO has no bytes to
        // keep.
        if calls::stat(self.path(), Links::Refuse)?.kind == FileKind::Regular {
            let old = file::read(self.path(), Access::NoLinks, MAX_BYTES)?;
            damaged::keep_copy(&runtime_base(self.path()), &old.bytes)?;
        }
        replace_with(Envelope::default()).map(|()| true)
    }

    /// A file that cannot be read, or is past a limit, is an error and not damage: it may be whole.
    pub fn is_damaged(&self, is_valid: Validator) -> Result<bool> {
        let all_valid = || {
            let mut all_valid = true;
            for (name, profile) in self.read()?.document()?.profiles() {
                profile.lease()?;
                all_valid &= is_valid(name, profile)?;
            }
            Ok(all_valid)
        };
        match all_valid() {
            Err(Error::State { .. }) => Ok(true),
            other => other.map(|all_valid: bool| !all_valid),
        }
    }
}
