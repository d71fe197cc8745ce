use napi::Env;
use napi::bindgen_prelude::{Object, Unknown};
use napi_derive::napi;

use super::convert::FilePath;
use super::host::{Host, run};
use crate::error::Result;
use crate::file::Retry;
use crate::guard::{self, GuardHost, GuardOptions};

impl GuardHost for Host<'_> {
    fn wall_clock_ms(&self) -> Result<f64> {
        self.call_with("wallClockMs", ((),))
    }

    fn is_reclaiming(&self, id: &str) -> Result<bool> {
        self.call_with("isReclaiming", (id,))
    }

    fn set_reclaiming(&self, id: &str, is_active: bool) -> Result<()> {
        self.call_with("setReclaiming", (id, is_active))
    }
}

#[napi(catch_unwind)]
pub fn with_guard<'env>(
    env: &'env Env,
    host: Object<'env>,
    path: FilePath,
    attempts: Option<f64>,
    retry_delay_ms: Option<f64>,
) -> napi::Result<Unknown<'env>> {
    run(env, host, |host| {
        let recovery_rename = |from: &_, to: &_| host.rename("recoveryRename", from, to);
        let options = GuardOptions {
            wait: guard::DEFAULT_WAIT.with(attempts, retry_delay_ms),
            publish_rename: &|from, to| host.rename("publishRename", from, to),
            recovery_rename: host.has("recoveryRename").then_some(&recovery_rename),
            ..GuardOptions::new(host)
        };
        guard::with_guard(&path.0, options, || host.call_with("operation", ((),)))
    })
}

#[napi(catch_unwind)]
pub fn rename_with_retry(
    env: &Env,
    host: Object,
    from: FilePath,
    to: FilePath,
    attempts: Option<f64>,
    retry_delay_ms: Option<f64>,
) -> napi::Result<bool> {
    let retry = Retry::SHARING.with(attempts, retry_delay_ms);
    run(env, host, |host| retry.rename(&from.0, &to.0, &|from, to| host.rename("rename", from, to)))
}
