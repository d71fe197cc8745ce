//! Changing one section, with the caller's authority checked around every step.

use std::sync::Arc;

use napi_derive::napi;

use super::{Envelope, Profile, Section, StateFile};
use crate::error::{Error, Result, StateCode};
use crate::file::{Rename, Staged};
use crate::json::{Fragment, JsString};

#[napi(string_enum = "kebab-case")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    BeforeWrite,
    AfterWriteBeforeRename,
    AfterRename,
}

/// The callbacks through which the caller can stop, watch or redirect a write.
#[derive(Clone, Copy)]
pub struct Publication<'a> {
    /// Fails once the caller may no longer write.
    pub fence: &'a dyn Fn() -> Result<()>,
    pub on_boundary: &'a dyn Fn(Boundary) -> Result<()>,
    pub rename: Rename<'a>,
}

impl Publication<'_> {
    fn cross(&self, boundary: Boundary) -> Result<()> {
        (self.on_boundary)(boundary)?;
        (self.fence)()
    }

    /// Renames a new state into place, and settles it. `kind` names the write in an error.
    pub(super) fn commit(&self, staged: Staged<Envelope>, kind: &str) -> Result<()> {
        // A retry comes after a pause, in which the authority may have gone.
        let published =
            staged.publish_with(&|from, to| (self.fence)().and_then(|()| (self.rename)(from, to)))?;
        let vanished = || Error::Other(format!("Telegram runtime state {kind} publication disappeared."));
        published.ok_or_else(vanished)?.settle()?;
        self.cross(Boundary::AfterRename)
    }
}

impl StateFile {
    /// `reduce` returns the section's next value. Nothing is written if that equals the present one.
    pub fn mutate<T>(
        &self,
        name: &JsString,
        section: Section,
        publication: Publication,
        reduce: impl FnOnce(&Profile) -> Result<(Option<Arc<Fragment>>, T)>,
    ) -> Result<T> {
        let snapshot = self.read()?;
        let envelope = snapshot.document()?;
        let profile = envelope.profile(name);
        let (next, result) = reduce(profile).map_err(|error| error.at(self.path()))?;
        (publication.fence)()?;
        if profile.get(section) != next.as_ref() {
            self.publish(envelope.with_section(name, section, next), publication)?;
        } else {
            self.0.settle_unchanged().map_err(outcome_unknown)?;
        }
        Ok(result)
    }

    fn publish(&self, envelope: Envelope, publication: Publication) -> Result<()> {
        publication.cross(Boundary::BeforeWrite)?;
        let staged = self.stage(envelope)?;
        publication.cross(Boundary::AfterWriteBeforeRename)?;
        publication.commit(staged, "temporary").map_err(outcome_unknown)
    }
}

fn outcome_unknown(cause: Error) -> Error {
    Error::State {
        code: StateCode::PublicationUnknown,
        message: "Telegram runtime state publication outcome is unknown.".to_owned(),
        cause: Some(Box::new(cause)),
    }
}
