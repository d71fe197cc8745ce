//! Whose agent folder it is. pi-telegram's files are private, so one that another user wrote locks Pi out.

use std::path::Path;

/// The user whom the files of an agent folder should belong to.
#[derive(Clone, Copy)]
pub struct User {
    pub id: u32,
    /// Whether this process is root, looking at someone else's folder.
    pub is_someone_else: bool,
}

#[cfg(unix)]
impl User {
    /// Anyone but root is taken to be looking at their own. Root goes by the first of `folders` that exists.
    pub fn of(folders: &[&Path]) -> Self {
        use std::os::unix::fs::MetadataExt;
        let own = nix::unistd::geteuid();
        let owner = || folders.iter().find_map(|folder| Some(folder.metadata().ok()?.uid()));
        let id = own.is_root().then(owner).flatten().unwrap_or(own.as_raw());
        Self { id, is_someone_else: id != own.as_raw() }
    }

    /// Whether `path` is another user's, and keeps this one from reading a file or from writing in a folder.
    pub fn is_locked_out_of(self, path: &Path) -> bool {
        use nix::unistd::{AccessFlags, access};
        use std::os::unix::fs::MetadataExt;
        let Some(found) = path.symlink_metadata().ok().filter(|found| found.uid() != self.id) else {
            return false;
        };
        let needed = if found.is_dir() { AccessFlags::all() } else { AccessFlags::R_OK };
        // Some volumes show one owner for every file, so the system's own answer is best. Root gets none.
        if self.is_someone_else {
            found.mode() & needed.bits() as u32 != needed.bits() as u32
        } else {
            access(path, needed) == Err(nix::errno::Errno::EACCES)
        }
    }
}

/// A new file takes its folder's access list, whoever makes it.
#[cfg(windows)]
impl User {
    pub fn of(_folders: &[&Path]) -> Self {
        Self { id: 0, is_someone_else: false }
    }

    pub fn is_locked_out_of(self, _path: &Path) -> bool {
        false
    }
}
