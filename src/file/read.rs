//! Reading one whole version of a file, and turning it into text.

use std::borrow::Cow;
use std::fs::File;
use std::path::Path;

use encoding_rs::UTF_8;
use serde::de::IgnoredAny;

use super::calls;
use crate::error::{Error, Result};
use crate::sys::{self, FileKind, Links, Stamp};

/// Which files a reader accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Any regular file, through any link.
    Shared,
    /// Any regular file, but not a link to one.
    NoLinks,
    /// Only a regular file with one name, which other users cannot reach.
    Private,
}

impl Access {
    pub(super) fn links(self) -> Links {
        if self == Self::Shared { Links::Follow } else { Links::Refuse }
    }

    /// Refuses a file of the wrong kind. A link count of 0 is allowed: the file was replaced after it was
    /// opened, and is still a complete version.
    pub(super) fn check(self, stamp: &Stamp, path: &Path) -> Result<()> {
        match (self, stamp.kind) {
            (_, FileKind::Special) => Err(Error::SpecialFile(path.to_owned())),
            (Self::Private, FileKind::Regular) if stamp.links <= 1 && stamp.is_private => Ok(()),
            (Self::Private, _) => Err(Error::NotPrivate(path.to_owned())),
            (_, FileKind::Regular) => Ok(()),
            (_, FileKind::Directory) => Err(calls::failure("EISDIR", "read", &[])),
            (_, FileKind::Link) => Err(calls::failure("ELOOP", "open", &[path])),
        }
    }
}

/// One whole version of a file.
#[derive(Debug)]
pub struct Contents {
    pub bytes: Vec<u8>,
    pub stamp: Stamp,
}

impl Contents {
    /// UTF-8, or what a byte order mark says: Windows editors add one, and PowerShell writes UTF-16.
    pub fn text(&self) -> Cow<'_, str> {
        UTF_8.decode(&self.bytes).0
    }

    /// Refuses JSON in another encoding, whose names would silently change if it were read and written
    /// back. Bytes that are no JSON in any case are left to the document, as damage.
    pub(super) fn require_unicode(&self, path: &Path) -> Result<()> {
        let (text, encoding, is_malformed) = UTF_8.decode(&self.bytes);
        if is_malformed && serde_json::from_str::<IgnoredAny>(&text).is_ok() {
            return Err(Error::Encoding { path: path.to_owned(), expected: encoding.name() });
        }
        Ok(())
    }

    /// Whether only part of a JSON text is there: it ends early, or has blocks that were never written.
    pub(super) fn is_cut_off(&self) -> bool {
        let text = self.text();
        text.contains('\0') || serde_json::from_str::<IgnoredAny>(&text).is_err_and(|error| error.is_eof())
    }

    /// Whether the file is cut off and was written before this boot. A time in the future counts as before
    /// this boot too, because a machine with no battery clock starts with its clock behind.
    pub(super) fn is_ruined_by_power_cut(&self) -> bool {
        const CLOCK_SKEW_MS: f64 = 10_000.0;
        let is_in_the_future = self.stamp.modified_ms() > sys::now_ms() + CLOCK_SKEW_MS;
        (is_in_the_future || sys::predates_boot(&self.stamp)) && self.is_cut_off()
    }

    /// What a power cut leaves of a file that was never flushed: no bytes, or only zeros.
    pub fn is_blank(&self) -> bool {
        self.bytes.iter().all(|&byte| byte == 0)
    }
}

/// Reads a file of at most `limit` bytes.
pub fn read(path: &Path, access: Access, limit: usize) -> Result<Contents> {
    read_open(path, access, limit).map(|(contents, _)| contents)
}

/// Like [`read`], and keeps the file open.
pub fn read_open(path: &Path, access: Access, limit: usize) -> Result<(Contents, File)> {
    const ATTEMPTS: usize = 8;
    for _ in 0..ATTEMPTS {
        let file = calls::open(path, access.links())?;
        let stamp = calls::fstat(&file)?;
        access.check(&stamp, path)?;
        if stamp.size > limit as u64 {
            return Err(Error::TooLarge { limit, path: Some(path.to_owned()) });
        }
        let bytes = calls::read(&file, stamp.size)?;
        // A rename cannot disturb an open file, but a write in place can.
        if bytes.len() as u64 == stamp.size && calls::fstat(&file)?.same_contents(&stamp) {
            return Ok((Contents { bytes, stamp }, file));
        }
    }
    Err(Error::Unsteady(path.to_owned()))
}
