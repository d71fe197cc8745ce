//! A thread for the slow ends of a rename, which no caller needs to wait for.
//!
//! The kernel frees a replaced file's blocks when its last descriptor is closed, and that waits for any
//! write to them that is under way. The name is gone before the caller goes on; only the freeing comes later.
//! On ext4 the thread also starts the new file's [`WriteOut`].

use std::fs::File;
use std::path::Path;
use std::sync::{LazyLock, Mutex};
use std::thread::{self, Thread};
use std::time::Duration;

use super::lock;
use crate::sys::{self, Links, Volume, WriteOut};

/// When the thread is this many renames behind, callers do their own chores.
const BACKLOG: usize = 32;

/// Waking the thread costs its caller a tenth of a write, so during a burst it comes back by itself this often.
const PAUSE: Duration = Duration::from_millis(1);

/// Dropping them does them.
pub struct Chores {
    pub write_out: Option<WriteOut>,
    pub _replaced: Option<File>,
}

static WAITING: Mutex<Vec<Chores>> = Mutex::new(Vec::new());

static CLOSER: LazyLock<Option<Thread>> = LazyLock::new(|| {
    extern "C" fn finish() {
        do_waiting_chores();
    }
    WriteOut::at_exit(finish);
    let work = || {
        loop {
            thread::park();
            while do_waiting_chores() {
                thread::sleep(PAUSE);
            }
        }
    };
    thread::Builder::new().name("pi-telegram-closer".into()).spawn(work).ok().map(|it| it.thread().clone())
});

/// Returns false if there were none.
fn do_waiting_chores() -> bool {
    let mut chores = std::mem::take(&mut *lock(&WAITING));
    // These come first, because a close can wait for the disk.
    chores.iter_mut().for_each(|it| it.write_out = None);
    !chores.is_empty()
}

impl Chores {
    pub fn hand_over(self) {
        let Some(closer) = CLOSER.as_ref() else { return };
        let mut waiting = lock(&WAITING);
        if waiting.len() < BACKLOG {
            waiting.push(self);
            drop(waiting);
            closer.unpark();
        }
    }
}

/// Closes a file that has been removed. It is closed at once if that frees the process's last descriptor.
pub fn close_later(removed: File) {
    if removed.try_clone().is_ok() {
        Chores { write_out: None, _replaced: Some(removed) }.hand_over();
    }
}

/// Opens the file at `path`, so that a rename over it does not free its blocks.
pub fn hold_open(path: &Path, volume: Volume) -> Option<File> {
    // On a network volume, an open file that is removed lives on under a hidden name.
    (sys::OPEN_FILES_CAN_MOVE && volume.is_local).then(|| sys::open_to_read(path, Links::Refuse).ok())?
}
