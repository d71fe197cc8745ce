//! Starting afresh when the state is damaged.

use super::{Envelope, StateFile, transport};
use crate::error::{Error, Result};
use crate::file::{self, Access, calls, damaged};
use crate::guard::GuardHost;
use crate::json::{JsString, MAX_BYTES, Object};
use crate::sys::{FileKind, Links};

/// The caller's own check of a profile's sections.
type Validator<'a> = &'a dyn Fn(&JsString, &Object) -> Result<bool>;

impl StateFile {
    /// Replaces a damaged state with an empty one, keeping its bytes. Returns whether it did.
    pub fn reset_if_damaged(&self, host: &dyn GuardHost, is_valid: Validator) -> Result<bool> {
        self.require_canonical()?;
        self.guarded(host, || {
            if !self.is_damaged(is_valid)? {
                return Ok(false);
            }
            // Of a link, only the link itself is replaced; a FIFO has no bytes to keep.
            if calls::stat(self.path(), Links::Refuse)?.kind == FileKind::Regular {
                let old = file::read(self.path(), Access::NoLinks, MAX_BYTES)?;
                damaged::keep_copy(&self.runtime_base(), &old.bytes)?;
            }
            let Some(published) = self.stage(Envelope::default())?.publish_with(&calls::rename)? else {
                return Err(Error::Other("Telegram runtime state reset publication disappeared.".to_owned()));
            };
            published.settle()?;
            Ok(true)
        })
    }

    /// A file that cannot be read, or is past a limit, is an error and not damage: it may be whole.
    pub fn is_damaged(&self, is_valid: Validator) -> Result<bool> {
        let all_valid = || {
            let mut all_valid = true;
            for (profile, sections) in self.read()?.envelope()?.profiles() {
                transport::require_well_formed(&sections.get("transport").expand())?;
                all_valid &= is_valid(profile, sections)?;
            }
            Ok(all_valid)
        };
        match all_valid() {
            Err(Error::State { .. }) => Ok(true),
            other => other.map(|all_valid: bool| !all_valid),
        }
    }
}
