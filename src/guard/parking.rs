//! Keeps a released guard folder for the next transaction, since making and removing it is most of the cost.
//!
//! Only the folder is used again, and each hold gets a new token. pi-telegram lists a guard and reads its
//! owner file in two steps, so with a reused token it could judge one holder dead and then claim the guard of
//! another.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use lru::LruCache;

use super::GuardOptions;
use super::debris::dead_guards;
use super::folder::GuardFolder;
use super::occupant::{Form, Occupant};
use super::owner::Verdict;
use super::reclaim::clear_empty_directory;
use crate::error::Result;
use crate::file::{calls, lock, make_own_folder, own_folder, parent, suffixed};

/// By the guard's path. The key stays while its folder is in use.
static PARKED: LazyLock<Mutex<LruCache<OsString, Option<GuardFolder>>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(const { NonZeroUsize::new(8).unwrap() })));

/// The folder that was last released from `path`, ready for another hold.
pub fn take(path: &Path, options: GuardOptions) -> Result<Option<GuardFolder>> {
    let parked = lock(&PARKED).get_mut(path.as_os_str()).and_then(Option::take);
    parked.map_or(Ok(None), |folder| folder.refill(options))
}

/// Releases the guard at `path` by moving it to our own folder. Returns the folder to the caller if that is
/// not possible: outside a host's layout, across volumes, or on a volume where moving a folder is not known
/// to be safe.
pub fn park(path: &Path, mut folder: GuardFolder) -> Option<GuardFolder> {
    let Some(own) = own_folder(path).filter(|_| folder.volume.moves_folders_safely) else {
        return Some(folder);
    };
    let base = own.join("guards").join("parked");
    let spot = suffixed(&base, format!(".released.{}", folder.owner.token));
    let move_there = || folder.is_untouched_at(path) && calls::rename(path, &spot).is_ok();
    if !(move_there() || (make_own_folder(&own, parent(&spot)).is_ok() && move_there())) {
        return Some(folder);
    }
    folder.unpublished_at = Some(spot);
    let earlier = lock(&PARKED).put(path.into(), Some(folder));
    // A process leaves its parked folders behind when it exits. So the first time that it parks this guard,
    // it removes those of dead processes.
    if earlier.is_none() {
        dead_guards(&base).iter().for_each(|leftover| remove(leftover));
    }
    None
}

/// A folder that is parked from another container, with no lock, seems dead, and may be refilled at any moment. So only the
/// file that was judged is removed, and then the folder if it is empty.
fn remove(leftover: &Path) {
    if let Ok(Some(Occupant { form: Form::Directory { owner_file: Some(file) }, verdict, .. })) =
        Occupant::inspect(leftover)
        && verdict != Verdict::Alive
    {
        _ = calls::unlink(&file);
    }
    _ = clear_empty_directory(leftover);
}
