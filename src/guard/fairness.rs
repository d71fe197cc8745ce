//! When to try for the guard, so that waits are short and nobody starves.
//!
//! A waiter watches the path and takes the guard as soon as it is free. A TypeScript waiter only
//! looks every 25 ms, 80 times, and cannot be seen, so a caller that keeps coming straight back
//! must leave gaps for it:
//!
//! - With others around, it lets the guard stand free for a share of the time that it was last
//!   held. The share shrinks as it waits, so the oldest waiter goes first.
//! - Alone, it takes one long pause after each long run of holds.

use std::cell::RefCell;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use lru::LruCache;

use crate::file::calls;
use crate::sys::Links;

/// The longest that anyone should be kept out. It fits twice into a TypeScript waiter's two seconds. It is
/// used three ways: a run of holds ends after this long, a caller that has waited this long leaves no gap,
/// and having met another contender is remembered for this long.
const PATIENCE: Duration = Duration::from_millis(750);
/// Outlasts the time between a TypeScript waiter's looks, even on a busy disk. No gap need be longer.
const PAUSE: Duration = Duration::from_millis(60);
/// A guard that is held four times as long as it is free makes 80 looks all miss once in 50 million waits.
const HELD_PER_FREE: u32 = 4;
/// A caller that stays away this many times as long as it holds cannot fill the guard, even if
/// there is one like it in each of the 26 slots.
const HARMLESS_ABSENCE: u32 = 32;
const LONGEST_POLL: Duration = Duration::from_millis(1);

/// This thread's last turn at a path.
#[derive(Clone, Copy)]
struct History {
    ended: Instant,
    waited: Duration,
    held: Duration,
    /// The time spent holding the guard in recent turns, less a credit for the time that it was left free
    /// between them.
    run: Duration,
    last_met_others: Option<Instant>,
}

thread_local! {
    static HISTORIES: RefCell<LruCache<OsString, History>> =
        RefCell::new(LruCache::new(const { NonZeroUsize::new(8).unwrap() }));
}

pub struct Turn<'a> {
    path: &'a Path,
    began: Instant,
    previous: Option<History>,
    last_met_others: Option<Instant>,
    /// Whether the caller came back for the guard in less time than its last turn took.
    is_greedy: bool,
    busy_since: Instant,
}

impl<'a> Turn<'a> {
    /// Returns when this caller may make its first try.
    pub fn begin(path: &'a Path) -> Self {
        let began = Instant::now();
        let previous = HISTORIES.with_borrow_mut(|all| all.get(path.as_os_str()).copied());
        let mut turn =
            Self { path, began, previous, last_met_others: None, is_greedy: false, busy_since: began };
        let Some(History { ended, waited, held, run, last_met_others }) = previous else { return turn };
        turn.is_greedy = began - ended < (waited + held).min(held * HARMLESS_ABSENCE);
        turn.last_met_others = last_met_others.filter(|met| began - *met < PATIENCE);
        if run >= PATIENCE {
            sleep(PAUSE.saturating_sub(began - ended));
            turn.previous = None;
        } else if turn.last_met_others.is_some() {
            turn.leave_gap(ended, held);
        }
        turn
    }

    /// Watches an occupied guard. Returns true when it is time to try, and false at the deadline.
    pub fn wait_for_vacancy(&mut self, deadline: Instant) -> bool {
        self.last_met_others = Some(Instant::now());
        while Instant::now() < deadline {
            // Most holds are short, so the first looks come soon.
            nap_until(deadline.min(Instant::now() + self.began.elapsed() / 4));
            if self.is_vacant() && self.leave_gap(Instant::now(), self.busy_since.elapsed()) {
                self.busy_since = Instant::now();
                return true;
            }
        }
        false
    }

    /// Waits out the gap that a greedy caller owes. Returns false if someone else used it.
    fn leave_gap(&mut self, since: Instant, held: Duration) -> bool {
        // The gap shrinks to nothing as the caller waits. It starts at twice what is needed, so that the
        // average is enough.
        let youth = PATIENCE.saturating_sub(self.began.elapsed()).div_duration_f64(PATIENCE);
        let gap_ends = since + (held * 2 / HELD_PER_FREE).min(PAUSE).mul_f64(youth);
        while self.is_greedy && Instant::now() < gap_ends {
            nap_until(gap_ends);
            if !self.is_vacant() {
                self.busy_since = Instant::now();
                return false;
            }
        }
        true
    }

    fn is_vacant(&self) -> bool {
        calls::stat(self.path, Links::Refuse).is_err()
    }

    /// Records a hold that began at `acquired` and ends now.
    pub fn end(self, acquired: Instant) {
        let (ended, last_met_others) = (Instant::now(), self.last_met_others);
        let (waited, held) = (acquired - self.began, ended - acquired);
        let carried =
            self.previous.map(|last| last.run.saturating_sub((acquired - last.ended) * HELD_PER_FREE));
        let history =
            History { ended, waited, held, run: carried.unwrap_or_default() + held, last_met_others };
        HISTORIES.with_borrow_mut(|all| all.put(self.path.into(), history));
    }
}

fn nap_until(time: Instant) {
    sleep(time.saturating_duration_since(Instant::now()).min(LONGEST_POLL));
}
