//! Linux and Android.

use std::fs::{self, File};
use std::io::{self, Read};
use std::sync::LazyLock;

use nix::sys::statfs::fstatfs;
use nix::time::{ClockId, clock_gettime};
use nix::unistd::{SysconfVar, sysconf};

use super::unix::pid_is_unused;
use super::{Birth, Process, Volume, now_ms};

pub fn boot_time_ms() -> Option<f64> {
    // The wall clock is read first, so that a pause between the two errs towards an earlier boot.
    let now = now_ms();
    let uptime = std::time::Duration::from(clock_gettime(ClockId::CLOCK_BOOTTIME).ok()?);
    Some(now - uptime.as_secs_f64() * 1e3)
}

pub fn boot_id() -> Option<String> {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").ok().map(|id| id.trim().to_owned())
}

pub fn pid_namespace() -> Option<String> {
    fs::read_link("/proc/self/ns/pid").ok().map(|name| name.display().to_string())
}

pub(super) fn find_process(pid: i32) -> Process {
    // A /proc inherited from an outer PID namespace describes other processes under our numbers.
    static PROC_IS_OURS: LazyLock<bool> = LazyLock::new(|| {
        fs::read_link("/proc/self").is_ok_and(|own| *own.as_os_str() == *std::process::id().to_string())
    });
    if pid_is_unused(pid) {
        return Process::Gone;
    }
    match PROC_IS_OURS.then(|| read_process(pid)).flatten() {
        Some(process) => process,
        None if pid_is_unused(pid) => Process::Gone,
        None => Process::Unknown,
    }
}

/// See proc_pid_stat(5). The kernel hands over the whole line in one read.
fn read_process(pid: i32) -> Option<Process> {
    let mut line = [0; 1024];
    // By way of the main thread, because qemu-user makes up a process's own /proc/PID/stat, with a
    // start time that differs from what others see.
    let length = File::open(format!("/proc/{pid}/task/{pid}/stat")).ok()?.read(&mut line).ok()?;
    // The command name may itself contain spaces and parentheses.
    let after_name = &line[memchr::memrchr(b')', &line[..length])? + 1..length];
    let fields: Vec<&str> = std::str::from_utf8(after_name).ok()?.split_ascii_whitespace().take(20).collect();
    let (state, threads, start_ticks) = (*fields.first()?, *fields.get(17)?, *fields.get(19)?);
    // A main thread that exits before the others also shows as a zombie.
    if matches!(state, "Z" | "X") && matches!(threads, "0" | "1") {
        return Some(Process::Gone);
    }
    let ticks_per_second = sysconf(SysconfVar::CLK_TCK).ok()?? as f64;
    Some(Process::Running(Birth {
        identity: format!("linux:{start_ticks}"),
        is_stopped: matches!(state, "T" | "t"),
        started_ms: boot_time_ms()? + start_ticks.parse::<f64>().ok()? * 1e3 / ticks_per_second,
    }))
}

pub fn flush(file: &File) -> io::Result<()> {
    file.sync_all()
}

// From linux/magic.h. nix lacks some of them, and on Android all.
const EXT4: u32 = 0xEF53;
const XFS: u32 = 0x5846_5342;
const BTRFS: u32 = 0x9123_683E;
const TMPFS: u32 = 0x0102_1994;
const F2FS: u32 = 0xF2F5_2010;
const OVERLAY: u32 = 0x794C_7630;
const ZFS: u32 = 0x2FC1_2FC1;
const BCACHEFS: u32 = 0xCA45_1A4E;

pub fn volume(file: &File, device: u64) -> Volume {
    let Ok(statistics) = fstatfs(file) else { return Volume::default() };
    let kind = statistics.filesystem_type().0 as u32;
    Volume {
        is_local: matches!(kind, EXT4 | XFS | BTRFS | TMPFS | F2FS | OVERLAY | ZFS | BCACHEFS),
        moves_folders_safely: matches!(kind, EXT4 | XFS | TMPFS),
        write_out_can_move: kind == EXT4 && has_dioread_nolock(device).unwrap_or(false),
    }
}

/// It is the default since Linux 5.6. Without it, the journal waits for the data that a rename has sent, and
/// that order must not be given up.
fn has_dioread_nolock(device: u64) -> Option<bool> {
    let (major, minor) = (nix::libc::major(device as _), nix::libc::minor(device as _));
    let disk = fs::read_link(format!("/sys/dev/block/{major}:{minor}")).ok()?;
    let options =
        fs::read_to_string(format!("/proc/fs/ext4/{}/options", disk.file_name()?.display())).ok()?;
    Some(options.lines().any(|option| option == "dioread_nolock"))
}
