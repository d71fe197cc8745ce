//! Guards that a dead process left under a staging, parking or disposal name.

use std::path::{Path, PathBuf};

use super::occupant::{Claim, Form, Occupant};
use super::owner::Verdict;
use crate::file::debris::{GUARD_STAGES, is_an_hour_old};
use crate::file::siblings;

/// The leftovers of the guard at `path`, and of its helper guards, whose process is dead.
pub fn dead_guards(path: &Path) -> Vec<PathBuf> {
    let siblings = siblings(path).unwrap_or_default().into_iter();
    siblings.filter(|(leftover, suffix)| is_dead(leftover, suffix)).map(|(leftover, _)| leftover).collect()
}

/// Both the name and the contents must be a guard's.
fn is_dead(leftover: &Path, suffix: &str) -> bool {
    let suffix = suffix.trim_start_matches("recovery.").trim_start_matches("migration.");
    if !GUARD_STAGES.iter().any(|stage| suffix.starts_with(&stage[1..])) {
        return false;
    }
    let Ok(Some(Occupant { form, claim, verdict, .. })) = Occupant::inspect(leftover) else { return false };
    match (claim, verdict) {
        // A guard is blank while it is being made, and can be cut off in the middle of its owner file.
        (Claim::Blank, _) | (_, Verdict::Suspect) => is_an_hour_old(leftover),
        (Claim::Unknown, _) => {
            matches!(form, Form::Directory { owner_file: Some(_) }) && is_an_hour_old(leftover)
        }
        (_, verdict) => verdict == Verdict::Dead,
    }
}
