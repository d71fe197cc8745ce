//! What differs between operating systems. Every platform file offers the same functions.

use std::time::{Duration, SystemTime};

mod holder;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(all(test, unix))]
mod tests;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;
mod write_out;

pub use holder::{Holder, Liveness, liveness_by_birth};
#[cfg(any(target_os = "linux", target_os = "android"))]
pub use linux::*;
#[cfg(target_os = "macos")]
pub use macos::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
pub use write_out::WriteOut;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Regular,
    Directory,
    Link,
    /// A FIFO, socket or device.
    #[cfg_attr(windows, expect(dead_code, reason = "no Windows stamp has this kind"))]
    Special,
}

/// What one `stat` says of a file. Equal stamps mean an unchanged file, bar a write within the
/// same tick of the file system's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub kind: FileKind,
    pub device: u64,
    pub inode: u64,
    pub size: u64,
    pub links: u64,
    /// No access for other users. Always true on Windows, where the folder's ACL decides.
    pub is_private: bool,
    /// The owner's user id. Always 0 on Windows.
    pub user: u32,
    pub modified_ns: i128,
    /// Unlike the modification time, a program cannot set this back.
    pub changed_ns: i128,
}

impl Stamp {
    /// Whether both describe the same contents, even across a rename, which moves `changed_ns`.
    pub fn same_contents(&self, other: &Stamp) -> bool {
        let contents = |stamp: &Stamp| (stamp.device, stamp.inode, stamp.size, stamp.modified_ns);
        contents(self) == contents(other)
    }

    pub fn modified_ms(&self) -> f64 {
        self.modified_ns as f64 / 1e6
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    Follow,
    Refuse,
}

/// The outcome of asking for a lock that the kernel drops when its file is closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelLock {
    Taken,
    HeldByAnother,
    Unsupported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Shared,
    Exclusive,
}

/// What a file system documents about itself. The default promises nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Volume {
    /// `stat` answers from the file itself, and not from a network client's cache.
    pub is_local: bool,
    /// A power cut does no harm after a folder was moved into another. Btrfs can be left unmountable, and an
    /// overlay may rest on it.
    pub moves_folders_safely: bool,
    /// A rename starts the new file's write-out and promises nothing more, so [`WriteOut`] can do the same.
    pub write_out_can_move: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Process {
    /// No such process, or one that has exited and waits to be reaped.
    Gone,
    Running(Birth),
    /// It may exist, but the system will not say more.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Birth {
    /// Tells this process from any other that has its PID during this boot.
    pub identity: String,
    pub started_ms: f64,
    /// Suspended by a signal or a debugger. Always false on Windows.
    pub is_stopped: bool,
}

/// JavaScript and JSON give a PID as any number, of which only some can name a process.
pub fn to_pid(number: f64) -> Option<i32> {
    Some(number as i32).filter(|pid| *pid > 0 && f64::from(*pid) == number)
}

pub fn process(pid: f64) -> Process {
    to_pid(pid).map_or(Process::Gone, find_process)
}

pub fn own_pid() -> f64 {
    static PID: std::sync::LazyLock<u32> = std::sync::LazyLock::new(std::process::id);
    (*PID).into()
}

/// What cannot be judged counts as alive.
pub fn is_alive(pid: f64) -> bool {
    pid == own_pid() || process(pid) != Process::Gone
}

pub fn is_stopped(pid: f64) -> bool {
    matches!(process(pid), Process::Running(Birth { is_stopped: true, .. }))
}

pub fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The system's wall clock, which fake timers in JavaScript do not move.
pub fn now_ms() -> f64 {
    since_epoch().as_secs_f64() * 1e3
}

pub fn predates_boot(stamp: &Stamp) -> bool {
    boot_time_ms().is_some_and(|boot| stamp.modified_ms() < boot)
}
