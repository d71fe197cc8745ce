//! The flushed copy of a file that stands in for it after a power cut.
//!
//! Each file of a host has a folder under `<agent>/pi-telegram-native/last-good`:
//!
//! | Name | What it is |
//! |---|---|
//! | `<n>.json` | A copy. The highest whole one counts, and the others are removed once it is flushed |
//! | `<n>.<digest>` | An empty file, which says that copy `n` is flushed and what users' data it holds |
//! | `set-aside.json` | The copy from before the data was last reset or deleted |
//! | `before-boot.json` | The last copy from an earlier boot, once the data has changed |
//!
//! Processes take no lock. Each lists the folder, then reads the file, then creates the next number, and
//! starts again if that is taken. So a higher number always holds a later reading of the file, and a stopped
//! process holds nobody up.

use std::cmp::Reverse;
use std::path::{Component, Path, PathBuf};

use super::{Access, Contents, UsersData, calls, make_own_folder, own_folder, parent, read, resolve_link};
use crate::error::{Error, Result};
use crate::json::MAX_BYTES;
use crate::sys::{self, Links};

const SET_ASIDE: &str = "set-aside.json";
const BEFORE_BOOT: &str = "before-boot.json";

/// The copy of a file that is deleted or holds no users' data. Removing the copies instead would
/// start the numbers again, and let a slow process bring an old one back.
const NOTHING: &[u8] = b"null\n";

/// What a copy is reduced to when writing it fails. One zero byte can be made by resizing, which needs no
/// free space, and no copy in progress looks like it.
const FAILED: &[u8] = b"\0";

/// How often a step starts again because another process got in between.
const ATTEMPTS: usize = 8;

pub struct LastGood {
    own: PathBuf,
    folder: PathBuf,
}

/// A whole copy.
pub struct Kept {
    pub path: PathBuf,
    pub contents: Contents,
}

impl Kept {
    /// `None` if the file had nothing to keep.
    pub(super) fn into_contents(self) -> Option<Contents> {
        Some(self.contents).filter(|contents| contents.bytes != NOTHING)
    }
}

/// What `doctor` can offer for the file at `path`: its last-good copy, or failing that the one set aside.
pub fn on_offer(path: &Path) -> Result<Option<Kept>> {
    let Some(copies) = LastGood::of(&resolve_link(path)?) else { return Ok(None) };
    match copies.newest()? {
        Some(copy) if copy.contents.bytes != NOTHING => Ok(Some(copy)),
        _ => set_aside(path),
    }
}

/// The copy from before the file at `path` was last reset or deleted, or failing that from an earlier boot.
pub fn set_aside(path: &Path) -> Result<Option<Kept>> {
    let Some(copies) = LastGood::of(&resolve_link(path)?) else { return Ok(None) };
    let read = |name| calls::if_present(copies.read_whole(name)).map(Option::flatten).transpose();
    [SET_ASIDE, BEFORE_BOOT].into_iter().find_map(read).transpose()
}

/// The numbered names in the folder, highest first.
struct Listing(Vec<(u64, String)>);

impl Listing {
    fn copies(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, name)| name.as_str()).filter(|name| name.ends_with(".json"))
    }

    /// The number of the newest copy, if that is flushed and holds `data`. An older one proves nothing, since
    /// after a power cut the newest whole copy is read, whether or not its writer lived to mark it.
    fn holding(&self, data: UsersData) -> Option<u64> {
        let (newest, _) = self.0.first()?;
        self.0.iter().any(|(_, name)| *name == marker_name(*newest, data)).then_some(*newest)
    }
}

fn copy_name(number: u64) -> String {
    format!("{number}.json")
}

fn marker_name(number: u64, data: UsersData) -> String {
    format!("{number}.{:032x}", data.0)
}

impl LastGood {
    /// `None` where a copy would not be found by all who use the file, for as long as it exists: outside a host's
    /// layout, or where the folder is linked or mounted in from elsewhere. `file` must not be a link itself.
    pub(super) fn of(file: &Path) -> Option<Self> {
        let file = &dunce::canonicalize(parent(file))
            .unwrap_or_else(|_| parent(file).to_owned())
            .join(file.file_name()?);
        let own = own_folder(file)?;
        let below_tmp = file.strip_prefix(parent(&own).join("tmp")).ok()?;
        let stays_inside = below_tmp.components().all(|part| matches!(part, Component::Normal(_)));
        let device = |folder| calls::stat(folder, Links::Follow).ok().map(|stamp| stamp.device);
        let is_mounted_in =
            device(parent(file)).zip(device(parent(&own))).is_some_and(|(one, other)| one != other);
        (stays_inside && !is_mounted_in).then(|| Self { folder: own.join("last-good").join(below_tmp), own })
    }

    fn list(&self) -> Result<Listing> {
        let names = match calls::list(&self.folder) {
            // Nothing can have been kept where we cannot look.
            Err(error) if error.is_missing_path() || error.code() == Some("EACCES") => Vec::new(),
            names => names?,
        };
        let numbered = |name: String| Some((name.split_once('.')?.0.parse::<u64>().ok()?, name));
        let mut entries: Vec<_> = names.into_iter().filter_map(numbered).collect();
        entries.sort_by_key(|(number, _)| Reverse(*number));
        Ok(Listing(entries))
    }

    fn read_whole(&self, name: &str) -> Result<Option<Kept>> {
        let path = self.folder.join(name);
        match read(&path, Access::NoLinks, MAX_BYTES) {
            Err(Error::Unsteady(_)) => Ok(None),
            contents => {
                Ok(Some(Kept { contents: contents?, path }).filter(|copy| !copy.contents.is_cut_off()))
            }
        }
    }

    fn newest_in(&self, listing: &Listing) -> Result<Option<Kept>> {
        listing.copies().find_map(|name| self.read_whole(name).transpose()).transpose()
    }

    pub(super) fn newest(&self) -> Result<Option<Kept>> {
        attempt("ENOENT", || self.newest_in(&self.list()?))
    }

    /// Whether the newest copy holds `data`. If a file says so, `marker` is set to its path.
    pub(super) fn holds(&self, data: UsersData, marker: &mut Option<PathBuf>) -> bool {
        let Ok(listing) = self.list() else { return false };
        *marker = listing.holding(data).map(|number| self.folder.join(marker_name(number, data)));
        marker.is_some() || (data == UsersData::NONE && listing.0.is_empty())
    }

    /// Copies what `look` finds in the file, unless that is kept already or is `None`, for a damaged
    /// file. Returns whether it made a copy.
    pub(super) fn renew(&self, look: impl Fn() -> Result<Option<(UsersData, Vec<u8>)>>) -> Result<bool> {
        attempt("EEXIST", || {
            let listing = self.list()?;
            let Some((data, bytes)) = look()? else { return Ok(false) };
            let bytes = if data == UsersData::NONE { NOTHING } else { &bytes };
            let is_kept = match listing.holding(data) {
                Some(number) => self.has(&copy_name(number), bytes),
                None => data == UsersData::NONE && listing.0.is_empty(),
            };
            if !is_kept {
                self.add(&listing, data, bytes)?;
            }
            Ok(!is_kept)
        })
    }

    fn has(&self, name: &str, bytes: &[u8]) -> bool {
        read(&self.folder.join(name), Access::NoLinks, bytes.len()).is_ok_and(|copy| copy.bytes == bytes)
    }

    fn add(&self, listing: &Listing, data: UsersData, bytes: &[u8]) -> Result<()> {
        let number = listing.0.first().map_or(1, |(highest, _)| highest.saturating_add(1));
        make_own_folder(&self.own, &self.folder)?;
        let path = self.folder.join(copy_name(number));
        let file = calls::create(&path)?;
        let complete = || {
            calls::write(&file, bytes)?;
            calls::flush(&file)?;
            drop(file);
            // The folders above are new too, unless a flushed copy has been here before.
            let is_first = listing.copies().count() == listing.0.len();
            let folders = self.folder.ancestors().take_while(|it| it.starts_with(parent(&self.own)));
            folders.take(if is_first { usize::MAX } else { 1 }).try_for_each(calls::flush_folder)?;
            calls::create(&self.folder.join(marker_name(number, data)))
        };
        complete().inspect_err(|_| _ = self.give_up(listing, &path))?;
        if listing.holding(data).is_none() {
            _ = self.set_aside_if_lost(listing, data);
        }
        let older = self.list()?.0.into_iter().filter(|(other, _)| *other < number);
        older.for_each(|(_, name)| _ = calls::unlink(&self.folder.join(name)));
        Ok(())
    }

    /// Reduces a failed copy to [`FAILED`], and removes earlier failed ones. The file stays so that its
    /// number is not used again.
    fn give_up(&self, listing: &Listing, path: &Path) -> Result<()> {
        let file = calls::open_to_overwrite(path)?;
        calls::resize(&file, 0).and_then(|()| calls::resize(&file, FAILED.len()))?;
        drop(file);
        let mut failed = listing.copies().filter(|name| self.has(name, FAILED));
        failed.try_for_each(|name| calls::unlink(&self.folder.join(name)))
    }

    /// Keeps the previous copy if its data may have been lost by accident. That is so if the file now holds no
    /// data, since it was reset or deleted. It is also so if the copy is from before this boot, since a process
    /// without the addon may have found the file ruined and reset it. Every reboot does the latter, so it has a
    /// name of its own.
    fn set_aside_if_lost(&self, listing: &Listing, next: UsersData) -> Result<()> {
        let Some(old) = self.newest_in(listing)?.filter(|old| old.contents.bytes != NOTHING) else {
            return Ok(());
        };
        match next {
            UsersData::NONE => calls::rename(&old.path, &self.folder.join(SET_ASIDE)),
            _ if sys::predates_boot(&old.contents.stamp) => {
                calls::rename(&old.path, &self.folder.join(BEFORE_BOOT))
            }
            _ => Ok(()),
        }
    }
}

/// Runs `step` again while it fails with `code`, which means that another process renewed the copy.
fn attempt<T>(code: &str, step: impl Fn() -> Result<T>) -> Result<T> {
    let mut outcomes = (1..ATTEMPTS).map(|_| step());
    outcomes
        .find(|outcome| !outcome.as_ref().is_err_and(|error| error.code() == Some(code)))
        .unwrap_or_else(&step)
}
