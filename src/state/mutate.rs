//! Changing one section, with the caller's authority checked around every step.

use std::path::Path;
use std::sync::Arc;

use napi_derive::napi;

use super::{Envelope, Profile, Section, StateFile};
use crate::error::{Error, Result, StateCode};
use crate::file::Rename;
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

    /// A retry comes after a pause, in which the authority may have gone.
    pub(super) fn fenced_rename(&self, from: &Path, to: &Path) -> Result<()> {
        (self.fence)()?;
        (self.rename)(from, to)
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
        let envelope = snapshot.envelope()?;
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
        let rename = || {
            let vanished =
                || Error::Other("Telegram runtime state temporary publication disappeared.".to_owned());
            staged
                .publish_with(&|from, to| publication.fenced_rename(from, to))?
                .ok_or_else(vanished)?
                .settle()?;
            publication.cross(Boundary::AfterRename)
        };
        rename().map_err(outcome_unknown)
    }
}

fn outcome_unknown(cause: Error) -> Error {
    Error::State {
        code: StateCode::PublicationUnknown,
        message: "Telegram runtime state publication outcome is unknown.".to_owned(),
        cause: Some(Box::new(cause)),
    }
}
