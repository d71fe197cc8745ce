use std::ffi::CStr;
use std::fs::File;
use std::io;

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use nix::sys::statfs::fstatfs;

use super::{Birth, Process, Volume};

fn sysctl<const SIZE: usize>(name: &CStr) -> Option<[u8; SIZE]> {
    let (mut value, mut size) = ([0; SIZE], SIZE);
    // SAFETY: `name` ends in NUL, and the kernel writes at most `size` bytes to `value`.
    let status = unsafe {
        libc::sysctlbyname(name.as_ptr(), value.as_mut_ptr().cast(), &mut size, std::ptr::null_mut(), 0)
    };
    (status == 0).then_some(value)
}

pub fn boot_time_ms() -> Option<f64> {
    // A `timeval`, which starts with its seconds.
    let time = sysctl::<{ size_of::<libc::timeval>() }>(c"kern.boottime")?;
    Some(i64::from_ne_bytes(*time.first_chunk()?) as f64 * 1e3)
}

pub fn boot_id() -> Option<String> {
    let text = sysctl::<64>(c"kern.bootsessionuuid")?;
    Some(CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?.to_owned())
}

pub fn pid_namespace() -> Option<String> {
    None
}

/// The start of `struct kinfo_proc` in sys/sysctl.h, which the libc crate lacks, padded to its 648 bytes.
#[repr(C)]
struct KernelProcess {
    started: libc::timeval,
    pointers: [usize; 2],
    flags: i32,
    state: u8,
    rest: [u8; 611],
}

/// Unlike `proc_pidinfo`, this describes any user's process.
pub(super) fn find_process(pid: i32) -> Process {
    let mut name = [libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_PID, pid];
    let started = libc::timeval { tv_sec: 0, tv_usec: 0 };
    let mut found = KernelProcess { started, pointers: [0; 2], flags: 0, state: 0, rest: [0; 611] };
    let mut size = size_of::<KernelProcess>();
    // SAFETY: `name` has four numbers, and the kernel writes at most `size` bytes to `found`, where any are valid.
    let status = unsafe {
        libc::sysctl(name.as_mut_ptr(), 4, (&raw mut found).cast(), &mut size, std::ptr::null_mut(), 0)
    };
    if status != 0 {
        return if super::unix::pid_is_unused(pid) { Process::Gone } else { Process::Unknown };
    }
    // An unused PID succeeds, with no bytes.
    if size == 0 || u32::from(found.state) == libc::SZOMB {
        return Process::Gone;
    }
    let libc::timeval { tv_sec, tv_usec } = found.started;
    Process::Running(Birth {
        identity: format!("darwin:{tv_sec}.{tv_usec:06}"),
        is_stopped: u32::from(found.state) == libc::SSTOP,
        started_ms: tv_sec as f64 * 1e3 + f64::from(tv_usec) / 1e3,
    })
}

/// A plain `fsync` leaves the data in the drive's cache, as fsync(2) warns. It is all that some volumes offer.
pub fn flush(file: &File) -> io::Result<()> {
    fcntl(file, FcntlArg::F_FULLFSYNC).map(drop).or_else(|_| Ok(nix::unistd::fsync(file)?))
}

pub fn volume(file: &File, _device: u64) -> Volume {
    let is_local = fstatfs(file).is_ok_and(|volume| matches!(volume.filesystem_type_name(), "apfs" | "hfs"));
    Volume { is_local, moves_folders_safely: is_local, ..Volume::default() }
}
