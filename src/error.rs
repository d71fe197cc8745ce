//! Everything that can go wrong. `binding` turns each variant into the error that pi-telegram throws.

use std::path::PathBuf;
use std::sync::Arc;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A failed system call, described as Node describes it. Calls on a descriptor have no path.
    #[error("{code} from {syscall}")]
    Io { code: String, syscall: &'static str, path: Option<PathBuf>, destination: Option<PathBuf> },

    /// Text that is not JSON. It is kept so that JavaScript can raise its own `SyntaxError` for it.
    #[error("not valid JSON")]
    Syntax(Arc<str>),

    #[error("JSON is nested more than {limit} levels deep{}", in_file(path))]
    TooDeep { limit: usize, path: Option<PathBuf> },

    #[error("JSON is larger than the limit of {limit} bytes{}", in_file(path))]
    TooLarge { limit: usize, path: Option<PathBuf> },

    #[error("JSON has more than {limit} values{}", in_file(path))]
    TooManyValues { limit: usize, path: Option<PathBuf> },

    /// JSON that does not fit the type that it was read as. `member` is the way to it, such as `threads[0].target`.
    #[error("JSON has the wrong shape ({}{problem}){}", in_member(member), in_file(path))]
    Shape { member: String, problem: String, path: Option<PathBuf> },

    /// Never taken for damage: the file is whole, and an editor can mend it.
    #[error("File is not valid {expected}: {path}. Save it as UTF-8. It was left as it is.")]
    Encoding { path: PathBuf, expected: &'static str },

    /// A FIFO, socket or device, which a read could wait on for ever.
    #[error("Not a regular file: {0}")]
    SpecialFile(PathBuf),

    #[error("File kept changing while it was read: {0}")]
    Unsteady(PathBuf),

    /// A link, or a file that other users can reach, where only a private file is allowed.
    #[error("Not a private regular file: {0}")]
    NotPrivate(PathBuf),

    #[error("Timed out acquiring Telegram lock transaction: {path} ({reason})")]
    GuardTimeout { path: PathBuf, reason: String, cause: Option<Box<Error>> },

    /// The message is that of lenient hosts. Strict ones throw a `TelegramFileTransactionGuardError`.
    #[error("Cannot verify Telegram lock transaction guard: {path}")]
    GuardUnverifiable { path: PathBuf, reason: GuardFlaw, phase: GuardPhase, cause: Option<Box<Error>> },

    #[error("Telegram lock transaction guard changed ownership: {0}")]
    GuardReplaced(PathBuf),

    /// A dead holder's guard was claimed, and could then be neither removed nor put back.
    #[error("Failed to reclaim or restore Telegram lock transaction guard: {path}")]
    GuardStranded { path: PathBuf, errors: Vec<Error> },

    #[error("Invalid Telegram owner store: {0}")]
    InvalidOwners(PathBuf),

    #[error("Owner lock record is malformed: {0}")]
    MalformedOwnerLock(PathBuf),

    #[error(
        "Telegram thread file {path} has version {version}, and only version 1 can be written. It was left as it is."
    )]
    NewerThreadFile { path: PathBuf, version: f64 },

    /// A `TelegramRuntimeStateError`.
    #[error("{message}")]
    State { code: StateCode, message: String, cause: Option<Box<Error>> },

    /// A caller's mistake: a `TypeError`.
    #[error("{0}")]
    Argument(String),

    /// A plain `Error` whose message says it all.
    #[error("{0}")]
    Other(String),

    /// What a JavaScript callback threw. The binding keeps the thrown values in a list, at `index`.
    #[error("a callback threw")]
    Thrown { index: usize, code: Option<String> },
}

#[napi_derive::napi(string_enum = "kebab-case")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateCode {
    Invalid,
    AuthorityChanged,
    PublicationUnknown,
}

#[napi_derive::napi(string_enum = "kebab-case")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GuardFlaw {
    InvalidLayout,
    InvalidOwner,
    UnavailableOwner,
}

#[napi_derive::napi(string_enum = "kebab-case")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GuardPhase {
    Acquire,
    Release,
}

fn in_file(path: &Option<PathBuf>) -> String {
    path.as_ref().map(|path| format!(": {}", path.display())).unwrap_or_default()
}

fn in_member(member: &str) -> String {
    if member.is_empty() { String::new() } else { format!("{member}: ") }
}

impl Error {
    /// Whether the JSON was too large or too deep. Such a file may be intact, so it is never treated as
    /// damaged.
    pub fn is_past_a_limit(&self) -> bool {
        matches!(self, Self::TooDeep { .. } | Self::TooLarge { .. } | Self::TooManyValues { .. })
    }

    /// The `code` that JavaScript would see, for system calls and for callbacks that stand in for them.
    pub fn code(&self) -> Option<&str> {
        match self {
            Self::Io { code, .. } => Some(code),
            Self::Thrown { code, .. } => code.as_deref(),
            _ => None,
        }
    }

    pub fn is_not_found(&self) -> bool {
        self.code() == Some("ENOENT")
    }

    /// Nothing is at the path, perhaps because a file stands where one of its folders should be.
    pub fn is_missing_path(&self) -> bool {
        matches!(self.code(), Some("ENOENT" | "ENOTDIR"))
    }

    /// How Windows reports a file that a reader or a virus scanner has open for a moment.
    pub fn is_sharing_violation(&self) -> bool {
        matches!(self.code(), Some("EPERM" | "EBUSY" | "EACCES"))
    }

    /// Adds the file's path to an error that was raised by code that had only the text.
    pub fn at(mut self, file: &std::path::Path) -> Self {
        if let Self::TooDeep { path, .. }
        | Self::TooLarge { path, .. }
        | Self::TooManyValues { path, .. }
        | Self::Shape { path, .. } = &mut self
        {
            *path = Some(file.to_owned());
        }
        self
    }

    pub fn shape(member: &str, problem: impl ToString) -> Self {
        Self::Shape { member: member.to_owned(), problem: problem.to_string(), path: None }
    }

    pub fn invalid_state(message: impl Into<String>) -> Self {
        Self::State { code: StateCode::Invalid, message: message.into(), cause: None }
    }
}
