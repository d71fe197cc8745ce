//! Reading files safely and cheaply, and replacing them so that neither a crash nor a power cut loses data.

mod background;
mod cache;
pub mod calls;
mod closer;
pub mod damaged;
pub mod debris;
mod document;
#[cfg(all(test, unix))]
pub mod intercept;
pub mod last_good;
mod own_folder;
#[cfg(all(test, unix))]
mod power_tests;
mod publish;
mod read;
mod renewal;
mod snapshot;
#[cfg(all(test, unix))]
mod tests;
pub mod volume;
mod write;

use std::path::{Path, PathBuf};

pub use cache::{CachedFile, Registry};
pub use closer::close_removed;
pub use document::{Document, UsersData};
pub use own_folder::{make_own_folder, own_folder};
pub use publish::{Rename, Retry, resolve_link};
pub use read::{Access, Contents, read, read_open};
pub use snapshot::Snapshot;
pub use write::{Published, Staged};

/// `path` with more characters on the end of its name.
pub fn suffixed(path: &Path, suffix: impl AsRef<str>) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix.as_ref());
    name.into()
}

/// The folder that holds `path`, as `path.dirname` gives it.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The files named `<path>.<suffix>`, each with its suffix.
pub fn siblings(path: &Path) -> crate::error::Result<Vec<(PathBuf, String)>> {
    let prefix = format!("{}.", path.file_name().unwrap_or_default().to_string_lossy());
    let sibling = |name: &String| Some((parent(path).join(name), name.strip_prefix(&prefix)?.to_owned()));
    Ok(calls::list(parent(path))?.iter().filter_map(sibling).collect())
}

/// Locks a cache. Each is valid after every single step, so a panic elsewhere cannot have spoiled it.
pub fn lock<T>(cache: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    cache.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
