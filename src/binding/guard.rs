//! The guard and renames, for `js/locks/guard.ts`.

use std::io::ErrorKind;
use std::path::Path;

use napi::bindgen_prelude::{FnArgs, Function, Unknown};
use napi_derive::napi;

use super::call::{CreateError, invoke, run};
use super::convert::FilePath;
use crate::error::Result;
use crate::file::{Retry, calls};
use crate::guard::{self, GuardHost, GuardOptions, Strictness};
use crate::sys::{self, Links};

/// A caller's stand-in for `fs.renameSync`.
#[napi]
pub type RenameHook<'env> = Function<'env, FnArgs<(FilePath, FilePath)>, Unknown<'env>>;

pub(super) fn rename(hook: &Option<RenameHook>, from: &Path, to: &Path) -> Result<()> {
    let Some(hook) = hook else { return calls::rename(from, to) };
    invoke(hook, (FilePath(from.into()), FilePath(to.into())).into()).map(drop)
}

/// See `GuardHost` in `src/guard`.
#[napi(object, object_to_js = false)]
pub struct GuardCallbacks<'env> {
    pub wall_clock_ms: Function<'env, (), f64>,
    pub is_reclaiming: Function<'env, String, bool>,
    pub set_reclaiming: Function<'env, FnArgs<(String, bool)>, ()>,
}

impl GuardHost for GuardCallbacks<'_> {
    fn wall_clock_ms(&self) -> Result<f64> {
        invoke(&self.wall_clock_ms, ())
    }

    fn is_reclaiming(&self, id: &str) -> Result<bool> {
        invoke(&self.is_reclaiming, id.to_owned())
    }

    fn set_reclaiming(&self, id: &str, is_active: bool) -> Result<()> {
        invoke(&self.set_reclaiming, (id.to_owned(), is_active).into())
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
    create_error: CreateError,
    callbacks: GuardCallbacks,
    path: FilePath,
    settings: GuardSettings,
    operation: Function<(), Unknown<'env>>,
) -> napi::Result<Unknown<'env>> {
    run(create_error, || {
        let recovery_rename = |from: &Path, to: &Path| rename(&settings.recovery_rename, from, to);
        let options = GuardOptions {
            host: &callbacks,
            wait: guard::DEFAULT_WAIT.with(settings.attempts, settings.retry_delay_ms),
            publish_rename: &|from, to| rename(&settings.publish_rename, from, to),
            recovery_rename: settings.recovery_rename.is_some().then_some(&recovery_rename),
            strictness: if settings.is_strict { Strictness::Strict } else { Strictness::Lenient },
            recover_abandoned: settings.recover_abandoned,
            private_folder: settings.private_folder,
        };
        guard::with_guard(&path.0, options, || invoke(&operation, ()))
    })
}

#[napi(catch_unwind)]
pub fn rename_with_retry(
    create_error: CreateError,
    from: FilePath,
    to: FilePath,
    hook: Option<RenameHook>,
    attempts: Option<f64>,
    retry_delay_ms: Option<f64>,
) -> napi::Result<bool> {
    let retry = Retry::SHARING.with(attempts, retry_delay_ms);
    run(create_error, || retry.rename(&from.0, &to.0, &|from, to| rename(&hook, from, to)))
}

/// The guards that a writer of the file at `path` must hold, outermost first.
#[napi(catch_unwind)]
pub fn guard_paths_for(create_error: CreateError, path: FilePath) -> napi::Result<Vec<FilePath>> {
    run(create_error, || Ok(guard::paths_for(&path.0)?.into_iter().map(FilePath).collect()))
}

/// False only if it is certain that nothing is at `path`.
#[napi(catch_unwind)]
pub fn may_exist(path: FilePath) -> bool {
    !sys::stamp_path(&path.0, Links::Refuse).is_err_and(|error| error.kind() == ErrorKind::NotFound)
}
