//! Describes an error for `js/errors.ts` to build, since only JavaScript has the classes.

use crate::error::{Error, StateCode};
use crate::json::{Json, Object};
use crate::object;

pub fn describe(error: &Error) -> Object {
    let plain = |kind: &str| object! { "kind": kind, "message": error.to_string() };
    let caused = |cause: &Option<Box<Error>>| cause.as_deref().map(describe);
    match error {
        Error::Thrown { slot, .. } => object! { "kind": "thrown", "slot": *slot as f64 },
        Error::Io { code, syscall, path, destination } => object! {
            "kind": "system",
            "code": code.as_str(),
            "syscall": *syscall,
            "path": path.as_deref(),
            "dest": destination.as_deref(),
        },
        Error::Syntax(_) => plain("syntax"),
        Error::State { code, cause, .. } => {
            let code = match code {
                StateCode::Invalid => "invalid",
                StateCode::AuthorityChanged => "authority-changed",
                StateCode::PublicationUnknown => "publication-unknown",
            };
            plain("state").with("code", code).with("cause", caused(cause))
        }
        Error::GuardTimeout { cause, .. } => plain("plain").with("cause", caused(cause)),
        Error::GuardStranded { errors, .. } => {
            plain("aggregate").with("errors", errors.iter().map(describe).collect::<Json>())
        }
        _ if error.is_past_a_limit() => plain("range"),
        Error::Argument(_) => plain("type"),
        _ => plain("plain"),
    }
}

/// The text that a syntax error, here or in the cause, is about.
pub fn malformed_text(error: &Error) -> &str {
    match error {
        Error::Syntax(text) => text,
        Error::State { cause: Some(cause), .. } => malformed_text(cause),
        _ => "",
    }
}
