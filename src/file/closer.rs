//! Takes the cost of freeing disk blocks off the caller's thread.
//!
//! The kernel frees a replaced file's blocks when its last descriptor is closed, and that waits for any
//! write to them that is under way. It is most of the cost of a rename on ext4. The name is gone before
//! the caller goes on; only the freeing comes later.

use std::fs::File;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::mpsc::{SyncSender, sync_channel};

use crate::sys::{self, Links};

/// Enough for the writes of one message. When the closer is further behind, callers close their own files.
const BACKLOG: usize = 48;

static CLOSER: LazyLock<SyncSender<File>> = LazyLock::new(|| {
    let (sender, receiver) = sync_channel(BACKLOG);
    // Without the thread the receiver is dropped, and each send hands the file back to be closed.
    let thread = std::thread::Builder::new().name("pi-telegram-closer".into());
    _ = thread.spawn(move || receiver.iter().for_each(drop));
    sender
});

/// Runs `remove`, which unlinks or replaces the file at `path`. The old file is held open meanwhile, and is
/// then closed on the background thread.
pub fn close_later_around<T>(path: &Path, remove: impl FnOnce() -> T) -> T {
    // On a network volume, an open file that is removed lives on under a hidden name.
    let is_local =
        |file: &File| sys::stamp_file(file).is_ok_and(|it| super::volume::of(file, it.device).is_local);
    let doomed = sys::OPEN_FILES_CAN_MOVE.then(|| sys::open_to_read(path, Links::Refuse).ok()).flatten();
    let doomed = doomed.filter(is_local);
    let result = remove();
    if let Some(file) = doomed {
        _ = CLOSER.try_send(file);
    }
    result
}
