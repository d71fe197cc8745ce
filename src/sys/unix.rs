use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use nix::errno::Errno;
use nix::libc;
use nix::sys::stat::{UtimensatFlags, utimensat};
use nix::sys::time::TimeSpec;

use super::{FileKind, KernelLock, Links, Sharing, Stamp};

/// Whether a file can be held open while it, or its folder, is renamed or removed.
pub const OPEN_FILES_CAN_MOVE: bool = true;

/// The name that Node gives this error.
pub fn error_code(error: &io::Error) -> String {
    format!("{:?}", error.raw_os_error().map_or(Errno::EINVAL, Errno::from_raw))
}

fn to_stamp(metadata: Metadata) -> Stamp {
    let nanoseconds =
        |seconds: i64, fraction: i64| i128::from(seconds) * 1_000_000_000 + i128::from(fraction);
    Stamp {
        kind: match metadata.file_type() {
            kind if kind.is_file() => FileKind::Regular,
            kind if kind.is_dir() => FileKind::Directory,
            kind if kind.is_symlink() => FileKind::Link,
            _ => FileKind::Special,
        },
        device: metadata.dev(),
        inode: metadata.ino(),
        size: metadata.size(),
        links: metadata.nlink(),
        is_private: metadata.mode() & 0o077 == 0,
        user: metadata.uid(),
        modified_ns: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
        changed_ns: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
    }
}

pub fn own_user() -> u32 {
    nix::unistd::getuid().as_raw()
}

pub fn stamp_path(path: &Path, links: Links) -> io::Result<Stamp> {
    if links == Links::Follow { path.metadata() } else { path.symlink_metadata() }.map(to_stamp)
}

pub fn stamp_file(file: &File) -> io::Result<Stamp> {
    file.metadata().map(to_stamp)
}

/// Never blocks, even if a FIFO has taken the file's place.
pub fn open_to_read(path: &Path, links: Links) -> io::Result<File> {
    let no_follow = if links == Links::Refuse { libc::O_NOFOLLOW } else { 0 };
    OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY | no_follow).open(path)
}

pub fn flush_folder(path: &Path) -> io::Result<()> {
    super::flush(&open_to_read(path, Links::Follow)?)
}

/// For reading too: NFS grants a shared lock only to a reader, and an exclusive one only to a writer.
pub fn open_to_write(path: &Path) -> io::Result<File> {
    let flags = libc::O_NONBLOCK | libc::O_NOCTTY | libc::O_NOFOLLOW;
    OpenOptions::new().read(true).write(true).custom_flags(flags).open(path)
}

/// Of several processes that rename one file at once, only one succeeds.
pub fn rename_exclusively(from: &Path, to: &Path) -> io::Result<()> {
    std::fs::rename(from, to)
}

/// Sets the modification time, which is counted from the epoch.
pub fn set_folder_time(path: &Path, time: Duration) -> io::Result<()> {
    let (unchanged, flags) = (TimeSpec::UTIME_OMIT, UtimensatFlags::NoFollowSymlink);
    Ok(utimensat(nix::fcntl::AT_FDCWD, path, &unchanged, &time.into(), flags)?)
}

pub fn create_private_file(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)
}

pub fn directory_builder(private: bool) -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(if private { 0o700 } else { 0o777 });
    builder
}

/// `flock` belongs to the open file, so it tells two threads of a process apart and is seen from
/// every PID namespace. `File::try_lock` is the same call, but std leaves it out on Android.
pub fn try_lock(file: &File, sharing: Sharing) -> KernelLock {
    let operation = if sharing == Sharing::Shared { libc::LOCK_SH } else { libc::LOCK_EX };
    // SAFETY: `file` keeps the descriptor open for the call, which touches no memory.
    match Errno::result(unsafe { libc::flock(file.as_raw_fd(), operation | libc::LOCK_NB) }) {
        Ok(_) => KernelLock::Taken,
        Err(Errno::EWOULDBLOCK) => KernelLock::HeldByAnother,
        Err(_) => KernelLock::Unsupported,
    }
}

pub(super) fn pid_is_unused(pid: i32) -> bool {
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid), None) == Err(Errno::ESRCH)
}
