//! Whether the process that a lease entry names still leads.

use std::cell::RefCell;
use std::path::Path;

use napi_derive::napi;

use super::{LeaseHost, LeaseOptions};
use crate::error::Result;
use crate::lease_entry::Entry;
use crate::running::{Evidence, Roster};
use crate::sys::Liveness;

#[napi(string_enum = "kebab-case")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Inactive,
    ActiveHere,
    ActiveElsewhere,
    Stale,
}

pub fn has_lapsed(heartbeat_ms: f64, now_ms: f64, limit_ms: f64) -> bool {
    now_ms - heartbeat_ms > limit_ms
}

/// Judges the entries of one lease file.
pub struct Judge {
    /// `None` when the caller simulates processes.
    pub roster: Option<Roster>,
    stale_heartbeat_ms: Option<f64>,
    /// An entry whose heartbeat lies in the future, and when it was first seen by the monotonic clock.
    watched: RefCell<Option<(Entry, f64)>>,
}

impl Judge {
    pub fn new(lease_file: &Path, options: &LeaseOptions) -> Self {
        Self {
            roster: (!options.is_simulated).then(|| Roster::of(lease_file)),
            stale_heartbeat_ms: options.stale_heartbeat_ms,
            watched: RefCell::default(),
        }
    }

    pub fn evidence(&self, entry: &Entry) -> Evidence {
        self.roster.as_ref().map_or(Evidence::NONE, |roster| roster.evidence(entry))
    }

    /// Judges an entry that this runtime does not hold. The records in `running` are asked first, then the
    /// heartbeat. The PID decides only if neither does.
    pub fn standing(
        &self,
        host: &dyn LeaseHost,
        entry: &Entry,
        own_pid: Option<f64>,
        now_ms: f64,
    ) -> Result<Standing> {
        let evidence = self.evidence(entry);
        if evidence.liveness == Liveness::Dead {
            return Ok(Standing::Stale);
        }
        if Some(entry.pid) == own_pid && !evidence.is_alive_elsewhere() {
            return Ok(Standing::ActiveHere);
        }
        if let (Some(heartbeat_ms), Some(limit_ms)) = (evidence.heartbeat_ms(entry), self.stale_heartbeat_ms)
            && (has_lapsed(heartbeat_ms, now_ms, limit_ms)
                || self.unchanged_for_ms(host, entry, heartbeat_ms > now_ms)? > limit_ms)
        {
            return Ok(Standing::Stale);
        }
        let is_alive = evidence.liveness == Liveness::Alive || host.is_alive(entry.pid)?;
        Ok(if is_alive { Standing::ActiveElsewhere } else { Standing::Stale })
    }

    /// How long an entry with a heartbeat in the future has stayed the same, by the monotonic clock. It is
    /// negative infinity at first sight, and for any other entry. By the wall clock such a heartbeat would
    /// not lapse in time. It cannot be called stale at once either, because a live leader's looks the same
    /// just after the clock is set back.
    fn unchanged_for_ms(&self, host: &dyn LeaseHost, entry: &Entry, is_in_future: bool) -> Result<f64> {
        let first_seen = self.watched.borrow().as_ref().filter(|(seen, _)| seen == entry).map(|(_, at)| *at);
        if let Some(first_seen_ms) = first_seen {
            return Ok(host.monotonic_ms()? - first_seen_ms);
        }
        let watched = if is_in_future { Some((entry.clone(), host.monotonic_ms()?)) } else { None };
        self.watched.replace(watched);
        Ok(f64::NEG_INFINITY)
    }
}
