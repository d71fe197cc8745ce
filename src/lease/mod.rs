//! Who leads: the rules of the lease, written once for owners.json and the version-2 state.
//!
//! The methods that write must run inside the file's transaction. The caller opens it, because a host
//! can bring its own.

mod acquire;
pub mod owners;
pub mod standing;
mod storage;
mod tenure;
#[cfg(all(test, unix))]
mod tests;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

pub use acquire::{AcquireOptions, Acquisition};
use standing::Judge;
pub use standing::Standing;
pub use storage::Storage;

use crate::error::Result;
use crate::json::{JsString, filled};
use crate::lease_entry::{Entry, Epoch, StoredLease};
use crate::running::Roster;

/// What a lease asks of JavaScript.
pub trait LeaseHost {
    fn now_ms(&self) -> Result<f64>;

    fn monotonic_ms(&self) -> Result<f64>;

    fn is_alive(&self, pid: f64) -> Result<bool>;

    /// The caller's choice of epoch, if it makes one.
    fn mint_epoch(&self) -> Result<Option<Epoch>>;

    /// Whether pi-telegram's own locks module could have given this serial to a runtime in this process.
    fn may_have_allocated(&self, serial: f64) -> Result<bool>;
}

/// Asks the caller for a string, such as the working folder of a Pi session. A session that has ended throws
/// when it is asked, so it is asked only when a rule needs the answer.
pub type Question<'a> = &'a dyn Fn() -> Result<Option<JsString>>;

#[napi_derive::napi(object, object_to_js = false)]
pub struct LeaseOptions {
    pub pid: f64,
    /// The caller has given a PID or a liveness test of its own, so the system's view of processes does not apply.
    pub is_simulated: bool,
    /// Without one, an entry has no heartbeat, epoch or serial.
    pub instance_id: Option<JsString>,
    pub bus_socket_path: Option<JsString>,
    pub bus_secret: Option<JsString>,
    pub serial: f64,
    pub writes_heartbeats: bool,
    pub stale_heartbeat_ms: Option<f64>,
    /// An older release's owners.json, in which a live leader blocks this one.
    pub legacy_path: Option<String>,
}

/// The entry that a runtime holds, and the profile that it holds it for.
#[derive(Clone)]
struct Held {
    profile: JsString,
    entry: Entry,
}

/// One runtime's view of the lease. Callbacks may re-enter it, so no borrow is held across one.
pub struct Lease {
    options: LeaseOptions,
    storage: Storage,
    held: RefCell<Option<Held>>,
    is_revoked: Cell<bool>,
    judge: Judge,
    legacy_judge: Option<Judge>,
}

impl Lease {
    pub fn new(storage: Storage, options: LeaseOptions) -> Self {
        let judge = Judge::new(storage.path(), &options);
        judge.roster.iter().for_each(Roster::enrol);
        Self {
            judge,
            legacy_judge: options.legacy_path.as_ref().map(|path| Judge::new(path.as_ref(), &options)),
            options,
            storage,
            held: RefCell::default(),
            is_revoked: Cell::new(false),
        }
    }

    /// Reads without the guard. A file that cannot be used has no leader.
    pub fn stored(&self, profile: &JsString) -> Arc<StoredLease> {
        self.storage.read(profile).unwrap_or_default()
    }

    pub fn judge(&self, host: &dyn LeaseHost, entry: Option<&Entry>) -> Result<Standing> {
        let now_ms = host.now_ms()?;
        let Some(entry) = entry else { return Ok(Standing::Inactive) };
        if self.held.borrow().as_ref().is_some_and(|held| held.entry.is_same_term(entry)) {
            return Ok(Standing::ActiveHere);
        }
        self.judge.standing(host, entry, Some(self.options.pid), now_ms)
    }

    /// Stops this runtime from acting as the leader until its next `acquire`, whatever the file says.
    pub fn revoke(&self) {
        self.is_revoked.set(true);
    }

    pub fn is_revoked(&self) -> bool {
        self.is_revoked.get()
    }

    /// The term that this runtime holds, as it remembers it. The file may say otherwise.
    pub fn held_term(&self, profile: &JsString) -> Option<String> {
        let held = self.held.borrow();
        held.as_ref()
            .filter(|held| held.profile == *profile && !self.is_revoked())
            .map(|held| held.entry.term())
    }

    fn holds(&self, profile: &JsString, entry: Option<&Entry>) -> bool {
        let held = self.held.borrow();
        held.as_ref()
            .zip(entry)
            .is_some_and(|(held, entry)| held.profile == *profile && held.entry.is_same_term(entry))
    }

    /// Like [`Self::holds`], but a runtime that holds nothing first adopts an entry that can only be its own:
    /// one with its PID and folder, and with no other instance or serial.
    fn holds_or_adopts(
        &self,
        profile: &JsString,
        entry: Option<&Entry>,
        cwd: Option<Question>,
    ) -> Result<bool> {
        if self.held.borrow().is_some() {
            return Ok(self.holds(profile, entry));
        }
        let could_be_ours = |entry: &&Entry| {
            entry.pid == self.options.pid
                && (entry.instance_id.is_none() || *entry.instance_id == self.options.instance_id)
                && entry.runtime_generation.is_none_or(|serial| serial == self.options.serial)
                && !self.judge.evidence(entry).is_alive_elsewhere()
        };
        let Some(entry) = entry.filter(could_be_ours) else { return Ok(false) };
        if let (Some(_), Some(cwd)) = (filled(&entry.cwd), cwd)
            && *entry.cwd != cwd()?
        {
            return Ok(false);
        }
        self.hold(profile, entry.clone());
        Ok(true)
    }

    fn hold(&self, profile: &JsString, entry: Entry) {
        acquire::remember_as_made_here(&entry);
        self.judge.roster.iter().for_each(|roster| roster.note_term(profile, &entry));
        self.held.replace(Some(Held { profile: profile.clone(), entry }));
    }

    fn let_go(&self, profile: &JsString) {
        self.held.borrow_mut().take_if(|held| held.profile == *profile);
    }

    /// `entry` with all that this runtime says about itself filled in.
    fn signed(&self, host: &dyn LeaseHost, mut entry: Entry) -> Result<Entry> {
        entry.bus_socket_path.0 = filled(&self.options.bus_socket_path).cloned();
        if let Some(instance_id) = filled(&self.options.instance_id).cloned() {
            entry.instance_id.0 = Some(instance_id);
            entry.heartbeat_ms.0 = self.options.writes_heartbeats.then(|| host.now_ms()).transpose()?;
            if entry.leader_epoch.is_none() {
                let random = || Epoch::Text(uuid::Uuid::new_v4().to_string().into());
                entry.leader_epoch.0 = Some(host.mint_epoch()?.unwrap_or_else(random));
            }
            entry.runtime_generation.0.get_or_insert(self.options.serial);
        }
        Ok(entry)
    }
}
