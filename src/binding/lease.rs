//! One lock runtime's lease, for `js/locks/lease.ts`.

use napi::bindgen_prelude::Function;
use napi::{Either, Env};
use napi_derive::napi;

use super::call::{Call, CreateError, run};
use super::convert::{FilePath, Shallow};
use super::state::PublicationCallbacks;
use crate::error::Result;
use crate::json::{self, JsString, Lenient};
use crate::lease::{self, AcquireOptions, Acquisition, LeaseHost, LeaseOptions, Question, Standing, Storage};
use crate::lease_entry::{Entry, Epoch};
use crate::sys;

/// See `LeaseHost` in `src/lease`.
#[napi(object, object_to_js = false)]
pub struct LeaseCallbacks<'env> {
    pub now_ms: Function<'env, (), f64>,
    pub monotonic_ms: Function<'env, (), f64>,
    pub is_alive: Function<'env, f64, bool>,
    pub mint_epoch: Function<'env, (), Option<Epoch>>,
    pub may_have_allocated: Function<'env, f64, bool>,
}

struct JsLeaseHost<'a, 'env>(&'a Call<'env>, LeaseCallbacks<'env>);

impl LeaseHost for JsLeaseHost<'_, '_> {
    fn now_ms(&self) -> Result<f64> {
        self.0.invoke(&self.1.now_ms, ())
    }

    fn monotonic_ms(&self) -> Result<f64> {
        self.0.invoke(&self.1.monotonic_ms, ())
    }

    fn is_alive(&self, pid: f64) -> Result<bool> {
        self.0.invoke(&self.1.is_alive, pid)
    }

    fn mint_epoch(&self) -> Result<Option<Epoch>> {
        self.0.invoke(&self.1.mint_epoch, ())
    }

    fn may_have_allocated(&self, serial: f64) -> Result<bool> {
        self.0.invoke(&self.1.may_have_allocated, serial)
    }
}

#[napi]
pub type Ask<'env> = Function<'env, (), Option<JsString>>;

/// Lends `ask` to `body` as a [`Question`].
fn asking<T>(call: &Call, ask: Option<Ask>, body: impl FnOnce(Option<Question>) -> T) -> T {
    match ask {
        Some(ask) => body(Some(&|| call.invoke(&ask, ()))),
        None => body(None),
    }
}

/// See `LeaseOptions` in `src/lease`.
#[napi(object, object_to_js = false)]
pub struct LeaseSettings {
    pub path: FilePath,
    /// Whether the file is the version-2 state, and not owners.json.
    pub is_state: bool,
    pub pid: Option<f64>,
    pub is_simulated: bool,
    pub instance_id: Option<JsString>,
    pub bus_socket_path: Option<JsString>,
    pub bus_secret: Option<JsString>,
    pub serial: f64,
    pub writes_heartbeats: bool,
    pub stale_heartbeat_ms: Option<f64>,
    pub legacy_path: Option<FilePath>,
}

/// See `AcquireOptions` in `src/lease`.
#[napi(object, object_to_js = false)]
pub struct AcquireRequest<'env> {
    pub cwd: Ask<'env>,
    pub create_journal_path: Ask<'env>,
    pub force: bool,
    pub election: bool,
    pub expected_leader: Option<Shallow>,
    pub unresponsive_leader: Option<Shallow>,
}

#[napi(object, object_from_js = false)]
pub struct AcquireOutcome {
    pub ok: bool,
    /// An entry that was read has a key for each member. One that was made is JSON, with only those that it has.
    pub lock: Either<Entry, String>,
    pub replaced_stale: Option<bool>,
}

#[napi(object, object_from_js = false)]
pub struct LeaseState {
    pub kind: Standing,
    pub lock: Option<Entry>,
}

#[napi]
pub struct Lease(lease::Lease);

#[napi]
impl Lease {
    #[napi(constructor, catch_unwind)]
    pub fn new(settings: LeaseSettings) -> Self {
        let storage = if settings.is_state { Storage::state } else { Storage::owners };
        let options = LeaseOptions {
            pid: settings.pid.unwrap_or_else(sys::own_pid),
            is_simulated: settings.is_simulated,
            instance_id: settings.instance_id,
            bus_socket_path: settings.bus_socket_path,
            bus_secret: settings.bus_secret,
            serial: settings.serial,
            writes_heartbeats: settings.writes_heartbeats,
            stale_heartbeat_ms: settings.stale_heartbeat_ms,
            legacy_path: settings.legacy_path.map(|path| path.0),
        };
        Self(lease::Lease::new(storage(&settings.path.0), options))
    }

    #[napi(catch_unwind)]
    pub fn acquire<'env>(
        &self,
        env: &'env Env,
        create_error: CreateError<'env>,
        callbacks: LeaseCallbacks<'env>,
        profile: JsString,
        publication: PublicationCallbacks<'env>,
        request: AcquireRequest<'env>,
    ) -> napi::Result<AcquireOutcome> {
        run(env, create_error, |call| {
            let options = AcquireOptions {
                cwd: &|| call.invoke(&request.cwd, ()),
                create_journal_path: &|| call.invoke(&request.create_journal_path, ()),
                force: request.force,
                election: request.election,
                expected_leader: request.expected_leader.and_then(|entry| Entry::parse(&entry.0)),
                unresponsive_leader: request.unresponsive_leader.and_then(|entry| Entry::parse(&entry.0)),
            };
            let host = JsLeaseHost(call, callbacks);
            let (lock, replaced_stale) =
                match publication.lend(call, |it| self.0.acquire(&host, &profile, it, &options))? {
                    Acquisition::AlreadyHeld(entry) => (Either::A(entry), Some(false)),
                    Acquisition::Won { written, replaced_stale } => {
                        (Either::B(json::to_compact(&written)?), Some(replaced_stale))
                    }
                    Acquisition::Refused(entry) => (Either::A(entry), None),
                    Acquisition::RefusedByOlderRelease(entry) => (Either::B(json::to_compact(&entry)?), None),
                };
            Ok(AcquireOutcome { ok: replaced_stale.is_some(), lock, replaced_stale })
        })
    }

    #[napi(catch_unwind)]
    pub fn refresh<'env>(
        &self,
        env: &'env Env,
        create_error: CreateError<'env>,
        callbacks: LeaseCallbacks<'env>,
        profile: JsString,
        publication: PublicationCallbacks<'env>,
        cwd: Option<Ask<'env>>,
    ) -> napi::Result<bool> {
        run(env, create_error, |call| {
            let host = JsLeaseHost(call, callbacks);
            asking(call, cwd, |cwd| publication.lend(call, |it| self.0.refresh(&host, &profile, it, cwd)))
        })
    }

    #[napi(catch_unwind)]
    pub fn release<'env>(
        &self,
        env: &'env Env,
        create_error: CreateError<'env>,
        callbacks: LeaseCallbacks<'env>,
        profile: JsString,
        publication: PublicationCallbacks<'env>,
    ) -> napi::Result<LeaseState> {
        run(env, create_error, |call| {
            let host = JsLeaseHost(call, callbacks);
            let (kind, lock) = publication.lend(call, |it| self.0.release(&host, &profile, it))?;
            Ok(LeaseState { kind, lock })
        })
    }

    #[napi(catch_unwind)]
    pub fn confirm<'env>(
        &self,
        env: &'env Env,
        create_error: CreateError<'env>,
        profile: JsString,
    ) -> napi::Result<bool> {
        run(env, create_error, |_| self.0.confirm(&profile))
    }

    #[napi(catch_unwind)]
    pub fn is_up_to_date<'env>(
        &self,
        env: &'env Env,
        create_error: CreateError<'env>,
        callbacks: LeaseCallbacks<'env>,
        profile: JsString,
        cwd: Option<Ask<'env>>,
    ) -> napi::Result<bool> {
        run(env, create_error, |call| {
            asking(call, cwd, |cwd| self.0.is_up_to_date(&JsLeaseHost(call, callbacks), &profile, cwd))
        })
    }

    #[napi(catch_unwind)]
    pub fn state<'env>(
        &self,
        env: &'env Env,
        create_error: CreateError<'env>,
        callbacks: LeaseCallbacks<'env>,
        profile: JsString,
    ) -> napi::Result<LeaseState> {
        run(env, create_error, |call| {
            let lock = self.0.stored(&profile).entry.clone();
            Ok(LeaseState { kind: self.0.judge(&JsLeaseHost(call, callbacks), lock.as_ref())?, lock })
        })
    }

    #[napi(catch_unwind)]
    pub fn owns<'env>(
        &self,
        env: &'env Env,
        create_error: CreateError<'env>,
        profile: JsString,
        cwd: Option<Ask<'env>>,
    ) -> napi::Result<bool> {
        run(env, create_error, |call| asking(call, cwd, |cwd| self.0.owns(&profile, cwd)))
    }

    #[napi(catch_unwind)]
    pub fn owned_epoch<'env>(
        &self,
        env: &'env Env,
        create_error: CreateError<'env>,
        profile: JsString,
    ) -> napi::Result<Lenient<Epoch>> {
        run(env, create_error, |_| self.0.owned_epoch(&profile).map(Lenient))
    }

    #[napi(catch_unwind)]
    pub fn stored_entry(&self, profile: JsString) -> Lenient<Entry> {
        Lenient(self.0.stored(&profile).entry.clone())
    }

    #[napi(catch_unwind)]
    pub fn journal_path(&self, profile: JsString) -> Lenient<JsString> {
        Lenient(self.0.stored(&profile).journal_path.clone())
    }

    #[napi(catch_unwind)]
    pub fn held_entry(&self, profile: JsString) -> Lenient<Entry> {
        Lenient(self.0.held_entry(&profile))
    }

    #[napi(catch_unwind)]
    pub fn revoke(&self) {
        self.0.revoke();
    }

    #[napi(catch_unwind)]
    pub fn is_revoked(&self) -> bool {
        self.0.is_revoked()
    }
}
