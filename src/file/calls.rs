//! Every file system call that the crate makes, each failing with the error that Node would give.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Error, Result};
use crate::sys::{self, KernelLock, Links, Stamp};

/// `paths` holds the call's path and a rename's destination; a call on a descriptor has neither.
fn call<T>(syscall: &'static str, paths: &[&Path], run: impl FnOnce() -> io::Result<T>) -> Result<T> {
    #[cfg(all(test, unix))]
    super::intercept::before(syscall, paths)?;
    run().map_err(|error| failure(&sys::error_code(&error), syscall, paths))
}

pub fn failure(code: &str, syscall: &'static str, paths: &[&Path]) -> Error {
    let path = |index: usize| paths.get(index).map(|path| path.to_path_buf());
    Error::Io { code: code.to_owned(), syscall, path: path(0), destination: path(1) }
}

/// Turns "no such file" into `None`.
pub fn if_present<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}

pub fn stat(path: &Path, links: Links) -> Result<Stamp> {
    // Where links are followed, pi-telegram meets a bad path when it opens it.
    call(if links == Links::Follow { "open" } else { "lstat" }, &[path], || sys::stamp_path(path, links))
}

pub fn fstat(file: &File) -> Result<Stamp> {
    call("fstat", &[], || sys::stamp_file(file))
}

pub fn open(path: &Path, links: Links) -> Result<File> {
    call("open", &[path], || sys::open_to_read(path, links))
}

pub fn open_to_overwrite(path: &Path) -> Result<File> {
    call("open", &[path], || sys::open_to_write(path))
}

pub fn create(path: &Path) -> Result<File> {
    call("open", &[path], || sys::create_private_file(path))
}

pub fn read(file: &File, length: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length as usize);
    call("read", &[], || file.take(length).read_to_end(&mut bytes))?;
    Ok(bytes)
}

pub fn write(mut file: &File, bytes: &[u8]) -> Result<()> {
    call("write", &[], || file.write_all(bytes))
}

pub fn resize(file: &File, size: usize) -> Result<()> {
    call("ftruncate", &[], || file.set_len(size as u64))
}

pub fn set_modified(file: &File, time: SystemTime) -> Result<()> {
    call("futime", &[], || file.set_modified(time))
}

pub fn flush(file: &File) -> Result<()> {
    unless_unsupported(call("fsync", &[], || sys::flush(file)))
}

/// Makes the names in a folder survive a power cut.
pub fn flush_folder(path: &Path) -> Result<()> {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    unless_unsupported(call("fsync", &[path], || sys::flush_folder(path)))
}

/// Some volumes cannot flush, and some folders cannot be opened. pi-telegram works there, so we must too.
fn unless_unsupported(flushed: Result<()>) -> Result<()> {
    const UNSUPPORTED: [&str; 8] =
        ["EINVAL", "ENOSYS", "ENOTSUP", "EOPNOTSUPP", "EBADF", "EISDIR", "EACCES", "EPERM"];
    flushed.or_else(|error| {
        if error.code().is_some_and(|code| UNSUPPORTED.contains(&code)) { Ok(()) } else { Err(error) }
    })
}

pub fn try_lock(file: &File) -> KernelLock {
    call("flock", &[], || Ok(sys::try_lock(file, sys::Sharing::Exclusive))).unwrap_or(KernelLock::Unsupported)
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    call("rename", &[from, to], || fs::rename(from, to))
}

pub fn rename_exclusively(from: &Path, to: &Path) -> Result<()> {
    call("rename", &[from, to], || sys::rename_exclusively(from, to))
}

pub fn unlink(path: &Path) -> Result<()> {
    call("unlink", &[path], || fs::remove_file(path))
}

pub fn read_link(path: &Path) -> Result<PathBuf> {
    call("readlink", &[path], || fs::read_link(path))
}

pub fn make_temporary_directory(path: &Path) -> Result<()> {
    call("mkdtemp", &[path], || sys::directory_builder(true).create(path))
}

pub(super) fn make_directories(path: &Path, private: bool) -> Result<()> {
    call("mkdir", &[path], || sys::directory_builder(private).recursive(true).create(path))
}

pub fn remove_directory(path: &Path) -> Result<()> {
    call("rmdir", &[path], || fs::remove_dir(path))
}

/// Removes a file, or a folder with all that is in it.
pub fn remove_tree(path: &Path) -> Result<()> {
    unlink(path).or_else(|refusal| match call("rm", &[path], || fs::remove_dir_all(path)) {
        // It is a file after all, so the first error says why it stays.
        Err(error) if error.code() == Some("ENOTDIR") => Err(refusal),
        removed => removed,
    })
}

pub fn list(folder: &Path) -> Result<Vec<String>> {
    call("scandir", &[folder], || {
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    })
}

/// Runs `create`, and makes the folder first only if that turns out to be needed.
pub fn in_folder<T>(folder: &Path, private: bool, create: impl Fn() -> Result<T>) -> Result<T> {
    match create() {
        Err(error) if error.is_missing_path() => {
            make_directories(folder, private)?;
            create()
        }
        other => other,
    }
}
