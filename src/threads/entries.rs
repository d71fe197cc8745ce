//! What a thread file lists beside its thread records. Each struct keeps the members that it does not know.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_with::skip_serializing_none;

use crate::json::{JsString, Unknown, is_integer};
use crate::lease_entry::Epoch;

/// A chat and a thread in it, for comparing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Topic(u64, Option<u64>);

impl Topic {
    pub fn new(chat_id: f64, thread_id: Option<f64>) -> Self {
        // Adding zero turns -0 into 0, which it equals.
        let bits = |id: f64| (id + 0.0).to_bits();
        Self(bits(chat_id), thread_id.map(bits))
    }
}

/// A [`Topic`] as it is stored.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Target {
    #[serde(deserialize_with = "whole_number")]
    pub chat_id: f64,
    #[serde(deserialize_with = "whole_number")]
    pub thread_id: f64,
    /// The host sometimes passes a target with its thread's slot and name, and drops them at the next load.
    pub slot: Option<JsString>,
    pub thread_name: Option<JsString>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

fn whole_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let number = f64::deserialize(deserializer)?;
    is_integer(number).then_some(number).ok_or_else(|| de::Error::custom("expected a whole number"))
}

impl Target {
    pub fn topic(&self) -> Topic {
        Topic::new(self.chat_id, Some(self.thread_id))
    }

    pub(super) fn tidy(&mut self) {
        (self.slot, self.thread_name) = (None, None);
    }
}

/// The keys, such as `slot` or `owner.cwd`, that must be present in the JavaScript object even when they have
/// no value. The host's tests tell a key that holds `undefined` from an absent one. They are not stored, and
/// play no part in equality.
#[derive(Clone, Debug, Default, Serialize)]
pub struct UndefinedKeys(pub Vec<Cow<'static, str>>);

impl UndefinedKeys {
    pub(super) fn of(keys: &[&'static str]) -> Self {
        Self(keys.iter().copied().map(Cow::Borrowed).collect())
    }

    pub(super) fn remove(&mut self, key: &str) {
        self.0.retain(|known| known != key);
    }
}

impl PartialEq for UndefinedKeys {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// The name and slot that an owner had last, which outlive its record.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Identity {
    pub profile_key: JsString,
    pub thread_name: Option<JsString>,
    /// What early releases called the name.
    #[serde(skip_serializing)]
    pub display_name: Option<JsString>,
    pub slot: Option<JsString>,
    pub updated_at_ms: f64,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// Keeps a slot out of use until it expires.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Reservation {
    pub target: Target,
    pub slot: JsString,
    pub reason: JsString,
    #[serde(default)]
    pub created_at_ms: f64,
    #[serde(default)]
    pub updated_at_ms: f64,
    pub expires_at_ms: Option<f64>,
    pub instance_id: Option<JsString>,
    pub last_reconcile_action: Option<JsString>,
    #[serde(flatten)]
    pub unknown: Unknown,
    #[serde(skip)]
    pub undefined_keys: UndefinedKeys,
}

impl Reservation {
    pub fn holds_slot(&self, now_ms: f64) -> bool {
        self.expires_at_ms.is_none_or(|expiry| expiry > now_ms)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Leader,
    ManualFollower,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProvisionStatus {
    InFlight,
    /// Telegram may or may not have created the topic.
    Ambiguous,
}

/// A topic that is being created.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Provision {
    pub id: JsString,
    pub owner: Role,
    pub instance_id: JsString,
    pub profile_key: Option<JsString>,
    pub status: Option<ProvisionStatus>,
    pub thread_name: Option<JsString>,
    pub slot: Option<JsString>,
    pub target: Option<Target>,
    pub started_at_ms: f64,
    pub expires_at_ms: Option<f64>,
    pub leader_epoch: Option<Epoch>,
    #[serde(flatten)]
    pub unknown: Unknown,
    #[serde(skip)]
    pub undefined_keys: UndefinedKeys,
}

impl Provision {
    pub fn holds_slot(&self, now_ms: f64) -> bool {
        self.status == Some(ProvisionStatus::Ambiguous)
            || self.expires_at_ms.is_none_or(|expiry| expiry > now_ms)
    }

    /// An expired provision that has a topic stays until the reconciler has deleted that topic.
    pub fn is_listed(&self, now_ms: f64) -> bool {
        self.holds_slot(now_ms) || self.target.is_some()
    }
}

/// A topic that is to be deleted.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Cleanup {
    pub id: JsString,
    pub owner: Role,
    pub instance_id: JsString,
    pub runtime_generation: JsString,
    pub profile_key: Option<JsString>,
    pub target: Target,
    pub requested_at_ms: f64,
    #[serde(flatten)]
    pub unknown: Unknown,
    #[serde(skip)]
    pub undefined_keys: UndefinedKeys,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[napi_derive::napi(string_enum = "kebab-case")]
pub enum SyncStatus {
    Open,
    Closed,
    Deleted,
    Unknown,
}

/// What was last seen of a topic whose record was dropped.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Observation {
    pub target: Target,
    pub sync_status: SyncStatus,
    #[serde(default)]
    pub observed_at_ms: f64,
    pub instance_id: Option<JsString>,
    pub slot: Option<JsString>,
    pub last_sync_error: Option<JsString>,
    pub last_reconcile_action: Option<JsString>,
    #[serde(flatten)]
    pub unknown: Unknown,
    #[serde(skip)]
    pub undefined_keys: UndefinedKeys,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ThreadMode {
    #[default]
    Unknown,
    Enabled,
    Disabled,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Bot {
    #[serde(default)]
    pub thread_mode: ThreadMode,
    pub updated_at_ms: Option<f64>,
    /// The slot that was given out last.
    pub last_slot: Option<JsString>,
    pub last_reconcile_action: Option<JsString>,
    #[serde(flatten)]
    pub unknown: Unknown,
}
