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

/// Makes `folder`, which is `own` or lies in it, for this user alone. It refuses if Pi normally runs as
/// another user, as under `sudo`, because that user could not use the folder afterwards.
pub fn make_own_folder(own: &Path, folder: &Path) -> Result<()> {
    let is_ours = |path: &Path| calls::stat(path, Links::Follow).map(|stamp| stamp.user == sys::own_user());
    // In a container, Pi often runs as root in an agent folder that is mounted from a user's home.
    let runs_as_us = || {
        let hosts = HOST_FOLDERS.map(|name| is_ours(&parent(own).join("tmp").join(name)).ok());
        hosts.contains(&Some(true)) && !hosts.contains(&Some(false))
    };
    if !(is_ours(parent(own))? || runs_as_us()) {
        return Err(calls::failure("EACCES", "mkdir", &[folder]));
    }
    calls::make_directories(folder, true)
}
