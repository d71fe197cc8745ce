//! Who leads: the ownership rules, written once for both storages.

mod acquire;
pub mod entry;
pub mod owners;
pub mod standing;
mod storage;
mod tenure;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

pub use acquire::{AcquireOptions, Acquisition};
pub use entry::Entry;
pub use standing::Standing;
pub use storage::Storage;

use crate::error::Result;
use crate::json::{JsString, Json};
use crate::state::{Boundary, StateHost};

/// What a lease needs from JavaScript.
pub trait LeaseHost: StateHost {
    /// The active profile, which can change at any time.
    fn key(&self) -> Result<JsString>;

    fn now_ms(&self) -> Result<Json>;

    fn monotonic_ms(&self) -> Result<f64>;

    fn is_alive(&self, pid: f64) -> Result<bool>;

    /// The caller's choice of epoch, or `undefined`.
    fn mint_epoch(&self) -> Result<Json>;

    /// Whether a TypeScript runtime in this process could have been given this generation.
    fn may_have_allocated(&self, generation: f64) -> Result<bool>;

    /// The caller's hook for writes to the version-2 state.
    fn on_boundary(&self, boundary: Boundary) -> Result<()>;

    /// The rename that publishes the version-2 state.
    fn publish_rename(&self, from: &Path, to: &Path) -> Result<()>;
}

/// A Pi context. Reading one that has gone stale throws, so it is read only when a rule needs it.
pub trait Context {
    fn cwd(&self) -> Result<Option<JsString>>;

    fn create_journal_path(&self) -> Result<Option<JsString>>;
}

pub struct LeaseOptions {
    pub pid: f64,
    pub pid_is_injected: bool,
    pub instance_id: Option<JsString>,
    pub bus_socket_path: Option<JsString>,
    pub bus_secret: Option<JsString>,
    pub runtime_generation: f64,
    pub stale_heartbeat_ms: Option<f64>,
    pub legacy_path: Option<PathBuf>,
}

/// The entry that a runtime holds, and the profile that it holds it for.
#[derive(Clone)]
struct Held {
    key: JsString,
    entry: Entry,
}

/// One runtime's view of the lease. Callbacks may re-enter it, so no borrow is held across one.
pub struct Lease {
    options: LeaseOptions,
    storage: Storage,
    held: RefCell<Option<Held>>,
    /// Set as a release begins, so that nothing more is sent even if the release fails.
    is_revoked: Cell<bool>,
    heartbeat_watch: standing::HeartbeatWatch,
    legacy_heartbeat_watch: standing::HeartbeatWatch,
}

impl Lease {
    pub fn new(storage: Storage, options: LeaseOptions) -> Self {
        Self {
            options,
            storage,
            held: RefCell::default(),
            is_revoked: Cell::new(false),
            heartbeat_watch: Default::default(),
            legacy_heartbeat_watch: Default::default(),
        }
    }

    pub fn standing(&self, host: &dyn LeaseHost) -> Result<(Standing, Option<Entry>)> {
        let entry = self.storage.read(&host.key()?).entry.clone();
        Ok((self.judge(host, entry.as_ref())?, entry))
    }

    pub fn journal_path(&self, key: &JsString) -> Option<JsString> {
        self.storage.read(key).journal_path.clone()
    }

    fn judge(&self, host: &dyn LeaseHost, entry: Option<&Entry>) -> Result<Standing> {
        self.heartbeat_watch.judge(host, entry, Some(self.options.pid), self.options.stale_heartbeat_ms)
    }

    fn holds(&self, key: &JsString, entry: Option<&Entry>) -> bool {
        let held = self.held.borrow();
        held.as_ref()
            .zip(entry)
            .is_some_and(|(held, entry)| held.key == *key && held.entry.is_same_owner(entry))
    }

    /// Like [`Self::holds`], but a runtime that holds nothing first adopts an entry that can only be
    /// its own: same PID and folder, and no other instance or generation.
    fn holds_or_adopts(
        &self,
        key: &JsString,
        entry: Option<&Entry>,
        context: Option<&dyn Context>,
    ) -> Result<bool> {
        if self.held.borrow().is_some() {
            return Ok(self.holds(key, entry));
        }
        let Some(entry) = entry.filter(|entry| entry.pid == self.options.pid) else { return Ok(false) };
        if let (Some(_), Some(context)) = (entry.named_cwd(), context)
            && entry.cwd != context.cwd()?
        {
            return Ok(false);
        }
        let is_ours = (entry.instance_id.is_none() || entry.instance_id == self.options.instance_id)
            && entry
                .runtime_generation
                .is_none_or(|generation| generation == self.options.runtime_generation);
        if is_ours {
            self.hold(key, entry.clone());
        }
        Ok(is_ours)
    }

    fn hold(&self, key: &JsString, entry: Entry) {
        acquire::remember_as_made_here(&entry);
        self.held.replace(Some(Held { key: key.clone(), entry }));
    }

    fn let_go(&self, key: &JsString) {
        self.held.borrow_mut().take_if(|held| held.key == *key);
    }

    /// Without one, an entry has no heartbeat, epoch or generation.
    fn instance_id(&self) -> Option<&JsString> {
        self.options.instance_id.as_ref()?.non_empty()
    }

    fn bus_socket_path(&self) -> Option<&JsString> {
        self.options.bus_socket_path.as_ref()?.non_empty()
    }
}

fn mint_epoch(host: &dyn LeaseHost) -> Result<Json> {
    Ok(host.mint_epoch()?.or(&uuid::Uuid::new_v4().to_string().into()).clone())
}
