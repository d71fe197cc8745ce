//! A guard folder of our own, with its owner file.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use uuid::Uuid;

use super::owner::{self, OwnerFile};
use super::{GuardOptions, names};
use crate::error::Result;
use crate::file::{calls, close_removed, parent, suffixed, volume};
use crate::json;
use crate::sys::{self, Holder, KernelLock, Links, Stamp, Volume};

/// Dropping it removes it, unless it is published.
pub struct GuardFolder {
    /// The folder's path while it is not in use as a guard. It is `None` while the folder stands at a guard's
    /// path, because only a release may remove it from there.
    pub unpublished_at: Option<PathBuf>,
    pub owner: OwnerFile,
    /// Carries the kernel lock. It stays open while the folder is parked, so the next hold is sure of a descriptor.
    pub locked_file: Option<File>,
    pub volume: Volume,
    file_name: String,
    file_stamp: Stamp,
    /// The modification time that we set on the folder and the file. The times that the system sets can stay
    /// the same for milliseconds. They would hide a change from us, and a strict peer could not tell two
    /// holds apart.
    filled: Duration,
}

impl GuardFolder {
    /// Makes one beside the guard's `path`.
    pub fn stage(path: &Path, options: GuardOptions) -> Result<Self> {
        let acquired_at_ms = options.host.wall_clock_ms()?;
        let token = Uuid::new_v4().to_string();
        let folder = suffixed(path, format!(".staged.{}", &token[..6]));
        calls::in_folder(parent(path), options.private_folder, || calls::make_temporary_directory(&folder))?;
        Self::fill(folder, token, acquired_at_ms, None)
    }

    /// Gives a released folder a new owner file. `None` if anyone has touched it, or that fails.
    pub fn refill(mut self, options: GuardOptions) -> Result<Option<Self>> {
        let acquired_at_ms = options.host.wall_clock_ms()?;
        let folder = self.unpublished_at.clone().filter(|folder| {
            self.has_same_entries(folder) && calls::unlink(&folder.join(&self.file_name)).is_ok()
        });
        self.unpublished_at.take_if(|_| folder.is_some());
        let (token, proven) = (Uuid::new_v4().to_string(), self.locked_file.as_ref().map(|_| self.volume));
        let refilled = folder.and_then(|folder| Self::fill(folder, token, acquired_at_ms, proven).ok());
        self.locked_file.take().into_iter().for_each(close_removed);
        Ok(refilled)
    }

    /// `proven` is the folder's volume, if an earlier owner file there has shown that its locks work.
    fn fill(folder: PathBuf, token: String, acquired_at_ms: f64, proven: Option<Volume>) -> Result<Self> {
        let file_name = names::owner_file(&token);
        let file_path = folder.join(&file_name);
        let filled = Duration::from_micros(sys::since_epoch().as_micros() as u64);
        let write = || {
            let file = calls::create(&file_path)?;
            // Locked before it is written, so that whoever can read the file can trust its lock.
            let (volume, is_locked) = match proven {
                Some(volume) => (volume, calls::try_lock(&file) == KernelLock::Taken),
                None => {
                    let device = calls::fstat(&file)?.device;
                    let is_locked = volume::try_lock(&file, &file_path) == KernelLock::Taken;
                    (volume::of(&file, device), is_locked && volume::moves_open_files(&folder, device))
                }
            };
            let lock = if is_locked { KernelLock::Taken } else { KernelLock::Unsupported };
            let owner = OwnerFile { holder: Holder::this_process(lock), acquired_at_ms, token: token.into() };
            calls::write(&file, json::to_line(&owner)?.as_bytes())?;
            // Where a time cannot be set exactly, the folder never seems untouched, and is not used again.
            _ = file.set_modified(SystemTime::UNIX_EPOCH + filled);
            _ = sys::set_folder_time(&folder, filled);
            let locked_file = Some(file).filter(|_| is_locked);
            Ok((owner, locked_file, volume, calls::stat(&file_path, Links::Refuse)?))
        };
        let (owner, locked_file, volume, file_stamp) =
            write().inspect_err(|_| remove(&folder, &file_name))?;
        Ok(Self { unpublished_at: Some(folder), owner, locked_file, volume, file_name, file_stamp, filled })
    }

    /// Whether the folder at `place` has our owner file, as we wrote it.
    pub fn is_at(&self, place: &Path) -> Result<bool> {
        Ok(calls::stat(&place.join(&self.file_name), Links::Refuse)? == self.file_stamp)
    }

    /// Whether the folder at `place` is known to have our owner file, as we wrote it, and nothing else.
    pub fn is_untouched_at(&self, place: &Path) -> bool {
        self.has_same_entries(place) && self.is_at(place).unwrap_or(false)
    }

    fn has_same_entries(&self, place: &Path) -> bool {
        calls::stat(place, Links::Refuse).is_ok_and(|it| it.modified_ns == self.filled.as_nanos() as i128)
    }

    /// Gives up a guard that cannot be renamed away. Its owner file is rewritten to name a PID that is valid
    /// but never in use, so that the next contender reclaims it. The file is written in place, which needs
    /// neither free space nor a writable folder. Its name has our token, so it cannot be another holder's.
    pub fn abandon(&self, place: &Path) -> Result<()> {
        owner::forsake(self.owner.token.clone());
        // What someone else has written there is left for them to see.
        if matches!(self.is_at(place), Ok(false)) {
            return Ok(());
        }
        let nobody = OwnerFile { holder: Holder::with_only_pid(i32::MAX.into()), ..self.owner.clone() };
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

/// `unlink` and `rmdir` come first because they work when the process has no free descriptor. What cannot be
/// removed blocks nobody, and is swept later.
fn remove(folder: &Path, file_name: &str) {
    _ = calls::unlink(&folder.join(file_name));
    _ = calls::remove_directory(folder).or_else(|_| calls::remove_tree(folder));
}
