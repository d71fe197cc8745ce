//! The rules by which pi-telegram, from 0.59, refuses a guard instead of waiting for it.

use std::path::Path;

use super::names::{FileName, is_token};
use super::occupant::{Claim, Occupant};
use super::owner::{OwnerFile, Verdict};
use super::{GuardOptions, Strictness};
use crate::error::{Error, GuardFlaw, GuardPhase, Result};
use crate::file::calls;
use crate::json::is_safe_integer;
use crate::sys::{self, Links, Stamp};

const OWNER_SIZE_LIMIT: usize = 4096;

#[derive(Clone, Debug)]
pub struct Flaw {
    reason: GuardFlaw,
    cause: Option<Error>,
}

impl Flaw {
    pub const LAYOUT: Self = Self { reason: GuardFlaw::InvalidLayout, cause: None };

    fn owner(cause: Option<Error>) -> Self {
        Self { reason: GuardFlaw::InvalidOwner, cause }
    }

    pub fn unavailable(cause: Option<Error>) -> Self {
        Self { reason: GuardFlaw::UnavailableOwner, cause }
    }

    /// The flaw for which an owner file was not read. A failure of the read itself stays an error.
    pub fn from_refusal(error: Error) -> Result<Self> {
        match error {
            Error::TooLarge { .. } => Ok(Self::owner(Some(error))),
            _ if matches!(error.code(), Some("ELOOP" | "EISDIR")) => {
                Ok(Self { cause: Some(error), ..Self::LAYOUT })
            }
            _ => Err(error),
        }
    }

    /// The flaw, if any, in the outcome of a look at a guard.
    pub fn of(found: &Result<Option<Occupant>>) -> Option<Self> {
        match found {
            Ok(occupant) => occupant.as_ref()?.flaw.clone(),
            Err(Error::SpecialFile(_)) => Some(Self::LAYOUT),
            Err(Error::Unsteady(_)) => None,
            // pi-telegram judges a file's mode and size before it tries to open it.
            Err(error @ Error::Io { syscall: "open", path: Some(file), .. }) => {
                let flaw =
                    calls::stat(file, Links::Refuse).ok().and_then(|stamp| flaw_in_stamp(file, &stamp));
                flaw.or_else(|| Some(Self::unavailable(Some(error.clone()))))
            }
            Err(error) => Some(Self::unavailable(Some(error.clone()))),
        }
    }

    pub fn into_error(self, path: &Path, phase: GuardPhase) -> Error {
        let Self { reason, cause } = self;
        Error::GuardUnverifiable { path: path.to_owned(), reason, phase, cause: cause.map(Box::new) }
    }
}

/// Fails if the caller must give up on what it `found` at `path` without waiting.
pub fn check(path: &Path, found: &Result<Option<Occupant>>, options: GuardOptions) -> Result<()> {
    let is_from_power_cut =
        matches!(found, Ok(Some(Occupant { claim: Claim::Blank, verdict: Verdict::Dead, .. })));
    match (options.strictness, found) {
        (Strictness::Lenient, Err(special @ Error::SpecialFile(_))) => Err(special.clone()),
        (Strictness::Lenient, _) => Ok(()),
        (Strictness::Strict, _) if is_from_power_cut && options.recover_abandoned => Ok(()),
        (Strictness::Strict, _) => {
            Flaw::of(found).map_or(Ok(()), |flaw| Err(flaw.into_error(path, GuardPhase::Acquire)))
        }
    }
}

/// A helper guard, which is taken in order to remove another, is checked only if it is a folder with one entry.
pub fn check_helper(path: &Path, options: GuardOptions) -> Result<()> {
    if options.strictness == Strictness::Strict && calls::list(path).is_ok_and(|names| names.len() == 1) {
        check(path, &Occupant::inspect(path), options)?;
    }
    Ok(())
}

/// `name` is `None` for a single-file guard, and `owner` is the outcome of parsing the file.
pub fn find_flaw(
    path: &Path,
    stamp: &Stamp,
    name: Option<FileName>,
    owner: &Result<OwnerFile>,
) -> Option<Flaw> {
    flaw_in_stamp(path, stamp).or_else(|| match owner {
        Err(syntax @ Error::Syntax(_)) => Some(Flaw::owner(Some(syntax.clone()))),
        Ok(owner) if is_valid(owner, name) => None,
        _ => Some(Flaw::owner(None)),
    })
}

fn flaw_in_stamp(path: &Path, stamp: &Stamp) -> Option<Flaw> {
    if stamp.size > OWNER_SIZE_LIMIT as u64 {
        let cause = Error::TooLarge { limit: OWNER_SIZE_LIMIT, path: Some(path.to_owned()) };
        return Some(Flaw::owner(Some(cause)));
    }
    // A file that was removed after it was opened has no link at all.
    let is_private = stamp.is_private && stamp.user == sys::own_user() && stamp.links <= 1;
    (!is_private).then(|| Flaw { cause: Some(Error::NotPrivate(path.to_owned())), ..Flaw::LAYOUT })
}

fn is_valid(owner: &OwnerFile, name: Option<FileName>) -> bool {
    let fits_its_name = name.is_none_or(|name| match name {
        FileName::OwnerFile { token } => *owner.token == *token,
        FileName::Marker { pid, .. } => !pid.starts_with('0') && pid.parse::<i32>().is_ok(),
    });
    fits_its_name
        && sys::to_pid(owner.holder.pid).is_some()
        && is_safe_integer(owner.acquired_at_ms)
        && owner.acquired_at_ms >= 0.0
        && is_token(&owner.token)
}
