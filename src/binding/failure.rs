//! An error, described for `js/errors.ts` to build.

use napi_derive::napi;

use crate::error::{Error, GuardFlaw, GuardPhase, StateCode};

/// `causes` has at most one item, except in an `aggregate`.
#[napi(discriminant = "kind", discriminant_case = "lowercase", object_from_js = false)]
pub enum Failure {
    /// The value that a callback threw, by its place among those of this call.
    Thrown {
        index: u32,
    },
    System {
        code: String,
        syscall: String,
        path: Option<String>,
        dest: Option<String>,
    },
    /// Text for which the engine is to raise its own `SyntaxError`.
    Syntax {
        text: String,
    },
    State {
        code: StateCode,
        message: String,
        causes: Vec<Failure>,
    },
    /// A guard that cannot be verified. `message` is what a lenient host says of it.
    Guard {
        path: String,
        reason: GuardFlaw,
        phase: GuardPhase,
        message: String,
        causes: Vec<Failure>,
    },
    Aggregate {
        message: String,
        causes: Vec<Failure>,
    },
    Range {
        message: String,
    },
    Type {
        message: String,
    },
    Plain {
        message: String,
        causes: Vec<Failure>,
    },
}

impl From<&Error> for Failure {
    fn from(error: &Error) -> Self {
        let message = error.to_string();
        let causes = |cause: &Option<Box<Error>>| cause.as_deref().map(Self::from).into_iter().collect();
        let text = |path: &Option<std::path::PathBuf>| path.as_ref().map(|path| path.display().to_string());
        match error {
            Error::Thrown { index, .. } => Self::Thrown { index: *index as u32 },
            Error::Io { code, syscall, path, destination } => Self::System {
                code: code.clone(),
                syscall: (*syscall).to_owned(),
                path: text(path),
                dest: text(destination),
            },
            Error::Syntax(text) => Self::Syntax { text: text.to_string() },
            Error::State { code, cause, .. } => Self::State { code: *code, message, causes: causes(cause) },
            Error::GuardUnverifiable { path, reason, phase, cause } => Self::Guard {
                path: path.display().to_string(),
                reason: *reason,
                phase: *phase,
                message,
                causes: causes(cause),
            },
            Error::GuardTimeout { cause, .. } => Self::Plain { message, causes: causes(cause) },
            Error::GuardStranded { errors, .. } => {
                Self::Aggregate { message, causes: errors.iter().map(Self::from).collect() }
            }
            Error::Argument(_) => Self::Type { message },
            _ if error.is_past_a_limit() => Self::Range { message },
            _ => Self::Plain { message, causes: Vec::new() },
        }
    }
}
