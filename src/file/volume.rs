//! What a volume can do. Each answer is found by asking or trying that volume, never from the OS's name.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::{calls, lock, suffixed};
use crate::sys::{self, KernelLock, Sharing, Volume};

/// An answer for each device.
struct Answers<T>(Mutex<BTreeMap<u64, (Instant, T)>>);

impl<T: Copy> Answers<T> {
    /// A device's number can pass to another volume.
    const LIFETIME: Duration = Duration::from_secs(10);

    const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    fn get(&self, device: u64, find_out: impl FnOnce() -> T) -> T {
        let mut known = lock(&self.0);
        known.retain(|_, (since, _)| since.elapsed() < Self::LIFETIME);
        known.entry(device).or_insert_with(|| (Instant::now(), find_out())).1
    }
}

/// What the file system under `file` promises.
pub fn of(file: &File, device: u64) -> Volume {
    static ANSWERS: Answers<Volume> = Answers::new();
    ANSWERS.get(device, || sys::volume(file, device))
}

/// Whether `folder`, which is ours and has an open file in it, can be renamed. On a Windows drive it
/// cannot, even from WSL.
pub fn moves_open_files(folder: &Path, device: u64) -> bool {
    static ANSWERS: Answers<bool> = Answers::new();
    let aside = suffixed(folder, "-trial");
    ANSWERS.get(device, || fs::rename(folder, &aside).and_then(|()| fs::rename(&aside, folder)).is_ok())
}

/// Locks `file`, which is open at `path`, until it is closed.
pub fn try_lock(file: &File, path: &Path) -> KernelLock {
    lock_and_prove(file, path, Sharing::Exclusive)
}

/// Whether anyone holds the lock of the file at `path`. Two observers do not disturb each other.
pub fn test_lock(path: &Path) -> KernelLock {
    let test = |file| lock_and_prove(&file, path, Sharing::Shared);
    calls::open_to_overwrite(path).map_or(KernelLock::Unsupported, test)
}

/// Some volumes, such as Docker Desktop's shared folders, grant every lock. So a lock counts as taken only if
/// a second one is then refused. A process with one descriptor left gets no lock, and keeps that descriptor.
fn lock_and_prove(file: &File, path: &Path, sharing: Sharing) -> KernelLock {
    let is_refused = |rival| sys::try_lock(&rival, Sharing::Exclusive) == KernelLock::HeldByAnother;
    match sys::try_lock(file, sharing) {
        KernelLock::Taken if !sys::open_to_write(path).is_ok_and(is_refused) => KernelLock::Unsupported,
        outcome => outcome,
    }
}
