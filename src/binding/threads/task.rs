//! File work on libuv's thread pool.

use std::panic::{AssertUnwindSafe, catch_unwind};

use napi::bindgen_prelude::{AsyncTask, ToNapiValue, TypeName};
use napi::{Either, Env, Task};

use crate::binding::failure::Failure;
use crate::error::{Error, Result};

/// Resolves to the work's result, or to the failure that JavaScript is to throw.
pub struct Work<T>(Option<Box<dyn FnOnce() -> Result<T> + Send>>);

pub fn spawn<T>(work: impl FnOnce() -> Result<T> + Send + 'static) -> AsyncTask<Work<T>>
where
    Work<T>: for<'env> napi::ScopedTask<'env>,
{
    AsyncTask::new(Work(Some(Box::new(work))))
}

impl<T: ToNapiValue + TypeName + Send + 'static> Task for Work<T> {
    type Output = Result<T>;
    type JsValue = Either<T, Failure>;

    fn compute(&mut self) -> napi::Result<Self::Output> {
        let work = self.0.take().expect("a task runs once");
        // An export's `catch_unwind` does not reach this thread.
        let panicked = |_| Err(Error::Other("The thread store panicked.".to_owned()));
        Ok(catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked))
    }

    fn resolve(&mut self, _: Env, outcome: Self::Output) -> napi::Result<Self::JsValue> {
        Ok(outcome.map_or_else(|error| Either::B(Failure::from(&error)), Either::A))
    }
}
