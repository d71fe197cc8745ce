//! Putting a guard of our own in place, and taking it away again.

use std::cell::RefCell;
use std::path::Path;

use super::folder::GuardFolder;
use super::occupant::{Claim, Occupant};
use super::owner::OwnerFile;
use super::strict::Flaw;
use super::{GuardOptions, Strictness, parking};
use crate::error::{Error, GuardPhase, Result};
use crate::file::{Retry, calls, suffixed};
use crate::json::JsString;
use crate::sys::Links;

thread_local! {
    /// The tokens of the guards that this thread holds.
    static HELD: RefCell<Vec<JsString>> = const { RefCell::new(Vec::new()) };
}

pub fn is_held_by_this_thread(owner: &OwnerFile) -> bool {
    HELD.with_borrow(|held| held.contains(&owner.token))
}

/// Why a guard could not be put in place just now.
pub enum Obstacle {
    Occupied,
    /// Windows refuses renames for a moment, and a folder that is not writable looks the same.
    Refused(Error),
}

impl Obstacle {
    fn from_error(error: Error) -> Result<Self> {
        match error.code() {
            Some("EEXIST" | "ENOTEMPTY" | "ENOTDIR" | "EISDIR") => Ok(Self::Occupied),
            _ if error.is_sharing_violation() => Ok(Self::Refused(error)),
            _ => Err(error),
        }
    }
}

/// Keeps one guard folder ready through all the tries at a path.
pub struct Contender<'a> {
    path: &'a Path,
    options: GuardOptions<'a>,
    ready: Option<GuardFolder>,
}

impl<'a> Contender<'a> {
    pub fn new(path: &'a Path, options: GuardOptions<'a>) -> Self {
        Self { path, options, ready: None }
    }

    /// Whether this volume lets a guard have a kernel lock.
    pub fn has_kernel_lock(&self) -> bool {
        self.ready.as_ref().is_some_and(|folder| folder.locked_file.is_some())
    }

    pub fn try_take(&mut self) -> Result<Result<Guard<'a>, Obstacle>> {
        if self.ready.is_none() {
            self.ready = parking::take(self.path, self.options)?;
        }
        if let Some(folder) = self.ready.take() {
            match self.publish(folder) {
                // The folder, or the one that it goes into, was removed meanwhile.
                Err(Error::Io { code, .. } | Error::Thrown { code: Some(code), .. }) if code == "ENOENT" => {}
                outcome => return outcome,
            }
        }
        match GuardFolder::stage(self.path, self.options) {
            Ok(folder) => self.publish(folder),
            Err(error @ Error::Io { syscall: "mkdir", .. }) => Err(error),
            Err(error) => Obstacle::from_error(error).map(Err),
        }
    }

    fn publish(&mut self, mut folder: GuardFolder) -> Result<Result<Guard<'a>, Obstacle>> {
        let from = folder.unpublished_at.as_ref().expect("a contender's folder is not published");
        // A rename would replace an empty folder, and such a guard must be left alone.
        let renamed = match calls::if_present(calls::stat(self.path, Links::Refuse))? {
            Some(_) => Err(calls::failure("EEXIST", "rename", &[])),
            None => (self.options.publish_rename)(from, self.path),
        };
        // A rename can take effect and still report an error, and then the guard is ours to release.
        if let Err(error) = &renamed
            && !folder.is_at(self.path).unwrap_or(false)
        {
            self.ready = Some(folder);
            return Obstacle::from_error(error.clone()).map(Err);
        }
        folder.unpublished_at = None;
        HELD.with_borrow_mut(|held| held.push(folder.owner.token.clone()));
        let guard = Guard { path: self.path, strictness: self.options.strictness, folder: Some(folder) };
        renamed.err().map(Obstacle::from_error).transpose()?;
        Ok(Ok(guard))
    }
}

/// Dropping it releases it, so neither an error, a panic nor a terminated worker leaves it behind.
#[must_use]
pub struct Guard<'a> {
    path: &'a Path,
    strictness: Strictness,
    folder: Option<GuardFolder>,
}

impl Guard<'_> {
    pub fn release(mut self) -> Result<()> {
        self.finish()
    }

    fn finish(&mut self) -> Result<()> {
        let Some(folder) = self.folder.take() else { return Ok(()) };
        HELD.with_borrow_mut(|held| held.retain(|token| *token != folder.owner.token));
        let Some(mut folder) = parking::park(self.path, folder) else { return Ok(()) };
        self.move_away(&mut folder).inspect_err(|_| _ = folder.abandon(self.path))
    }

    fn move_away(&self, folder: &mut GuardFolder) -> Result<()> {
        let is_as_we_left_it = match self.strictness {
            Strictness::Lenient => folder.is_at(self.path).unwrap_or(false),
            Strictness::Strict => folder.is_untouched_at(self.path),
        };
        let released = suffixed(self.path, format!(".released.{}", folder.owner.token));
        if (is_as_we_left_it || self.is_still_held(&folder.owner)?)
            && Retry::SHARING.rename(self.path, &released, &calls::rename)?
        {
            folder.unpublished_at = Some(released);
        }
        Ok(())
    }

    /// Takes a closer look at a guard that has changed. Returns false if someone has removed it.
    fn is_still_held(&self, ours: &OwnerFile) -> Result<bool> {
        let found = Occupant::inspect(self.path);
        let flaw = Flaw::of(&found);
        let is_tolerated = flaw.is_none() || self.strictness == Strictness::Lenient;
        match found.map(|found| found.map(|occupant| occupant.claim)) {
            Ok(None) => Ok(false),
            Ok(Some(Claim::OwnerFile(owner))) if is_tolerated && owner == *ours => Ok(true),
            Ok(Some(Claim::OwnerFile(_) | Claim::Reclaimer { .. })) if is_tolerated => {
                Err(Error::GuardReplaced(self.path.to_owned()))
            }
            _ => Err(flaw.unwrap_or(Flaw::unavailable(None)).into_error(self.path, GuardPhase::Release)),
        }
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        _ = self.finish();
    }
}
