//! Everything that a thread file says about threads, and how to look things up in it.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::entries::{Bot, Cleanup, Identity, Observation, Provision, Reservation, Topic, UndefinedKeys};
use super::owner::{filled, spellings};
use super::record::Record;
use super::{names, slots};
use crate::json::{JsString, Object};

/// Versions of a table share the records and identities that they have in common.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Threads {
    /// The file has this apart from the lists, before the status.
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
    pub unknown: Object,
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

    /// The table as a load gives it: in today's spelling, with one record for each owner, an identity for
    /// each record, and no entry whose id or slot is empty.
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
        let records = records.map(|record| Arc::new(Arc::unwrap_or_clone(record).tidied()));
        let records: IndexMap<_, _> = records.map(|record| (record.key.clone(), record)).collect();
        let identities = self.identities.into_iter().map(Arc::unwrap_or_clone).filter_map(tidied_identity);
        let mut identities: IndexMap<_, _> = identities.map(|it| (it.profile_key.clone(), it)).collect();
        for (key, record) in &records {
            identities.extend(record.identity(identities.get(key)).map(|identity| (key.clone(), identity)));
        }
        let identities = identities.into_values().map(Arc::new).collect();
        Self { records: records.into_values().collect(), identities, ..self }
    }
}

fn tidied_identity(mut identity: Identity) -> Option<Identity> {
    let name = identity.thread_name.or(identity.display_name.take());
    // The second pass removes a space that the first one's cut left at the end.
    identity.thread_name = name.map(|name| names::normalize(&names::normalize(&name)));
    identity.thread_name = filled(&identity.thread_name).cloned();
    identity.slot.take_if(|slot| slots::letter(slot).is_none());
    let says_something = identity.thread_name.is_some() || identity.slot.is_some();
    (says_something && !identity.profile_key.is_empty()).then_some(identity)
}
