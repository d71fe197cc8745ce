//! Removing a dead holder's guard without ever removing its successor's.

use std::cell::Cell;
use std::path::Path;
use std::sync::Mutex;

use uuid::Uuid;

use super::hold::{Contender, Guard};
use super::names::{is_desktop_litter, marker_file, new_reclaim_id};
use super::occupant::{Claim, Form, Occupant};
use super::owner::Verdict;
use super::{GuardOptions, strict};
use crate::error::{Error, Result};
use crate::file::{Retry, calls, debris, lock, suffixed, volume};
use crate::sys::{self, KernelLock, Links};

/// A single-file guard is removed under the guard named `.recovery`. That may be a dead single file
/// too, and is then removed under `.recovery.migration`, which has only ever been a folder.
const HELPER_SUFFIXES: [&str; 2] = [".recovery", ".migration"];

/// The reclaims under way on any thread of this process.
static ACTIVE_RECLAIMS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub struct Reclaimer<'a> {
    options: GuardOptions<'a>,
    /// The guards that were there when the wait began.
    first_seen: Vec<Claim>,
    pub wait_is_over: bool,
    can_hold_a_lock: bool,
    /// Why a guard could not be read during the last reclaim. A race can do that, so it only explains a timeout.
    pub read_failure: Cell<Option<Error>>,
}

impl<'a> Reclaimer<'a> {
    pub fn new(options: GuardOptions<'a>) -> Self {
        let (first_seen, read_failure) = Default::default();
        Self { options, first_seen, wait_is_over: false, can_hold_a_lock: false, read_failure }
    }

    pub fn note_first_sight(&mut self, path: &Path, occupant: &Occupant) {
        self.first_seen.push(occupant.claim.clone());
        if occupant.form == Form::SingleFile {
            let mut helper = path.to_owned();
            for suffix in HELPER_SUFFIXES {
                helper = suffixed(&helper, suffix);
                let found = Occupant::inspect(&helper).ok().flatten();
                self.first_seen.extend(found.map(|helper| helper.claim));
            }
        }
    }

    /// Removes the guard if its holder is dead, and then lets the contender try for it before tidying up.
    pub fn reclaim(
        &mut self,
        path: &Path,
        occupant: &Occupant,
        contender: &mut Contender<'a>,
    ) -> Result<Option<Guard<'a>>> {
        self.can_hold_a_lock = contender.has_kernel_lock();
        if !self.clear(path, occupant, &HELPER_SUFFIXES)? {
            return Ok(None);
        }
        let taken = contender.try_take()?.ok();
        if occupant.form != Form::SingleFile {
            self.clear_helper(&suffixed(path, HELPER_SUFFIXES[0]), &[])?;
        }
        debris::remove(super::debris::dead_guards(path));
        Ok(taken)
    }

    fn is_dead(&self, occupant: &Occupant) -> Result<bool> {
        if let Claim::Reclaimer { pid, id } = &occupant.claim
            && *pid == sys::own_pid()
        {
            let is_active_here = lock(&ACTIVE_RECLAIMS).contains(id);
            if is_active_here || self.options.host.is_reclaiming(id)? {
                return Ok(false);
            }
        }
        Ok(match occupant.verdict {
            Verdict::Alive => false,
            // Tokens and reclaim ids are never reused, so a claim seen at the start and at the end of the
            // wait was there throughout.
            Verdict::Suspect => self.wait_is_over && self.first_seen.contains(&occupant.claim),
            Verdict::Dead => true,
        })
    }

    fn inspect(&self, path: &Path) -> Option<Occupant> {
        Occupant::inspect(path).map_err(|error| self.read_failure.set(Some(error))).ok().flatten()
    }

    fn clear_helper(&self, path: &Path, helpers: &[&str]) -> Result<bool> {
        strict::check_helper(path, self.options)?;
        self.inspect(path).map_or(Ok(false), |occupant| self.clear(path, &occupant, helpers))
    }

    fn clear(&self, path: &Path, occupant: &Occupant, helpers: &[&str]) -> Result<bool> {
        if !self.is_dead(occupant)? {
            return Ok(false);
        }
        match &occupant.form {
            Form::Directory { owner_file: Some(file) } => self.clear_directory(path, file),
            Form::Directory { owner_file: None } => clear_empty_directory(path),
            Form::SingleFile => self.clear_single_file(path, helpers),
        }
    }

    /// Renames the owner file to a marker first. Its name is unique to the dead holder, so only one
    /// contender can do that, and only to the guard that it judged.
    fn clear_directory(&self, path: &Path, owner_file: &Path) -> Result<bool> {
        let stand_in = self.options.recovery_rename;
        let (claim, rename) =
            (stand_in.unwrap_or(&calls::rename_exclusively), stand_in.unwrap_or(&calls::rename));
        // The lock shows those in other PID namespaces that the marker's maker lives.
        let opened = self.can_hold_a_lock.then(|| calls::open_to_overwrite(owner_file).ok()).flatten();
        let locked = opened.filter(|file| volume::try_lock(file, owner_file) == KernelLock::Taken);
        let reclaim = ActiveReclaim::begin(self.options, new_reclaim_id(locked.is_some()))?;
        let marker = path.join(marker_file(&reclaim.id));
        match claim(owner_file, &marker) {
            Err(error) if error.is_not_found() => return Ok(false),
            // macOS gives the loser of a race for one source EINVAL.
            Err(error)
                if error.code() == Some("EINVAL") && calls::stat(owner_file, Links::Refuse).is_err() =>
            {
                return Ok(false);
            }
            // Windows refuses while another contender is renaming the file.
            Err(error) if !sys::OPEN_FILES_CAN_MOVE && error.is_sharing_violation() => return Ok(false),
            claimed => claimed?,
        }
        discard(path, |stale| Retry::SHARING.rename(path, stale, rename)).map_err(
            |error| match Retry::SHARING.rename(&marker, owner_file, rename) {
                Ok(true) => error,
                failed => {
                    let rollback = failed.err().unwrap_or_else(|| error.clone());
                    Error::GuardStranded { path: path.to_owned(), errors: vec![error, rollback] }
                }
            },
        )
    }

    fn clear_single_file(&self, path: &Path, helpers: &[&str]) -> Result<bool> {
        let Some((suffix, deeper)) = helpers.split_first() else { return Ok(false) };
        let helper_path = suffixed(path, suffix);
        let mut contender = Contender::new(&helper_path, self.options);
        let mut taken = contender.try_take()?;
        if taken.is_err() && self.clear_helper(&helper_path, deeper)? {
            taken = contender.try_take()?;
        }
        let Ok(helper) = taken else { return Ok(false) };
        // Someone may have replaced the file before the helper guard was ours.
        let cleared = match self.inspect(path) {
            Some(occupant) if occupant.form == Form::SingleFile && self.is_dead(&occupant)? => {
                discard(path, |stale| Retry::SHARING.rename(path, stale, &calls::rename))?
            }
            _ => false,
        };
        helper.release()?;
        Ok(cleared)
    }
}

/// `rmdir` refuses a folder with an owner file, so it cannot take a successor's guard.
pub fn clear_empty_directory(path: &Path) -> Result<bool> {
    let litter = calls::list(path).unwrap_or_default().into_iter().filter(|name| is_desktop_litter(name));
    litter.for_each(|name| _ = calls::unlink(&path.join(name)));
    match calls::remove_directory(path) {
        Err(error) if matches!(error.code(), Some("ENOENT" | "ENOTEMPTY" | "EEXIST")) => Ok(false),
        Err(error) if error.is_sharing_violation() => Ok(false),
        removed => removed.map(|()| true),
    }
}

fn discard(path: &Path, move_to: impl FnOnce(&Path) -> Result<bool>) -> Result<bool> {
    let stale = suffixed(path, format!(".stale.{}.{}", sys::own_pid(), Uuid::new_v4()));
    let moved = move_to(&stale)?;
    _ = calls::remove_tree(&stale);
    Ok(moved)
}

/// Tells other threads, and pi-telegram's own locks module on this one, that a marker with our PID is in use.
struct ActiveReclaim<'a> {
    options: GuardOptions<'a>,
    id: String,
}

impl<'a> ActiveReclaim<'a> {
    fn begin(options: GuardOptions<'a>, id: String) -> Result<Self> {
        let reclaim = Self { options, id };
        lock(&ACTIVE_RECLAIMS).push(reclaim.id.clone());
        options.host.set_reclaiming(&reclaim.id, true)?;
        Ok(reclaim)
    }
}

impl Drop for ActiveReclaim<'_> {
    fn drop(&mut self) {
        lock(&ACTIVE_RECLAIMS).retain(|id| *id != self.id);
        _ = self.options.host.set_reclaiming(&self.id, false);
    }
}
