//! Calling back into JavaScript, and getting what it throws back out unchanged.

use std::cell::RefCell;
use std::path::Path;

use napi::bindgen_prelude::{
    FnArgs, FromNapiValue, Function, JsObjectValue, JsValuesTupleIntoVec, Object, ToNapiValue, Unknown,
};
use napi::{Env, Status, ValueType, sys};

use super::convert::{Scalar, Wire};
use super::errors;
use crate::error::{Error, Result};
use crate::file::calls;
use crate::json::Json;

/// The callbacks of one call: an object that extends `BaseHost` of `js/host.ts`.
pub struct Host<'env> {
    env: &'env Env,
    callbacks: Object<'env>,
    /// An [`Error::Thrown`] refers to one of these. They stay valid until the call returns.
    thrown: RefCell<Vec<Unknown<'env>>>,
}

/// Runs the body of an export, and throws its error.
pub fn run<'env, T>(
    env: &'env Env,
    callbacks: Object<'env>,
    body: impl FnOnce(&Host<'env>) -> Result<T>,
) -> napi::Result<T> {
    let host = Host { env, callbacks, thrown: RefCell::default() };
    body(&host).or_else(|error| {
        let arguments =
            (Wire::of(errors::describe(&error)), errors::malformed_text(&error), host.thrown.take());
        let error: Unknown = host.apply("createError", FnArgs::from(arguments))?;
        env.throw(error)?;
        Err(napi::Error::from_status(Status::PendingException))
    })
}

impl<'env> Host<'env> {
    /// `Function::call` would replace a thrown value that is not an `Error`; `apply` leaves it pending.
    fn apply<A: JsValuesTupleIntoVec, R: FromNapiValue>(&self, name: &str, arguments: A) -> napi::Result<R> {
        self.callbacks.get_named_property_unchecked::<Function<A, R>>(name)?.apply(self.callbacks, arguments)
    }

    /// Calls with a tuple of arguments, and converts the result.
    pub fn call_with<A, R: FromNapiValue>(&self, name: &str, arguments: A) -> Result<R>
    where
        FnArgs<A>: JsValuesTupleIntoVec,
    {
        self.apply(name, FnArgs::from(arguments)).map_err(|failure| self.catch(failure))
    }

    /// Calls with one argument, for a primitive result.
    pub fn ask(&self, name: &str, argument: impl ToNapiValue) -> Result<Json> {
        self.call_with(name, (argument,)).map(|Scalar(result)| result)
    }

    pub fn has(&self, name: &str) -> bool {
        self.callbacks.get::<Unknown>(name).is_ok_and(|callback| callback.is_some())
    }

    /// Renames through the callback of this name, if the caller gave one.
    pub fn rename(&self, name: &str, from: &Path, to: &Path) -> Result<()> {
        if !self.has(name) {
            return calls::rename(from, to);
        }
        self.call_with(name, (Scalar::of(from), Scalar::of(to))).map(|_: Unknown| ())
    }

    /// Takes the exception out of the way, so that clean-up can call JavaScript too.
    fn catch(&self, failure: napi::Error) -> Error {
        let Some(thrown) = self.take_exception() else { return Error::Other(failure.reason.clone()) };
        let code = self.apply("codeOf", FnArgs::from((thrown,))).inspect_err(|_| _ = self.take_exception());
        let mut all = self.thrown.borrow_mut();
        all.push(thrown);
        let code = code.ok().and_then(Scalar::into_string).map(|code| code.to_string());
        Error::Thrown { slot: all.len() - 1, code }
    }

    fn take_exception(&self) -> Option<Unknown<'env>> {
        let (env, mut is_pending, mut exception) = (self.env.raw(), false, std::ptr::null_mut());
        // SAFETY: `env` belongs to the running call, and the value is wrapped only if one was written.
        unsafe {
            sys::napi_is_exception_pending(env, &mut is_pending);
            (is_pending
                && sys::napi_get_and_clear_last_exception(env, &mut exception) == sys::Status::napi_ok)
                .then(|| Unknown::from_raw_unchecked(env, exception))
        }
    }
}

pub fn is_nullish(value: &Unknown) -> bool {
    matches!(value.get_type(), Ok(ValueType::Undefined | ValueType::Null))
}

impl crate::guard::GuardHost for Host<'_> {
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
