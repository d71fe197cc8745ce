//! Whether the process that wrote a record still runs.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{KernelLock, Process, boot_id, own_pid, pid_namespace, process};
use crate::json::Lenient;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    Alive,
    Dead,
    Unknown,
}

/// What a process writes about itself in a file that it keeps locked. pi-telegram writes only the PID.
#[serde_with::apply(Lenient => #[serde(skip_serializing_if = "Option::is_none")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Holder {
    pub pid: f64,
    #[serde(rename = "ownerBirthIdentity")]
    birth: Lenient<String>,
    boot_id: Lenient<String>,
    pid_namespace: Lenient<String>,
    /// Whether it got the file's kernel lock.
    kernel_lock: Lenient<bool>,
}

static OURSELVES: LazyLock<Holder> = LazyLock::new(|| Holder {
    pid: own_pid(),
    birth: Lenient(match process(own_pid()) {
        Process::Running(birth) => Some(birth.identity),
        _ => None,
    }),
    boot_id: Lenient(boot_id()),
    pid_namespace: Lenient(pid_namespace()),
    kernel_lock: Lenient(None),
});

fn are_known_to_differ(theirs: &Option<String>, ours: &Option<String>) -> bool {
    theirs.is_some() && ours.is_some() && theirs != ours
}

impl Holder {
    pub fn this_process(lock: KernelLock) -> Self {
        Self { kernel_lock: Lenient(Some(lock == KernelLock::Taken)), ..OURSELVES.clone() }
    }

    pub fn with_only_pid(pid: f64) -> Self {
        Self { pid, ..Self::default() }
    }

    pub fn runs_the_addon(&self) -> bool {
        self.kernel_lock.is_some()
    }

    /// It ran before this machine last started, or runs on another machine.
    pub fn is_from_another_boot(&self) -> bool {
        are_known_to_differ(&self.boot_id, &OURSELVES.boot_id)
    }

    /// Whether its PID can be looked up here, because it is not known to be from another boot or PID
    /// namespace.
    pub fn shares_our_pids(&self) -> bool {
        !self.is_from_another_boot() && !are_known_to_differ(&self.pid_namespace, &OURSELVES.pid_namespace)
    }

    /// `lock` is the outcome of testing the record's kernel lock. Some volumes grant every lock, so a
    /// free one counts only when the process itself cannot be seen.
    pub fn liveness(&self, lock: KernelLock) -> Liveness {
        if lock == KernelLock::HeldByAnother {
            return Liveness::Alive;
        }
        if self.is_from_another_boot() {
            return Liveness::Dead;
        }
        match self.shares_our_pids().then(|| liveness_by_birth(self.pid, self.birth.as_deref())) {
            Some(seen @ (Liveness::Alive | Liveness::Dead)) => seen,
            _ if lock == KernelLock::Taken && *self.kernel_lock == Some(true) => Liveness::Dead,
            _ => Liveness::Unknown,
        }
    }
}

/// Whether `pid` still names the process that had this birth identity.
pub fn liveness_by_birth(pid: f64, identity: Option<&str>) -> Liveness {
    match (process(pid), identity) {
        (Process::Gone, _) => Liveness::Dead,
        (Process::Running(birth), Some(identity)) if birth.identity == identity => Liveness::Alive,
        (Process::Running(_), Some(_)) => Liveness::Dead,
        _ => Liveness::Unknown,
    }
}
