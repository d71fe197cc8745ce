//! The guard and renames, for `js/locks/guard.ts`.

use std::path::Path;

use napi::Env;
use napi::bindgen_prelude::{FnArgs, Function, Unknown};
use napi_derive::napi;

use super::call::{Call, CreateError, run};
use super::convert::FilePath;
use crate::error::Result;
use crate::file::{Retry, calls};
use crate::guard::{self, GuardHost, GuardOptions, Strictness};

/// A caller's stand-in for `fs.renameSync`.
#[napi]
pub type RenameHook<'env> = Function<'env, FnArgs<(FilePath, FilePath)>, Unknown<'env>>;

pub(super) fn rename(call: &Call, hook: &Option<RenameHook>, from: &Path, to: &Path) -> Result<()> {
    let Some(hook) = hook else { return calls::rename(from, to) };
    call.invoke(hook, (FilePath(from.into()), FilePath(to.into())).into()).map(drop)
}

/// See `GuardHost` in `src/guard`.
#[napi(object, object_to_js = false)]
pub struct GuardCallbacks<'env> {
    pub wall_clock_ms: Function<'env, (), f64>,
    pub is_reclaiming: Function<'env, String, bool>,
    pub set_reclaiming: Function<'env, FnArgs<(String, bool)>, ()>,
}

pub(super) struct JsGuardHost<'a, 'env>(pub &'a Call<'env>, pub GuardCallbacks<'env>);

impl GuardHost for JsGuardHost<'_, '_> {
    fn wall_clock_ms(&self) -> Result<f64> {
        self.0.invoke(&self.1.wall_clock_ms, ())
    }

    fn is_reclaiming(&self, id: &str) -> Result<bool> {
        self.0.invoke(&self.1.is_reclaiming, id.to_owned())
    }

    fn set_reclaiming(&self, id: &str, is_active: bool) -> Result<()> {
        self.0.invoke(&self.1.set_reclaiming, (id.to_owned(), is_active).into())
    }
}

#[napi(object, object_to_js = false)]
pub struct GuardSettings<'env> {
    pub attempts: Option<f64>,
    pub retry_delay_ms: Option<f64>,
    pub publish_rename: Option<RenameHook<'env>>,
    pub recovery_rename: Option<RenameHook<'env>>,
    pub recover_abandoned: bool,
    pub is_strict: bool,
    /// Whether a missing folder is made for this user only.
    pub private_folder: bool,
}

#[napi(catch_unwind)]
pub fn with_guard<'env>(
    env: &'env Env,
    create_error: CreateError<'env>,
    callbacks: GuardCallbacks<'env>,
    path: FilePath,
    settings: GuardSettings<'env>,
    operation: Function<'env, (), Unknown<'env>>,
) -> napi::Result<Unknown<'env>> {
    run(env, create_error, |call| {
        let host = JsGuardHost(call, callbacks);
        let recovery_rename = |from: &Path, to: &Path| rename(call, &settings.recovery_rename, from, to);
        let options = GuardOptions {
            host: &host,
            wait: guard::DEFAULT_WAIT.with(settings.attempts, settings.retry_delay_ms),
            publish_rename: &|from, to| rename(call, &settings.publish_rename, from, to),
            recovery_rename: settings.recovery_rename.is_some().then_some(&recovery_rename),
            strictness: if settings.is_strict { Strictness::Strict } else { Strictness::Lenient },
            recover_abandoned: settings.recover_abandoned,
            private_folder: settings.private_folder,
        };
        guard::with_guard(&path.0, options, || call.invoke(&operation, ()))
    })
}

#[napi(catch_unwind)]
pub fn rename_with_retry<'env>(
    env: &'env Env,
    create_error: CreateError<'env>,
    from: FilePath,
    to: FilePath,
    hook: Option<RenameHook<'env>>,
    attempts: Option<f64>,
    retry_delay_ms: Option<f64>,
) -> napi::Result<bool> {
    let retry = Retry::SHARING.with(attempts, retry_delay_ms);
    run(env, create_error, |call| retry.rename(&from.0, &to.0, &|from, to| rename(call, &hook, from, to)))
}

/// The guards that a writer of the file at `path` must hold, outermost first.
#[napi(catch_unwind)]
pub fn guard_paths_for<'env>(
    env: &'env Env,
    create_error: CreateError<'env>,
    path: FilePath,
) -> napi::Result<Vec<FilePath>> {
    run(env, create_error, |_| Ok(guard::paths_for(&path.0)?.into_iter().map(FilePath).collect()))
}

/// False only if it is certain that nothing is at `path`.
#[napi(catch_unwind)]
pub fn may_exist(path: FilePath) -> bool {
    !calls::stat(&path.0, crate::sys::Links::Refuse).is_err_and(|error| error.is_not_found())
}
