//! The thread that waits for the disk when no caller has to.

use std::sync::LazyLock;
use std::sync::mpsc::{Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

/// Long enough for the dozens of writes of one message to share a flush. Unit tests renew copies themselves.
const DELAY: Duration = if cfg!(test) { Duration::from_secs(3600) } else { Duration::from_millis(500) };

type Job = Box<dyn FnOnce() + Send>;

static JOBS: LazyLock<Sender<(Instant, Job)>> = LazyLock::new(|| {
    let (sender, receiver) = channel::<(Instant, Job)>();
    // If no thread can start, the jobs are dropped. No acknowledged change depends on them.
    _ = thread::Builder::new().name("pi-telegram-copy".into()).spawn(move || {
        for (due, job) in receiver {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            job();
        }
    });
    sender
});

/// Runs `job` after [`DELAY`], unless the process has ended by then.
pub fn soon(job: impl FnOnce() + Send + 'static) {
    _ = JOBS.send((Instant::now() + DELAY, Box::new(job)));
}
