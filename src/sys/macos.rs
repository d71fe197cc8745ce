use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::mem::{MaybeUninit, size_of};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use nix::sys::statfs::fstatfs;

use super::unix::pid_is_unused;
use super::{Birth, PidScope, Process, Volume};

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

pub fn pid_scope() -> PidScope {
    let boot = sysctl::<64>(c"kern.bootsessionuuid")
        .and_then(|text| Some(CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?.to_owned()));
    PidScope { boot, namespace: None }
}

pub(super) fn find_process(pid: i32) -> Process {
    const SIZE: i32 = size_of::<libc::proc_bsdinfo>() as i32;
    let mut info = MaybeUninit::<libc::proc_bsdinfo>::zeroed();
    // SAFETY: the kernel writes at most SIZE bytes to `info`.
    let written =
        unsafe { libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, info.as_mut_ptr().cast(), SIZE) };
    if written != SIZE {
        // With an argument of 0 the call does not search the zombies, which `kill` still finds. It
        // refuses to describe another user's process. See `proc_pidinfo` in xnu's proc_info.c.
        return if Errno::last() == Errno::ESRCH || pid_is_unused(pid) {
            Process::Gone
        } else {
            Process::Unknown
        };
    }
    // SAFETY: the structure holds only integers, and it was zeroed and then filled.
    let info = unsafe { info.assume_init() };
    Process::Running(Birth {
        identity: format!("darwin:{}.{:06}", info.pbi_start_tvsec, info.pbi_start_tvusec),
        started_ms: info.pbi_start_tvsec as f64 * 1e3 + info.pbi_start_tvusec as f64 / 1e3,
    })
}

/// A plain `fsync` leaves the data in the drive's cache, as fsync(2) warns. It is all that some volumes offer.
pub fn flush(file: &File) -> io::Result<()> {
    fcntl(file, FcntlArg::F_FULLFSYNC).map(drop).or_else(|_| Ok(nix::unistd::fsync(file)?))
}

pub fn volume(file: &File, _device: u64) -> Volume {
    let is_local = fstatfs(file).is_ok_and(|volume| matches!(volume.filesystem_type_name(), "apfs" | "hfs"));
    Volume { is_local }
}
