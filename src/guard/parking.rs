//! Keeps a released guard folder for the next transaction, which then only renames it.
//!
//! Making and removing the folder is most of a guard's cost. Its token comes back with it, which is safe
//! because its kernel lock is never let go: a token that was once judged dead is never published again.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use lru::LruCache;

use super::debris::dead_guards;
use super::folder::GuardFolder;
use crate::file::{calls, debris, lock, make_own_folder, own_folder, parent, suffixed};
use crate::sys;

/// An owner file is not rewritten, so a guard can seem this much older than its hold.
const LIFETIME_MS: f64 = 1000.0;
/// Each parked folder keeps a descriptor open.
const PATHS: NonZeroUsize = NonZeroUsize::new(8).unwrap();

/// By the guard's path. The key stays while its folder is in use.
static PARKED: LazyLock<Mutex<LruCache<OsString, Option<GuardFolder>>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(PATHS)));

/// The folder that was last released from `path`, if it is fit for another hold.
pub fn take(path: &Path) -> Option<GuardFolder> {
    let folder = lock(&PARKED).get_mut(path.as_os_str())?.take()?;
    let is_fresh = (sys::now_ms() - folder.made_ms).abs() < LIFETIME_MS;
    (is_fresh && folder.is_at(folder.unpublished_at.as_ref()?).ok()?).then_some(folder)
}

/// Releases the guard at `path` by moving it to our own folder. Hands it back where that is not possible:
/// outside a host's layout, or across volumes.
pub fn park(path: &Path, mut folder: GuardFolder) -> Option<GuardFolder> {
    let Some(own) = own_folder(path) else { return Some(folder) };
    let base = own.join("guards").join("parked");
    let spot = suffixed(&base, format!(".released.{}", folder.owner.token));
    let mut move_there =
        || folder.is_untouched_at(path).unwrap_or(false) && calls::rename(path, &spot).is_ok();
    if !(move_there() || (make_own_folder(&own, parent(&spot)).is_ok() && move_there())) {
        return Some(folder);
    }
    folder.unpublished_at = Some(spot);
    let earlier = lock(&PARKED).put(path.into(), Some(folder));
    // Every process leaves its parked folders behind, and so clears away those of the dead when it begins.
    if earlier.is_none() {
        debris::remove(dead_guards(&base));
    }
    None
}
