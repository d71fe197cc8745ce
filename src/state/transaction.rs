//! Changing one section, with the caller's authority checked around every step.

use std::path::Path;

use super::{Envelope, Section, StateFile};
use crate::error::{Error, Result, StateCode};
use crate::file::Rename;
use crate::guard::GuardHost;
use crate::json::{Json, Object};

/// The set of open transactions is JavaScript's, so that a TypeScript copy sees ours and we its.
pub trait StateHost: GuardHost {
    fn is_in_transaction(&self, path: &Path) -> Result<bool>;

    fn set_in_transaction(&self, path: &Path, is_open: bool) -> Result<()>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    BeforeWrite,
    AfterWriteBeforeRename,
    AfterRename,
}

#[derive(Clone, Copy)]
pub struct Publication<'a> {
    pub is_current: &'a dyn Fn() -> Result<bool>,
    pub on_boundary: &'a dyn Fn(Boundary) -> Result<()>,
    pub rename: Rename<'a>,
}

impl Publication<'_> {
    fn fence(&self) -> Result<()> {
        if (self.is_current)()? {
            return Ok(());
        }
        let message = "Telegram runtime state publication authority changed.".to_owned();
        Err(Error::State { code: StateCode::AuthorityChanged, message, cause: None })
    }

    fn cross(&self, boundary: Boundary) -> Result<()> {
        (self.on_boundary)(boundary)?;
        self.fence()
    }
}

struct OpenTransaction<'a>(&'a dyn StateHost, &'a Path);

impl Drop for OpenTransaction<'_> {
    fn drop(&mut self) {
        _ = self.0.set_in_transaction(self.1, false);
    }
}

impl StateFile {
    /// `reduce` is given the profile's sections, and returns the next value of the named one, as a
    /// fragment or `undefined`. Nothing is written if that equals the present value.
    pub fn mutate<T>(
        &self,
        host: &dyn StateHost,
        profile: &Json,
        section: &Json,
        publication: Publication,
        reduce: impl FnOnce(&Object) -> Result<(Json, T)>,
    ) -> Result<T> {
        self.require_canonical()?;
        let section = Section::new(profile, section)?;
        if host.is_in_transaction(self.path())? {
            return Err(Error::invalid_state("Nested Telegram runtime state transaction is not allowed."));
        }
        publication.fence()?;
        host.set_in_transaction(self.path(), true)?;
        let _open = OpenTransaction(host, self.path());
        self.guarded(host, || {
            publication.fence()?;
            let snapshot = self.read()?;
            let envelope = snapshot.envelope()?;
            let sections = envelope.sections(section.profile);
            let (next, result) = reduce(&sections).map_err(|error| error.at(self.path()))?;
            publication.fence()?;
            if *sections.get(section.name) != next {
                self.publish(envelope.with_section(section, next), publication)?;
            }
            Ok(result)
        })
    }

    fn publish(&self, envelope: Envelope, publication: Publication) -> Result<()> {
        publication.cross(Boundary::BeforeWrite)?;
        let staged = self.stage(envelope)?;
        publication.cross(Boundary::AfterWriteBeforeRename)?;
        let rename = || {
            // A retry comes after a pause, in which the authority may have gone.
            let fenced =
                |from: &Path, to: &Path| publication.fence().and_then(|()| (publication.rename)(from, to));
            let Some(published) = staged.publish_with(&fenced)? else {
                return Err(Error::Other(
                    "Telegram runtime state temporary publication disappeared.".to_owned(),
                ));
            };
            published.settle()?;
            publication.cross(Boundary::AfterRename)
        };
        rename().map_err(|cause| Error::State {
            code: StateCode::PublicationUnknown,
            message: "Telegram runtime state publication outcome is unknown.".to_owned(),
            cause: Some(Box::new(cause)),
        })
    }
}
