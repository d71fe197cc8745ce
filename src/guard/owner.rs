//! The one file in a guard: who holds it, and whether they live.

use std::sync::LazyLock;

use crate::json::{JsString, Json, Object};
use crate::object;
use crate::owner_lock::is_same_process;
use crate::sys::{self, KernelLock, PidScope, Process};

/// An owner file is a few hundred bytes.
pub const SIZE_LIMIT: usize = crate::owner_lock::SIZE_LIMIT;

static OWN_SCOPE: LazyLock<PidScope> = LazyLock::new(sys::pid_scope);

#[derive(Clone, Debug, PartialEq)]
pub struct Owner {
    pub pid: f64,
    pub acquired_at_ms: f64,
    pub generation: JsString,
    // The rest is ours: pi-telegram neither writes nor minds it.
    birth_identity: Option<JsString>,
    scope: PidScope,
    holds_kernel_lock: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Alive, or impossible to judge.
    Alive,
    /// The process with that PID is younger than the guard. Either the PID was reused, or the clock
    /// has stepped, and then the holder will let go soon.
    Suspect,
    Dead,
}

impl Owner {
    pub fn this_process(generation: &str, acquired_at_ms: f64, lock: KernelLock) -> Self {
        static BIRTH: LazyLock<Option<String>> =
            LazyLock::new(|| crate::owner_lock::birth_identity(sys::own_pid()).ok().flatten());
        Self {
            pid: sys::own_pid(),
            acquired_at_ms,
            generation: generation.into(),
            birth_identity: BIRTH.as_deref().map(Into::into),
            scope: OWN_SCOPE.clone(),
            holds_kernel_lock: lock == KernelLock::Taken,
        }
    }

    /// The same guard in the name of a PID that every peer accepts, and finds unused.
    pub fn abandoned(&self) -> Object {
        object! { "pid": f64::from(i32::MAX), "acquiredAtMs": self.acquired_at_ms, "generation": &self.generation }
    }

    pub fn from_json(owner: Json) -> Option<Self> {
        let owner = owner.into_object()?;
        let name = |key| owner.text(key).map(JsString::to_string);
        Some(Self {
            pid: owner.number("pid")?,
            acquired_at_ms: owner.number("acquiredAtMs")?,
            generation: owner.string("generation")?.clone(),
            birth_identity: owner.text("ownerBirthIdentity").cloned(),
            scope: PidScope { boot: name("bootId"), namespace: name("pidNamespace") },
            holds_kernel_lock: owner.get("kernelLock").is_truthy(),
        })
    }

    pub fn to_object(&self) -> Object {
        object! {
            "pid": self.pid,
            "acquiredAtMs": self.acquired_at_ms,
            "generation": &self.generation,
            "ownerBirthIdentity": self.birth_identity.as_ref(),
            "bootId": self.scope.boot.as_deref(),
            "pidNamespace": self.scope.namespace.as_deref(),
            "kernelLock": self.holds_kernel_lock,
        }
    }

    /// `lock` is the outcome of trying the owner file's kernel lock.
    pub fn judge(&self, lock: KernelLock) -> Verdict {
        let differ = |theirs: &Option<String>, ours: &Option<String>| {
            theirs.is_some() && ours.is_some() && theirs != ours
        };
        match (lock, &self.birth_identity) {
            (KernelLock::HeldByAnother, _) => Verdict::Alive,
            (KernelLock::Taken, _) if self.holds_kernel_lock => Verdict::Dead,
            _ if differ(&self.scope.boot, &OWN_SCOPE.boot) => Verdict::Dead,
            _ if differ(&self.scope.namespace, &OWN_SCOPE.namespace) => Verdict::Alive,
            (_, Some(birth)) if is_same_process(self.pid, birth) => Verdict::Alive,
            (_, Some(_)) => Verdict::Dead,
            (_, None) => judge_by_pid(self.pid, self.acquired_at_ms),
        }
    }
}

/// Judges a holder of whom only a PID and a time are known.
pub fn judge_by_pid(pid: f64, since_ms: f64) -> Verdict {
    match sys::process(pid) {
        Process::Gone => Verdict::Dead,
        // `Date.now` rounds down.
        Process::Running(birth) if birth.started_ms > since_ms + 1.0 => Verdict::Suspect,
        _ => Verdict::Alive,
    }
}
