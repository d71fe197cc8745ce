//! A guard folder of our own, with its owner file.

use std::fs::File;
use std::path::{Path, PathBuf};

use uuid::Uuid;

use super::owner::{self, Owner, SIZE_LIMIT};
use super::{GuardOptions, names};
use crate::error::Result;
use crate::file::{self, Access, calls, parent, suffixed, volume};
use crate::json;
use crate::sys::{self, Holder, KernelLock, Links, Stamp};

/// Dropping it removes it, unless it is published.
pub struct GuardFolder {
    /// Where it is. `None` while it stands at a guard's path, from where only a release may take it.
    pub unpublished_at: Option<PathBuf>,
    pub owner: Owner,
    /// By the system's clock. The owner's time is JavaScript's, which a test may have stopped.
    pub made_ms: f64,
    file_name: String,
    file_stamp: Stamp,
    /// The folder's modification time when it was last seen to hold the owner file alone.
    checked_ns: Option<i128>,
    /// Carries the kernel lock for as long as the token can be published.
    locked_file: Option<File>,
}

impl GuardFolder {
    /// Makes one beside the guard's `path`.
    pub fn stage(path: &Path, options: GuardOptions) -> Result<Self> {
        let acquired_at_ms = options.host.wall_clock_ms()?;
        let token = Uuid::new_v4().to_string();
        let folder = suffixed(path, format!(".staged.{}", &token[..6]));
        calls::in_folder(parent(path), options.private_folder, || calls::make_temporary_directory(&folder))?;
        let file_name = names::owner_file(&token);
        let file_path = folder.join(&file_name);
        let fill = || {
            let file = calls::create(&file_path)?;
            // Locked before it is written, so that whoever can read the file can trust its lock.
            let lock = match volume::try_lock(&file, &file_path) {
                KernelLock::Taken if volume::moves_open_files(&folder, calls::fstat(&file)?.device) => {
                    KernelLock::Taken
                }
                _ => KernelLock::Unsupported,
            };
            let owner = Owner { holder: Holder::this_process(lock), acquired_at_ms, token: token.into() };
            calls::write(&file, json::to_line(&owner)?.as_bytes())?;
            let locked_file = Some(file).filter(|_| lock == KernelLock::Taken);
            Ok((owner, locked_file, calls::stat(&file_path, Links::Refuse)?))
        };
        let (owner, locked_file, file_stamp) = fill().inspect_err(|_| remove(&folder, &file_name))?;
        let (unpublished_at, made_ms) = (Some(folder), sys::now_ms());
        Ok(Self { unpublished_at, owner, made_ms, file_name, file_stamp, checked_ns: None, locked_file })
    }

    pub fn has_kernel_lock(&self) -> bool {
        self.locked_file.is_some()
    }

    /// Whether the folder at `place` has our owner file, as we wrote it.
    pub fn is_at(&self, place: &Path) -> Result<bool> {
        Ok(calls::stat(&place.join(&self.file_name), Links::Refuse)? == self.file_stamp)
    }

    /// Whether the folder at `place` has our owner file, as we wrote it, and nothing else.
    pub fn is_untouched_at(&mut self, place: &Path) -> Result<bool> {
        let modified_ns = Some(calls::stat(place, Links::Refuse)?.modified_ns);
        // A change just after the folder was made may have left the same times, so the first check reads it.
        if modified_ns != self.checked_ns {
            let written = file::read(&place.join(&self.file_name), Access::NoLinks, SIZE_LIMIT)?;
            if written.bytes != json::to_line(&self.owner)?.as_bytes() || calls::list(place)?.len() != 1 {
                return Ok(false);
            }
            self.checked_ns = modified_ns;
        }
        self.is_at(place)
    }

    /// Signs a guard that cannot be moved over to a PID that every peer accepts and finds unused, so that
    /// the next contender reclaims it. This is the only write in place: it needs neither free space nor a
    /// writable folder, and the file's name makes sure that it is our own.
    pub fn abandon(&self, place: &Path) -> Result<()> {
        owner::forsake(self.owner.token.clone());
        // What someone else has written there is left for them to see.
        if matches!(self.is_at(place), Ok(false)) {
            return Ok(());
        }
        let nobody = Owner { holder: Holder::with_only_pid(i32::MAX.into()), ..self.owner.clone() };
        let line = format!("{:width$}", json::to_line(&nobody)?, width = self.file_stamp.size as usize);
        calls::write(&calls::open_to_overwrite(&place.join(&self.file_name))?, line.as_bytes())
    }
}

impl Drop for GuardFolder {
    fn drop(&mut self) {
        self.locked_file = None;
        if let Some(folder) = &self.unpublished_at {
            remove(folder, &self.file_name);
        }
    }
}

/// The first two calls need no descriptor. What cannot be removed has no authority, and is swept later.
fn remove(folder: &Path, file_name: &str) {
    _ = calls::unlink(&folder.join(file_name));
    _ = calls::remove_directory(folder).or_else(|_| calls::remove_tree(folder));
}
