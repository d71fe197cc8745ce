//! Lets another thread start writing a new file to the disk, where ext4 would do that inside the rename.
//!
//! When a rename replaces a file, ext4 first gives the new one its blocks and sends them to the disk
//! (`auto_da_alloc` in ext4(5)). That shortens the time in which a power cut leaves the file blank, and a
//! pi-telegram without the addon has no other protection. ext4 skips the step for a file that has its blocks
//! already. So we allocate them, and send them ourselves.

use std::fs::File;

/// Dropping it starts the write-out, unless the file has been replaced or removed by then.
pub struct WriteOut(pub File);

#[cfg(target_os = "linux")]
impl WriteOut {
    /// Allocates the blocks of a new file. If this returns true, the file needs a `WriteOut` after its rename.
    pub fn take_over(file: &File, length: usize) -> bool {
        nix::fcntl::fallocate(file, nix::fcntl::FallocateFlags::empty(), 0, length as _).is_ok()
    }

    /// Has `finish` called when the process exits, so that no write-out is left waiting for a thread.
    pub fn at_exit(finish: extern "C" fn()) {
        // SAFETY: the addon is never unloaded, so the function outlives the process's other code.
        unsafe { nix::libc::atexit(finish) };
    }
}

#[cfg(target_os = "linux")]
impl Drop for WriteOut {
    fn drop(&mut self) {
        use std::os::fd::AsRawFd;
        if super::stamp_file(&self.0).is_ok_and(|stamp| stamp.links > 0) {
            // SAFETY: the descriptor is open, and the call touches no memory.
            unsafe { nix::libc::sync_file_range(self.0.as_raw_fd(), 0, 0, nix::libc::SYNC_FILE_RANGE_WRITE) };
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl WriteOut {
    pub fn take_over(_: &File, _: usize) -> bool {
        false
    }

    pub fn at_exit(_: extern "C" fn()) {}
}
