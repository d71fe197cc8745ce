//! The names of the files in a guard.

use uuid::{Builder, Uuid, Version};

use crate::sys;

#[derive(Clone, Copy)]
pub enum FileName<'a> {
    OwnerFile {
        token: &'a str,
    },
    /// A dead holder's owner file, renamed by the process that is removing the guard.
    Marker {
        pid: &'a str,
        id: &'a str,
    },
}

impl<'a> FileName<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let middle = name.strip_prefix("owner.")?.strip_suffix(".json")?;
        let Some(marker) = middle.strip_prefix("reclaim.") else {
            return is_token(middle).then_some(Self::OwnerFile { token: middle });
        };
        let (pid, id) = marker.split_once('.')?;
        let is_number = !pid.is_empty() && pid.bytes().all(|byte| byte.is_ascii_digit());
        let is_uuid = Uuid::try_parse(id).is_ok_and(|uuid| uuid.to_string() == id);
        (is_number && is_uuid).then_some(Self::Marker { pid, id })
    }
}

pub fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

pub fn owner_file(token: &str) -> String {
    format!("owner.{token}.json")
}

pub fn marker_file(id: &str) -> String {
    format!("owner.reclaim.{}.{id}.json", sys::own_pid())
}

/// A marker's name has room for a PID and a UUID only, and a PID means nothing in another
/// namespace. So the UUID's version says whether its maker holds the file's kernel lock.
pub fn new_reclaim_id(holds_kernel_lock: bool) -> String {
    let version = if holds_kernel_lock { Version::Custom } else { Version::Random };
    Builder::from_bytes(Uuid::new_v4().into_bytes()).with_version(version).into_uuid().to_string()
}

pub fn promises_kernel_lock(reclaim_id: &str) -> bool {
    Uuid::try_parse(reclaim_id).is_ok_and(|id| id.get_version() == Some(Version::Custom))
}

/// What a file manager drops into any folder that it shows.
pub fn is_desktop_litter(name: &str) -> bool {
    name.starts_with("._")
        || [".DS_Store", ".localized", ".directory", "Thumbs.db", "desktop.ini"]
            .iter()
            .any(|known| name.eq_ignore_ascii_case(known))
}
