//! Everything that a thread file says about threads, and how to look things up in it.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::entries::{Bot, Cleanup, Identity, Observation, Provision, Reservation, Topic, UndefinedKeys};
use super::owner::spellings;
use super::record::Record;
use super::{names, slots};
use crate::json::{JsString, Unknown};

/// Versions of a table share the records and identities that they have in common.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Threads {
    /// The file has this member before the status, and the lists after it. So `thread_file.rs` writes it
    /// separately.
    #[serde(skip_serializing)]
    pub bot: Bot,
    pub identities: Vec<Arc<Identity>>,
    pub reservations: Vec<Reservation>,
    #[serde(rename = "pendingProvisions")]
    pub provisions: Vec<Provision>,
    #[serde(rename = "pendingCleanups")]
    pub cleanups: Vec<Cleanup>,
    #[serde(rename = "syncObservations")]
    pub observations: Vec<Observation>,
    #[serde(rename = "threads")]
    pub records: Vec<Arc<Record>>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Threads {
    pub fn by_key(&self, key: &JsString) -> Option<&Arc<Record>> {
        spellings(key).iter().find_map(|key| self.records.iter().find(|record| record.key == *key))
    }

    pub fn by_topic(&self, topic: Topic) -> Option<&Arc<Record>> {
        self.records.iter().find(|record| record.topic() == topic)
    }

    pub fn by_instance(&self, instance_id: Option<&JsString>) -> Option<&Arc<Record>> {
        self.records.iter().find(|record| record.is_used_by(instance_id))
    }

    pub fn identity(&self, key: &JsString) -> Option<&Arc<Identity>> {
        spellings(key).iter().find_map(|key| self.identities.iter().find(|known| known.profile_key == *key))
    }

    /// A shared table stays shared unless something has expired.
    pub(super) fn drop_expired(self: &mut Arc<Self>, now_ms: f64) {
        if !self.reservations.iter().all(|reservation| reservation.holds_slot(now_ms)) {
            Arc::make_mut(self).reservations.retain(|reservation| reservation.holds_slot(now_ms));
        }
        if !self.provisions.iter().all(|provision| provision.is_listed(now_ms)) {
            Arc::make_mut(self).provisions.retain(|provision| provision.is_listed(now_ms));
        }
    }

    /// How many entries a load is expected to keep, identities aside.
    pub(super) fn count_entries(&self) -> usize {
        let records = self.records.iter().filter(|record| !record.status.has_ended());
        records.count() + self.reservations.len() + self.provisions.len() + self.cleanups.len()
    }

    /// Normalises the table as a load does. Members get today's names, each owner keeps one record, each
    /// record with a name or slot gets an identity, and entries with an empty id or slot are dropped.
    pub(super) fn tidied(mut self) -> Self {
        self.bot.last_slot.take_if(|slot| slots::letter(slot).is_none());
        self.reservations.retain_mut(|it| {
            it.target.tidy();
            it.undefined_keys = UndefinedKeys::of(&["expiresAtMs", "instanceId", "lastReconcileAction"]);
            !it.slot.is_empty() && !it.reason.is_empty()
        });
        self.provisions.retain_mut(|it| {
            it.target.iter_mut().for_each(|target| target.tidy());
            it.undefined_keys = UndefinedKeys::default();
            !it.id.is_empty() && !it.instance_id.is_empty()
        });
        self.cleanups.retain_mut(|it| {
            it.target.tidy();
            it.undefined_keys = UndefinedKeys::default();
            !it.id.is_empty() && !it.instance_id.is_empty() && !it.runtime_generation.is_empty()
        });
        for it in &mut self.observations {
            it.target.tidy();
            it.undefined_keys =
                UndefinedKeys::of(&["instanceId", "slot", "lastSyncError", "lastReconcileAction"]);
        }

        let records = self.records.into_iter().filter(|record| !record.status.has_ended());
        let records: ByKey<_> = records
            .map(|mut record| {
                Arc::make_mut(&mut record).tidy();
                (record.key.clone(), record)
            })
            .collect();
        self.identities.retain_mut(|identity| tidy_identity(Arc::make_mut(identity)));
        let mut identities: ByKey<_> =
            self.identities.into_iter().map(|it| (it.profile_key.clone(), it)).collect();
        for (key, record) in &records {
            let known = identities.get(key).map(Arc::as_ref);
            if let Some(identity) = record.identity(known).filter(|identity| known != Some(identity)) {
                identities.insert(key.clone(), identity.into());
            }
        }
        Self {
            records: records.into_values().collect(),
            identities: identities.into_values().collect(),
            ..self
        }
    }
}

/// A repeated key keeps its first place and its last value.
type ByKey<T> = IndexMap<JsString, T>;

/// Returns whether the identity says anything.
fn tidy_identity(identity: &mut Identity) -> bool {
    let name = identity.thread_name.take().or(identity.display_name.take());
    // The second pass removes a space that the first one's cut left at the end.
    identity.thread_name =
        name.map(|name| names::normalize(&names::normalize(&name))).filter(|name| !name.is_empty());
    identity.slot.take_if(|slot| slots::letter(slot).is_none());
    (identity.thread_name.is_some() || identity.slot.is_some()) && !identity.profile_key.is_empty()
}
