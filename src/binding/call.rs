//! One call from JavaScript: calling back, and throwing what went wrong.

use std::cell::RefCell;

use napi::bindgen_prelude::{
    FnArgs, FromNapiValue, Function, JsObjectValue, JsValuesTupleIntoVec, Object, Unknown,
};
use napi::{Env, Status, ValueType, sys};
use napi_derive::napi;

use super::failure::Failure;
use crate::error::{Error, Result};

/// Builds the error to throw. Only JavaScript has the classes, and a host may bring its own.
#[napi]
pub type CreateError<'env> = Function<'env, FnArgs<(Failure, Vec<Unknown<'env>>)>, Unknown<'env>>;

pub struct Call<'env> {
    env: &'env Env,
    /// What callbacks have thrown. An [`Error::Thrown`] refers to one, which stays valid until the call returns.
    thrown: RefCell<Vec<Unknown<'env>>>,
}

/// Runs the body of an export, and throws its error.
pub fn run<'env, T>(
    env: &'env Env,
    create_error: CreateError<'env>,
    body: impl FnOnce(&Call<'env>) -> Result<T>,
) -> napi::Result<T> {
    let call = Call { env, thrown: RefCell::default() };
    body(&call).or_else(|error| {
        env.throw(create_error.apply((), (Failure::from(&error), call.thrown.take()).into())?)?;
        Err(napi::Error::from_status(Status::PendingException))
    })
}

impl<'env> Call<'env> {
    /// Calls back. Whatever the function throws reaches the caller of the export unchanged.
    pub fn invoke<A: JsValuesTupleIntoVec, R: FromNapiValue>(
        &self,
        function: &Function<A, R>,
        arguments: A,
    ) -> Result<R> {
        // `Function::call` would replace a thrown value that is not an `Error`; `apply` leaves it pending.
        function.apply((), arguments).map_err(|failure| self.catch(&failure))
    }

    /// Takes the exception out of the way, so that clean-up can call JavaScript too.
    fn catch(&self, failure: &napi::Error) -> Error {
        let Some(thrown) = self.take_exception() else { return Error::Argument(failure.reason.clone()) };
        let code = code_of(thrown);
        // Reading the code may have run a getter that threw.
        self.take_exception();
        let mut all = self.thrown.borrow_mut();
        all.push(thrown);
        Error::Thrown { index: all.len() - 1, code }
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

/// A stand-in for `rename` reports a busy or missing file as Node does, by its error's `code`.
fn code_of(thrown: Unknown) -> Option<String> {
    thrown.get_type().ok().filter(|kind| *kind == ValueType::Object)?;
    Object::from_unknown(thrown).ok()?.get_named_property_unchecked("code").ok()
}
