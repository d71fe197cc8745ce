//! One call from JavaScript: calling back, and throwing what went wrong.

use std::cell::RefCell;

use napi::bindgen_prelude::{
    FnArgs, FromNapiValue, Function, JsObjectValue, JsValuesTupleIntoVec, Object, Unknown,
};
use napi::{Env, JsValue, Status, ValueType, sys};
use napi_derive::napi;

use super::failure::Failure;
use crate::error::{Error, Result};

/// Builds the error to throw. Only JavaScript has the classes, and a host may bring its own.
#[napi]
pub type CreateError<'env> = Function<'env, FnArgs<(Failure, Vec<Unknown<'static>>)>, Unknown<'env>>;

thread_local! {
    /// What callbacks have thrown during the innermost [`run`]. An [`Error::Thrown`] refers to one.
    static THROWN: RefCell<Vec<Unknown<'static>>> = const { RefCell::new(Vec::new()) };
}

/// The list of the `run` around this one. Dropping it puts that back, even after a panic.
struct Outer(Vec<Unknown<'static>>);

impl Drop for Outer {
    fn drop(&mut self) {
        THROWN.set(std::mem::take(&mut self.0));
    }
}

/// Runs the body of an export, and throws its error.
pub fn run<T>(create_error: CreateError, body: impl FnOnce() -> Result<T>) -> napi::Result<T> {
    let _outer = Outer(THROWN.take());
    body().or_else(|error| {
        let error = create_error.apply((), (Failure::from(&error), THROWN.take()).into())?;
        Env::from_raw(create_error.value().env).throw(error)?;
        Err(napi::Error::from_status(Status::PendingException))
    })
}

/// Calls back, inside a [`run`]. Whatever the function throws reaches the caller of the export unchanged.
pub fn invoke<A: JsValuesTupleIntoVec, R: FromNapiValue>(
    function: &Function<A, R>,
    arguments: A,
) -> Result<R> {
    // `Function::call` would replace a thrown value that is not an `Error`; `apply` leaves it pending.
    function.apply((), arguments).map_err(|failure| {
        let env = function.value().env;
        let Some(thrown) = take_exception(env) else { return Error::Argument(failure.reason.clone()) };
        let code = code_of(thrown);
        // Reading the code may have run a getter that threw.
        take_exception(env);
        THROWN.with_borrow_mut(|all| {
            all.push(thrown);
            Error::Thrown { index: all.len() - 1, code }
        })
    })
}

/// Takes the exception out of the way, so that clean-up can call JavaScript too.
fn take_exception(env: sys::napi_env) -> Option<Unknown<'static>> {
    let (mut is_pending, mut exception) = (false, std::ptr::null_mut());
    // SAFETY: `env` belongs to the running export, and the value is wrapped only if one was written. It is
    // valid until that export returns, and `run` has dropped it by then.
    unsafe {
        sys::napi_is_exception_pending(env, &mut is_pending);
        (is_pending && sys::napi_get_and_clear_last_exception(env, &mut exception) == sys::Status::napi_ok)
            .then(|| Unknown::from_raw_unchecked(env, exception))
    }
}

/// A stand-in for `rename` reports a busy or missing file as Node does, by its error's `code`.
fn code_of(thrown: Unknown) -> Option<String> {
    thrown.get_type().ok().filter(|kind| *kind == ValueType::Object)?;
    Object::from_unknown(thrown).ok()?.get_named_property_unchecked("code").ok()
}
