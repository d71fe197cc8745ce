//! A thread for the slow ends of replacing a file, which no caller needs to wait for.
//!
//! The kernel frees a removed file when its last descriptor is closed, and that waits for any write to it that
//! is under way. The name is gone before the caller goes on; only the freeing comes later. On ext4 the thread
//! also starts the new file's [`WriteOut`].

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::{LazyLock, Mutex};
use std::thread::{self, Thread};
use std::time::Duration;

use super::lock;
use crate::sys::{self, Links, Volume, WriteOut};

/// When the thread is this many chores behind, callers do their own.
const BACKLOG: usize = 32;

/// Waking the thread costs its caller a tenth of a write, so during a burst it comes back by itself this often.
const PAUSE: Duration = Duration::from_millis(1);

/// Dropping it does it.
struct Chore {
    write_out: Option<WriteOut>,
    removed: Option<File>,
}

static WAITING: Mutex<Vec<Chore>> = Mutex::new(Vec::new());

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
    chores.iter_mut().for_each(|chore| chore.write_out = None);
    !chores.is_empty()
}

/// Opens the file at `path`, so that a rename over it does not free it.
pub fn hold_open(path: &Path, volume: Volume) -> Option<File> {
    // On a network volume, an open file that is removed lives on under a hidden name.
    (sys::OPEN_FILES_CAN_MOVE && volume.is_local).then(|| sys::open_to_read(path, Links::Refuse).ok())?
}

pub fn finish_rename(write_out: Option<WriteOut>, replaced: Option<File>) {
    if let Some(closer) = CLOSER.as_ref() {
        queue(Chore { write_out, removed: replaced }, 0..BACKLOG);
        closer.unpark();
    }
}

/// Closes a small file that has been removed. That costs less than waking the thread, so the thread gets it
/// only if it is coming anyway.
pub fn close_removed(file: File) {
    queue(Chore { write_out: None, removed: Some(file) }, 1..BACKLOG);
}

/// Queues the chore if the number that are waiting is in `among`, and the process has a descriptor to spare.
/// Otherwise it is done at once.
fn queue(chore: Chore, among: Range<usize>) {
    let file = chore.removed.as_ref().or(chore.write_out.as_ref().map(|it| &it.0));
    let mut waiting = lock(&WAITING);
    if among.contains(&waiting.len()) && file.is_some_and(|file| file.try_clone().is_ok()) {
        waiting.push(chore);
    }
}
