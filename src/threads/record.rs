//! A thread record: one owner's thread.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::entries::{Identity, SyncStatus, Target, Topic, UndefinedKeys};
use super::names;
use super::owner::Owner;
use crate::json::{self, JsString, Lenient, Unknown, Value, filled};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Active,
    Starting,
    /// Free for an instance to claim.
    Pending,
    ProbeRequired,
    Offline,
    Stale,
    Failed,
}

impl Status {
    /// Whether an instance is in the thread.
    pub fn is_in_use(self) -> bool {
        matches!(self, Self::Active | Self::Starting)
    }

    /// Whether the record holds its topic and its slot.
    pub fn is_current(self) -> bool {
        self.is_in_use() || self == Self::Pending
    }

    /// A record that has ended is dropped, and only its owner's identity is kept.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Offline | Self::Stale | Self::Failed)
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Record {
    /// The owner's key. Early releases stored it in place of the owner.
    #[serde(rename = "profileKey", default, skip_serializing)]
    pub key: JsString,
    /// Present once the record has been [`Self::keyed`].
    pub owner: Option<Owner>,
    pub target: Target,
    pub status: Status,
    pub created_at_ms: f64,
    pub updated_at_ms: f64,
    pub thread_name: Option<JsString>,
    pub instance_id: Option<JsString>,
    pub slot: Option<JsString>,
    pub sync_status: Option<SyncStatus>,
    pub last_error: Option<JsString>,
    pub last_sync_observed_at_ms: Option<f64>,
    pub last_sync_probe_at_ms: Option<f64>,
    pub last_sync_error: Option<JsString>,
    pub last_reconcile_action: Option<JsString>,
    pub reroute_confirmed_at_ms: Option<f64>,
    #[serde(flatten)]
    pub unknown: Unknown,
    #[serde(skip)]
    pub undefined_keys: UndefinedKeys,
}

/// What early releases called some of a record's members.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct EarlyNames {
    display_name: Lenient<JsString>,
    twin_status: Lenient<SyncStatus>,
    last_twin_observed_at_ms: Lenient<f64>,
    last_twin_probe_at_ms: Lenient<f64>,
    last_twin_error: Lenient<JsString>,
    #[serde(flatten)]
    unknown: Unknown,
}

impl Record {
    pub fn names_an_owner(&self) -> bool {
        self.owner.is_some() || !self.key.is_empty()
    }

    /// The owner decides the key. A record without an owner gets the one that its key names.
    pub fn keyed(mut self) -> Self {
        self.set_key();
        self
    }

    fn set_key(&mut self) {
        self.key = self.owner.get_or_insert_with(|| Owner::from_key(&self.key)).key();
    }

    /// Normalises the record as a load does: members get today's names, the name is trimmed and the key is
    /// derived.
    pub(super) fn tidy(&mut self) {
        if !self.unknown.is_empty()
            && let Ok(early) = json::from_value::<EarlyNames>(Value::Object((*self.unknown).clone()))
        {
            self.thread_name = self.thread_name.take().or(early.display_name.0);
            self.sync_status = self.sync_status.or(early.twin_status.0);
            self.last_sync_observed_at_ms =
                self.last_sync_observed_at_ms.or(early.last_twin_observed_at_ms.0);
            self.last_sync_probe_at_ms = self.last_sync_probe_at_ms.or(early.last_twin_probe_at_ms.0);
            self.last_sync_error = self.last_sync_error.take().or(early.last_twin_error.0);
            self.unknown = early.unknown;
        }
        self.target.tidy();
        self.thread_name = filled(&self.thread_name).map(names::normalize);
        self.undefined_keys = UndefinedKeys::of(match self.owner {
            Some(Owner::Leader { .. }) => {
                &["threadName", "instanceId", "slot", "owner.cwd", "owner.instanceId"]
            }
            _ => &["threadName", "instanceId", "slot"],
        });
        self.set_key();
    }

    pub fn topic(&self) -> Topic {
        self.target.topic()
    }

    pub fn is_used_by(&self, instance_id: Option<&JsString>) -> bool {
        self.status.is_in_use() && self.instance_id.as_ref() == instance_id
    }

    /// A topic has one owner, and an instance is in one thread.
    pub(super) fn displaces(&self, other: &Self) -> bool {
        let instance_id = filled(&self.instance_id).filter(|_| self.status.is_in_use());
        let takes_topic = self.status.is_current() && self.topic() == other.topic();
        (takes_topic || instance_id.is_some() && other.is_used_by(instance_id)) && self.key != other.key
    }

    /// The name and slot to remember for this record's owner, if it has either. They replace the `known`
    /// identity, whose unknown members are kept.
    pub(super) fn identity(&self, known: Option<&Identity>) -> Option<Identity> {
        let (thread_name, slot) = (filled(&self.thread_name).cloned(), filled(&self.slot).cloned());
        (thread_name.is_some() || slot.is_some()).then(|| Identity {
            profile_key: self.key.clone(),
            thread_name,
            display_name: None,
            slot,
            updated_at_ms: self.updated_at_ms,
            unknown: known.map(|known| known.unknown.clone()).unwrap_or_default(),
        })
    }
}
