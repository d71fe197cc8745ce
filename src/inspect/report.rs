//! What `status` and `doctor` are told. The members' names are those of their `--json` output.

use napi_derive::napi;

#[napi(object, object_from_js = false)]
pub struct FolderReport {
    pub folder: String,
    /// The live processes that use the addon with this folder.
    pub running: Vec<RunningReport>,
    pub stores: Vec<StoreReport>,
    pub guards: Vec<GuardReport>,
    /// Whether the version-2 state is locked by pi-telegram's kernel lease, and not by a guard.
    pub kernel_cutover: bool,
    pub findings: Vec<Finding>,
}

#[napi(object, object_from_js = false)]
pub struct RunningReport {
    pub pid: f64,
    pub addon_version: String,
    pub cwd: Option<String>,
    /// Whether the PID belongs to another container, and so names nothing here.
    pub in_other_container: bool,
}

#[napi(string_enum = "lowercase")]
pub enum StoreLayout {
    /// owners.json, and a thread file for each profile.
    Owners,
    /// The version-2 state.
    State,
}

#[napi(object, object_from_js = false)]
pub struct StoreReport {
    pub layout: StoreLayout,
    pub folder: String,
    pub files: Vec<String>,
    /// Copies from before a file was last reset, deleted or changed across a reboot.
    pub earlier_copies: Vec<CopyReport>,
    pub profiles: Vec<ProfileReport>,
}

#[napi(object, object_from_js = false)]
#[derive(Clone)]
pub struct CopyReport {
    pub path: String,
    pub age_ms: f64,
}

#[napi(object, object_from_js = false)]
pub struct ProfileReport {
    pub name: String,
    pub leader: Option<LeaderReport>,
    pub threads: Vec<ThreadReport>,
}

#[napi(object, object_from_js = false)]
pub struct LeaderReport {
    pub pid: f64,
    pub cwd: Option<String>,
    pub alive: bool,
    /// Negative when the heartbeat is in the future. pi-telegram writes none from 0.54.
    pub heartbeat_age_ms: Option<f64>,
    /// Absent when the leader left no sign of the addon.
    pub addon_version: Option<String>,
}

#[napi(object, object_from_js = false)]
pub struct ThreadReport {
    pub slot: Option<String>,
    pub name: Option<String>,
    /// The record's own, or `dormant` for a Workspace's thread that no Pi is in.
    pub status: String,
    pub chat_id: f64,
    pub thread_id: f64,
    pub owner: String,
    /// Whether the Pi that was last in the thread still runs. Absent when the record names no process.
    pub owner_alive: Option<bool>,
}

#[napi(string_enum = "lowercase")]
pub enum GuardHolder {
    Alive,
    Dead,
    Suspect,
    Unknown,
    /// Nobody: a kernel cutover has closed this path for good.
    Barrier,
}

#[napi(object, object_from_js = false)]
pub struct GuardReport {
    pub path: String,
    pub holder: GuardHolder,
    pub pid: Option<f64>,
    pub age_ms: Option<f64>,
}

#[napi(object, object_from_js = false)]
pub struct Finding {
    pub kind: String,
    pub path: String,
    pub message: String,
    /// The last good copy of a file that Pi cannot use.
    pub copy: Option<CopyReport>,
    pub step: NextStep,
}

/// It names no command of ours, because the command line and Pi each spell those their own way.
#[napi(discriminant = "action", discriminant_case = "lowercase", object_from_js = false)]
pub enum NextStep {
    /// Have the problem repaired. `note` says what that costs, or what to do afterwards.
    Fix {
        note: Option<String>,
    },
    Manual {
        text: String,
    },
}

#[napi(object, object_from_js = false)]
pub struct Repair {
    pub path: String,
    pub repaired: bool,
    pub message: String,
}
