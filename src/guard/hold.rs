//! One guard of our own, from staging to release.

use std::cell::RefCell;
use std::fs::File;
use std::path::{Path, PathBuf};

use uuid::Uuid;

use super::occupant::{Claim, Occupant, owner_file_name};
use super::owner::Owner;
use super::strict::Flaw;
use super::{GuardOptions, Strictness};
use crate::error::{Error, GuardPhase, Result};
use crate::file::{Retry, calls, close_later_around, parent, suffixed};
use crate::json::JsString;
use crate::sys::{KernelLock, Links};

thread_local! {
    /// The generations of the guards that this thread holds.
    static HELD: RefCell<Vec<JsString>> = const { RefCell::new(Vec::new()) };
}

pub fn is_held_by_this_thread(owner: &Owner) -> bool {
    HELD.with_borrow(|held| held.contains(&owner.generation))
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

enum Place {
    Staged(PathBuf),
    Published,
    Gone,
}

/// Dropping it releases it, so neither an error, a panic nor a terminated worker leaves it behind.
#[must_use]
pub struct Guard {
    path: PathBuf,
    place: Place,
    file_name: String,
    owner: Owner,
    size: u64,
    strictness: Strictness,
    /// Carries the kernel lock.
    file: Option<File>,
}

/// Keeps one staged guard ready through all the tries at a path.
pub struct Contender<'a> {
    path: &'a Path,
    options: GuardOptions<'a>,
    staged: Option<Guard>,
}

impl<'a> Contender<'a> {
    pub fn new(path: &'a Path, options: GuardOptions<'a>) -> Self {
        Self { path, options, staged: None }
    }

    pub fn try_take(&mut self) -> Result<Result<Guard, Obstacle>> {
        let mut guard = match self.staged.take().map_or_else(|| Guard::stage(self.path, self.options), Ok) {
            Ok(guard) => guard,
            Err(error @ Error::Io { syscall: "mkdir", .. }) => return Err(error),
            Err(error) => return Obstacle::from_error(error).map(Err),
        };
        match guard.publish(self.options)? {
            None => Ok(Ok(guard)),
            Some(obstacle) => {
                self.staged = Some(guard);
                Ok(Err(obstacle))
            }
        }
    }
}

impl Guard {
    fn stage(path: &Path, options: GuardOptions) -> Result<Self> {
        let acquired_at_ms = options.host.wall_clock_ms()?;
        let generation = Uuid::new_v4().to_string();
        let folder = suffixed(path, format!(".staged.{}", &generation[..6]));
        calls::in_folder(parent(path), options.private_folder, || calls::make_temporary_directory(&folder))?;
        let file_name = owner_file_name(&generation);
        let fill = || {
            let file = calls::create(&folder.join(&file_name))?;
            // Locked before it is written, so that whoever can read the file can trust its lock.
            let lock = calls::try_lock(&file);
            let owner = Owner::this_process(&generation, acquired_at_ms, lock);
            let line = owner.to_object().to_line()?;
            calls::write(&file, line.as_bytes())?;
            Ok((owner, line.len() as u64, (lock == KernelLock::Taken).then_some(file)))
        };
        let (owner, size, file) = fill().inspect_err(|_| _ = calls::remove_tree(&folder))?;
        Ok(Self {
            path: path.to_owned(),
            place: Place::Staged(folder),
            file_name,
            owner,
            size,
            file,
            strictness: options.strictness,
        })
    }

    fn publish(&mut self, options: GuardOptions) -> Result<Option<Obstacle>> {
        let Place::Staged(folder) = &self.place else { unreachable!("only a staged guard is published") };
        // A rename would replace an empty folder, and such a guard must be left alone.
        if calls::if_present(calls::stat(&self.path, Links::Refuse))?.is_some() {
            return Ok(Some(Obstacle::Occupied));
        }
        let renamed = (options.publish_rename)(folder, &self.path);
        // A rename can take effect and still report an error, and then the guard is ours to release.
        let is_published = renamed.is_ok() || self.is_in_place();
        if is_published {
            self.place = Place::Published;
            HELD.with_borrow_mut(|held| held.push(self.owner.generation.clone()));
        }
        let obstacle = renamed.err().map(Obstacle::from_error).transpose()?;
        Ok(obstacle.filter(|_| !is_published))
    }

    fn is_in_place(&self) -> bool {
        calls::stat(&self.path.join(&self.file_name), Links::Refuse)
            .is_ok_and(|stamp| stamp.size == self.size)
    }

    pub fn release(mut self) -> Result<()> {
        self.finish()
    }

    fn finish(&mut self) -> Result<()> {
        match std::mem::replace(&mut self.place, Place::Gone) {
            Place::Staged(folder) => self.discard(&folder),
            Place::Published => {
                HELD.with_borrow_mut(|held| held.retain(|generation| *generation != self.owner.generation));
                let released = suffixed(&self.path, format!(".released.{}", self.owner.generation));
                if self.move_away(&released).inspect_err(|_| _ = self.abandon())? {
                    self.discard(&released);
                }
            }
            Place::Gone => {}
        }
        Ok(())
    }

    /// Returns false if someone has already removed the guard.
    fn move_away(&self, released: &Path) -> Result<bool> {
        if self.strictness == Strictness::Strict || !self.is_in_place() {
            let found = Occupant::inspect(&self.path);
            let unverifiable = |flaw: Flaw| flaw.into_error(&self.path, GuardPhase::Release);
            let flaw = Flaw::of(&found);
            match found.map(|found| found.map(|occupant| occupant.claim)) {
                _ if self.strictness == Strictness::Strict && flaw.is_some() => {
                    return Err(unverifiable(flaw.unwrap_or(Flaw::LAYOUT)));
                }
                Ok(None) => return Ok(false),
                Ok(Some(Claim::Owner(owner))) if owner == self.owner => {}
                Ok(Some(Claim::Owner(_))) => return Err(Error::GuardReplaced(self.path.clone())),
                _ => return Err(unverifiable(flaw.unwrap_or(Flaw::unavailable(None)))),
            }
        }
        Retry::SHARING.rename(&self.path, released, &calls::rename)
    }

    /// Signs a guard that cannot be moved over to a dead PID, so that the next contender reclaims
    /// it. Writing in place needs neither free space nor a writable folder, and the file's name
    /// makes sure that it is our own.
    fn abandon(&self) -> Result<()> {
        let line = format!("{:width$}", self.owner.abandoned().to_line()?, width = self.size as usize);
        calls::write(&calls::open_to_overwrite(&self.path.join(&self.file_name))?, line.as_bytes())
    }

    /// The folder has no authority by now, so the sweeper can have what cannot be removed.
    fn discard(&mut self, folder: &Path) {
        self.file = None;
        let removed = calls::unlink(&folder.join(&self.file_name))
            .and_then(|()| close_later_around(folder, || calls::remove_directory(folder)));
        if removed.is_err() {
            _ = calls::remove_tree(folder);
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        _ = self.finish();
    }
}
