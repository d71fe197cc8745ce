//! Keeps the bytes of a damaged file before they are overwritten.

use std::path::{Path, PathBuf};

use super::publish::{Flush, StagedFile};
use super::{Access, calls, parent, read, siblings, suffixed};
use crate::error::Result;

const MAX_COPIES: usize = 5;

/// The copies named `<base>.damaged-<n>`, oldest first.
pub fn copies(base: &Path) -> Result<Vec<(u32, PathBuf)>> {
    let numbered =
        |(path, suffix): (PathBuf, String)| Some((suffix.strip_prefix("damaged-")?.parse().ok()?, path));
    let mut copies: Vec<_> = siblings(base)?.into_iter().filter_map(numbered).collect();
    copies.sort();
    Ok(copies)
}

/// Writes a private copy beside `base` unless one has these bytes already, and returns its path.
pub fn keep_copy(base: &Path, bytes: &[u8]) -> Result<PathBuf> {
    let copies = copies(base)?;
    let is_same =
        |path: &Path| read(path, Access::Private, bytes.len()).is_ok_and(|copy| copy.bytes == bytes);
    if let Some((_, path)) = copies.iter().find(|(_, path)| is_same(path)) {
        return Ok(path.clone());
    }
    let number = copies.last().map_or(1, |(last, _)| u64::from(*last) + 1);
    let path = suffixed(base, format!(".damaged-{number}"));
    StagedFile::write(base, &path, bytes, Flush::Required)?.publish()?;
    calls::flush_folder(parent(base))?;
    // The first copy is the likeliest to hold the user's data, so it stays, and the next oldest are removed.
    let surplus = (copies.len() + 1).saturating_sub(MAX_COPIES);
    copies.iter().skip(1).take(surplus).for_each(|(_, old)| _ = calls::unlink(old));
    Ok(path)
}
