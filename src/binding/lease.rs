//! One lock runtime's lease, for `js/locks/lease.ts`.

use napi::Either;
use napi::bindgen_prelude::Function;
use napi_derive::napi;

use super::call::{CreateError, invoke, run};
use super::convert::{FilePath, Shallow};
use super::state::PublicationCallbacks;
use crate::error::Result;
use crate::json::{self, JsString, Lenient};
use crate::lease::{self, AcquireOptions, Acquisition, LeaseHost, LeaseOptions, Question, Standing, Storage};
use crate::lease_entry::{Entry, Epoch};

/// See `LeaseHost` in `src/lease`.
#[napi(object, object_to_js = false)]
pub struct LeaseCallbacks<'env> {
    pub now_ms: Function<'env, (), f64>,
    pub monotonic_ms: Function<'env, (), f64>,
    pub is_alive: Function<'env, f64, bool>,
    pub mint_epoch: Function<'env, (), Option<Epoch>>,
    pub may_have_allocated: Function<'env, f64, bool>,
}

impl LeaseHost for LeaseCallbacks<'_> {
    fn now_ms(&self) -> Result<f64> {
        invoke(&self.now_ms, ())
    }

    fn monotonic_ms(&self) -> Result<f64> {
        invoke(&self.monotonic_ms, ())
    }

    fn is_alive(&self, pid: f64) -> Result<bool> {
        invoke(&self.is_alive, pid)
    }

    fn mint_epoch(&self) -> Result<Option<Epoch>> {
        invoke(&self.mint_epoch, ())
    }

    fn may_have_allocated(&self, serial: f64) -> Result<bool> {
        invoke(&self.may_have_allocated, serial)
    }
}

#[napi]
pub type Ask<'env> = Function<'env, (), Option<JsString>>;

/// Lends `ask` to `body` as a [`Question`].
fn asking<T>(ask: Option<Ask>, body: impl FnOnce(Option<Question>) -> T) -> T {
    match ask {
        Some(ask) => body(Some(&|| invoke(&ask, ()))),
        None => body(None),
    }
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
    /// `is_state` says that the file is the version-2 state, and not owners.json.
    #[napi(constructor, catch_unwind)]
    pub fn new(path: FilePath, is_state: bool, options: LeaseOptions) -> Self {
        let storage = if is_state { Storage::state } else { Storage::owners };
        Self(lease::Lease::new(storage(&path.0), options))
    }

    #[napi(catch_unwind)]
    pub fn acquire(
        &self,
        create_error: CreateError,
        callbacks: LeaseCallbacks,
        profile: JsString,
        publication: PublicationCallbacks,
        request: AcquireRequest,
    ) -> napi::Result<AcquireOutcome> {
        run(create_error, || {
            let options = AcquireOptions {
                cwd: &|| invoke(&request.cwd, ()),
                create_journal_path: &|| invoke(&request.create_journal_path, ()),
                force: request.force,
                election: request.election,
                expected_leader: request.expected_leader.and_then(|entry| Entry::parse(&entry.0)),
                unresponsive_leader: request.unresponsive_leader.and_then(|entry| Entry::parse(&entry.0)),
            };
            let (lock, replaced_stale) =
                match publication.lend(|it| self.0.acquire(&callbacks, &profile, it, &options))? {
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
    pub fn refresh(
        &self,
        create_error: CreateError,
        callbacks: LeaseCallbacks,
        profile: JsString,
        publication: PublicationCallbacks,
        cwd: Option<Ask>,
    ) -> napi::Result<bool> {
        run(create_error, || {
            asking(cwd, |cwd| publication.lend(|it| self.0.refresh(&callbacks, &profile, it, cwd)))
        })
    }

    #[napi(catch_unwind)]
    pub fn release(
        &self,
        create_error: CreateError,
        callbacks: LeaseCallbacks,
        profile: JsString,
        publication: PublicationCallbacks,
    ) -> napi::Result<LeaseState> {
        run(create_error, || {
            let (kind, lock) = publication.lend(|it| self.0.release(&callbacks, &profile, it))?;
            Ok(LeaseState { kind, lock })
        })
    }

    #[napi(catch_unwind)]
    pub fn confirm(&self, create_error: CreateError, profile: JsString) -> napi::Result<bool> {
        run(create_error, || self.0.confirm(&profile))
    }

    #[napi(catch_unwind)]
    pub fn is_up_to_date(
        &self,
        create_error: CreateError,
        callbacks: LeaseCallbacks,
        profile: JsString,
        cwd: Option<Ask>,
    ) -> napi::Result<bool> {
        run(create_error, || asking(cwd, |cwd| self.0.is_up_to_date(&callbacks, &profile, cwd)))
    }

    #[napi(catch_unwind)]
    pub fn state(
        &self,
        create_error: CreateError,
        callbacks: LeaseCallbacks,
        profile: JsString,
    ) -> napi::Result<LeaseState> {
        run(create_error, || {
            let lock = self.0.stored(&profile).entry.clone();
            Ok(LeaseState { kind: self.0.judge(&callbacks, lock.as_ref())?, lock })
        })
    }

    #[napi(catch_unwind)]
    pub fn owns(&self, create_error: CreateError, profile: JsString, cwd: Option<Ask>) -> napi::Result<bool> {
        run(create_error, || asking(cwd, |cwd| self.0.owns(&profile, cwd)))
    }

    #[napi(catch_unwind)]
    pub fn owned_epoch(&self, create_error: CreateError, profile: JsString) -> napi::Result<Lenient<Epoch>> {
        run(create_error, || self.0.owned_epoch(&profile).map(Lenient))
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
    pub fn held_term(&self, profile: JsString) -> Option<String> {
        self.0.held_term(&profile)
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
