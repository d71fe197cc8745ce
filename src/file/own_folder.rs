//! Where this package keeps files of its own.

use std::path::{Path, PathBuf};

use super::{calls, parent};
use crate::error::Result;
use crate::sys::{self, Links};

/// The names that pi-telegram has given its folder under `<agent>/tmp`.
const HOST_FOLDERS: [&str; 2] = ["telegram", "pi-telegram"];

/// `<agent>/pi-telegram-native`, for a path below pi-telegram's folder in an agent folder. It stands outside
/// `tmp`, because the host counts and cleans what is in there. Any other path has no such place.
pub fn own_folder(path: &Path) -> Option<PathBuf> {
    let is_host_folder = |folder: &&Path| HOST_FOLDERS.iter().any(|name| folder.ends_with(name));
    let tmp = path
        .ancestors()
        .skip(1)
        .filter(is_host_folder)
        .find_map(|folder| folder.parent().filter(|tmp| tmp.ends_with("tmp")))?;
    // `/tmp/telegram` is the system's temporary folder, and the root is nobody's agent folder.
    tmp.parent().filter(|agent| agent.parent().is_some()).map(|agent| agent.join("pi-telegram-native"))
}

/// Makes `folder`, in or at `own`, for this user alone. It refuses in another user's agent folder, where
/// files of root's would lock that user out.
pub fn make_own_folder(own: &Path, folder: &Path) -> Result<()> {
    if calls::stat(parent(own), Links::Follow)?.user != sys::own_user() {
        return Err(calls::failure("EACCES", "mkdir", &[folder]));
    }
    calls::make_directories(folder, true)
}
