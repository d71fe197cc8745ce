//! Replacing a file so that readers, and the process after a crash, find the old version or the new.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use uuid::Uuid;

use super::cache::TICK;
use super::closer::{finish_rename, hold_open};
use super::{Document, calls, debris, parent, siblings, suffixed, volume};
use crate::error::{Error, Result};
use crate::sys::{self, Links, Stamp, Volume, WriteOut};

/// [`calls::rename`], or a caller's stand-in for it.
pub type Rename<'a> = &'a dyn Fn(&Path, &Path) -> Result<()>;

/// How often something is tried, and the pause that the tries are spaced by.
#[derive(Clone, Copy, Debug)]
pub struct Retry {
    pub attempts: u64,
    pub delay: Duration,
}

impl Retry {
    pub const SHARING: Self = Self { attempts: 5, delay: Duration::from_millis(25) };

    /// Applies a caller's `attempts` and `retryDelayMs`.
    pub fn with(self, attempts: Option<f64>, delay_ms: Option<f64>) -> Self {
        const A_YEAR_MS: f64 = 3.2e10;
        let to_delay = |ms: f64| Duration::try_from_secs_f64(ms.min(A_YEAR_MS) / 1e3).unwrap_or_default();
        Self {
            attempts: attempts.map_or(self.attempts, |count| (count.ceil() as u64).max(1)),
            delay: delay_ms.filter(|ms| !ms.is_nan()).map_or(self.delay, to_delay),
        }
    }

    /// Runs `step` again, after longer and longer pauses, while Windows says that a file is in use.
    pub fn past_sharing_violations<T>(self, mut step: impl FnMut() -> Result<T>) -> Result<T> {
        let mut pause = Duration::ZERO;
        for _ in 1..self.attempts {
            match step() {
                Err(error) if error.is_sharing_violation() => pause += self.delay,
                settled => return settled,
            }
            std::thread::sleep(pause);
        }
        step()
    }

    /// Returns false if `from` is gone.
    pub fn rename(self, from: &Path, to: &Path, rename: Rename) -> Result<bool> {
        Ok(calls::if_present(self.past_sharing_violations(|| rename(from, to)))?.is_some())
    }
}

/// Whether a new version reaches the disk before it gets its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flush {
    Required,
    Unneeded,
}

/// The file that a write to `path` belongs in: the end of its chain of links, present or not.
pub fn resolve_link(path: &Path) -> Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut current = path.to_owned();
    for _ in 0..MAX_LINKS {
        match calls::stat(&current, Links::Refuse) {
            Ok(stamp) if stamp.kind == sys::FileKind::Link => {
                current = parent(&current).join(calls::read_link(&current)?);
            }
            Err(error) if !error.is_missing_path() => return Err(error),
            _ => return Ok(current),
        }
    }
    Err(calls::failure("ELOOP", "open", &[path]))
}

/// Where the versions of a file are written.
pub struct Place {
    /// What temporary files are named after.
    pub base: PathBuf,
    /// What they are renamed to.
    pub target: PathBuf,
}

impl Place {
    pub fn of<D: Document>(path: &Path) -> Result<Self> {
        Ok(match D::staging_base(path) {
            Some(base) => Self { base, target: path.to_owned() },
            None => resolve_link(path).map(|target| Self { base: target.clone(), target })?,
        })
    }

    /// Flushes the target's folder, so that the renames so far survive a power cut. It also flushes `above`
    /// of that folder's ancestors, for when the folder itself is new.
    pub fn flush_folders(&self, above: usize) -> Result<()> {
        // Once btrfs has logged a folder, it logs that a rename into it has removed the old file. It logs
        // the new file only if it has logged the source folder too, so a cut could otherwise leave neither.
        if parent(&self.base) != parent(&self.target) {
            calls::if_present(calls::flush_folder(parent(&self.base)))?;
        }
        self.target.ancestors().skip(1).take(1 + above).try_for_each(calls::flush_folder)
    }
}

/// Runs `read`. After a power cut, btrfs can leave a file with both its real and its temporary name, and a
/// private file with two names would be reset as damaged. So if the file is refused as not private, this
/// removes such a temporary name and reads again.
pub fn with_one_name<D: Document, T>(path: &Path, read: impl Fn() -> Result<T>) -> Result<T> {
    let outcome = read();
    if !matches!(outcome, Err(Error::NotPrivate(_))) {
        return outcome;
    }
    let file = calls::stat(path, Links::Refuse)?;
    let is_second_name = |(other, suffix): &(PathBuf, String)| {
        suffix.ends_with(".tmp") && calls::stat(other, Links::Refuse).is_ok_and(|it| it.same_contents(&file))
    };
    let names = siblings(&Place::of::<D>(path)?.base).unwrap_or_default().into_iter().filter(is_second_name);
    debris::remove(names.map(|(name, _)| name).collect());
    read()
}

/// `<base>.<pid>.<uuid>.tmp`: [`debris`] finds the writer by this name.
fn temporary_path(base: &Path) -> PathBuf {
    suffixed(base, format!(".{}.{}.tmp", sys::own_pid(), Uuid::new_v4()))
}

/// A complete new version under a temporary name. Dropping it removes what was not published.
#[must_use]
pub struct StagedFile {
    temporary: Temporary,
    target: PathBuf,
    stamp: Stamp,
    /// Whether any later write is sure to change [`Self::stamp`].
    is_dated_back: bool,
    volume: Volume,
    needs_write_out: bool,
}

struct Temporary {
    path: PathBuf,
    /// Its kernel lock tells a sweeper in another PID namespace that the writer lives.
    file: Option<File>,
    is_gone: bool,
}

impl Drop for Temporary {
    fn drop(&mut self) {
        self.file = None;
        if !self.is_gone {
            _ = calls::unlink(&self.path);
        }
    }
}

impl StagedFile {
    /// Writes the next version of `target` beside `base`, which must be on the same volume.
    pub fn write(base: &Path, target: &Path, bytes: &[u8], flush: Flush) -> Result<Self> {
        debris::sweep_if_due(base, debris::temporary_files);
        let path = temporary_path(base);
        let create = || Retry::SHARING.past_sharing_violations(|| calls::create(&path));
        let file = calls::in_folder(parent(base), false, create)?;
        let mut temporary = Temporary { path, file: None, is_gone: false };
        let file = &*temporary.file.insert(file);
        calls::try_lock(file);
        let mut stamp = Stamp { size: bytes.len() as u64, ..calls::fstat(file)? };
        let volume = volume::of(file, stamp.device);
        let needs_write_out =
            volume.write_out_can_move && flush == Flush::Unneeded && WriteOut::take_over(file, bytes.len());
        calls::write(file, bytes)?;
        let is_dated_back = volume.is_local && date_back(file, &mut stamp).is_ok();
        if !is_dated_back {
            stamp = calls::fstat(file)?;
        }
        if flush == Flush::Required {
            calls::flush(file)?;
        }
        temporary.file.take_if(|_| !sys::OPEN_FILES_CAN_MOVE);
        Ok(Self { temporary, target: target.to_owned(), stamp, is_dated_back, volume, needs_write_out })
    }

    /// Returns false if the staged file has disappeared.
    pub fn publish_with(&mut self, rename: Rename) -> Result<bool> {
        let replaced = hold_open(&self.target, self.volume);
        let is_renamed = Retry::SHARING.rename(&self.temporary.path, &self.target, rename)?;
        finish_rename(self.temporary.file.take_if(|_| self.needs_write_out).map(WriteOut), replaced);
        Ok(is_renamed)
    }

    pub fn publish(&mut self) -> Result<()> {
        let is_renamed = self.publish_with(&calls::rename)?;
        is_renamed
            .then_some(())
            .ok_or_else(|| calls::failure("ENOENT", "rename", &[&self.temporary.path, &self.target]))
    }

    /// Whether `found`, the target's stamp after the rename, can be trusted to stand for this file's
    /// contents. It also notes whether the temporary name is gone.
    pub fn has_become(&mut self, found: &Stamp) -> bool {
        let is_same = found.same_contents(&self.stamp);
        // A caller's stand-in for the rename may have copied or linked the file instead.
        self.temporary.is_gone = is_same && found.links == 1;
        is_same && self.is_dated_back
    }

    pub fn stamp(&self) -> &Stamp {
        &self.stamp
    }
}

/// Gives the file a modification time that no later write can repeat, however coarse the kernel's clock.
/// It is an odd number of microseconds, so a volume that rounds it ends up with a stamp that differs.
fn date_back(file: &File, stamp: &mut Stamp) -> Result<()> {
    let time = Duration::from_micros(sys::since_epoch().saturating_sub(TICK).as_micros() as u64 | 1);
    calls::set_modified(file, SystemTime::UNIX_EPOCH + time)?;
    stamp.modified_ns = time.as_nanos() as i128;
    Ok(())
}
