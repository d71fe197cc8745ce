//! Whether the process that a lease entry names still leads.

use std::cell::RefCell;

use napi_derive::napi;

use super::LeaseHost;
use crate::error::Result;
use crate::lease_entry::Entry;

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

/// Times a heartbeat that lies in the future on the monotonic clock. By the wall clock it would never be stale.
/// It cannot be dismissed at once either: a live leader's last beat before the clock was set back looks the same.
#[derive(Default)]
pub struct HeartbeatWatch(RefCell<Option<(Entry, f64)>>);

impl HeartbeatWatch {
    pub fn judge(
        &self,
        host: &dyn LeaseHost,
        entry: Option<&Entry>,
        own_pid: Option<f64>,
        stale_after_ms: Option<f64>,
    ) -> Result<Standing> {
        let now_ms = host.now_ms()?;
        let Some(entry) = entry else { return Ok(Standing::Inactive) };
        if Some(entry.pid) == own_pid {
            return Ok(Standing::ActiveHere);
        }
        if let (Some(heartbeat_ms), Some(limit_ms)) = (*entry.heartbeat_ms, stale_after_ms)
            && (has_lapsed(heartbeat_ms, now_ms, limit_ms)
                || self.unchanged_for_ms(host, entry, heartbeat_ms > now_ms)? > limit_ms)
        {
            return Ok(Standing::Stale);
        }
        Ok(if host.is_alive(entry.pid)? { Standing::ActiveElsewhere } else { Standing::Stale })
    }

    fn unchanged_for_ms(&self, host: &dyn LeaseHost, entry: &Entry, is_in_future: bool) -> Result<f64> {
        let first_seen = self.0.borrow().as_ref().filter(|(seen, _)| seen == entry).map(|(_, at)| *at);
        if let Some(first_seen_ms) = first_seen {
            return Ok(host.monotonic_ms()? - first_seen_ms);
        }
        let watched = if is_in_future { Some((entry.clone(), host.monotonic_ms()?)) } else { None };
        self.0.replace(watched);
        Ok(f64::NEG_INFINITY)
    }
}
