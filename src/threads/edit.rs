//! The ways in which a table changes. An edit that finds nothing to change returns `None`.

use std::sync::Arc;

use super::entries::{Cleanup, Observation, Provision, Reservation, SyncStatus, Topic};
use super::owner::spellings;
use super::record::{Record, Status};
use super::table::Threads;
use super::{names, slots};
use crate::json::{JsString, filled};

/// Returns how many entries it removed, if any.
fn remove<T>(list: &mut Vec<T>, matches: impl Fn(&T) -> bool) -> Option<usize> {
    let before = list.len();
    list.retain(|entry| !matches(entry));
    Some(before - list.len()).filter(|count| *count > 0)
}

/// Puts `next` in the place of the entry that it matches, or else at the end. Returns the one it replaced.
pub(super) fn put<T>(list: &mut Vec<T>, next: T, matches: impl Fn(&T, &T) -> bool) -> Option<T> {
    let Some(known) = list.iter_mut().find(|known| matches(known, &next)) else {
        list.push(next);
        return None;
    };
    Some(std::mem::replace(known, next))
}

impl Threads {
    pub fn upsert(&mut self, next: Record) {
        remove(&mut self.records, |known| next.displaces(known));
        self.remember_identity(&next);
        if next.status.has_ended() {
            remove(&mut self.records, |known| known.key == next.key);
            return;
        }
        let next = Arc::new(next);
        let previous = put(&mut self.records, next.clone(), |known, next| known.key == next.key);
        let has_new_topic = previous.is_none_or(|previous| previous.topic() != next.topic());
        if has_new_topic && next.slot.as_ref().and_then(slots::letter).is_some() {
            (self.bot.last_slot, self.bot.updated_at_ms) = (next.slot.clone(), Some(next.updated_at_ms));
        }
    }

    pub fn mark_offline(&mut self, instance_id: Option<&JsString>) -> Option<usize> {
        remove(&mut self.records, |record| record.is_used_by(instance_id))
    }

    /// Drops a topic's record, and notes what became of the topic.
    pub fn mark_stale(
        &mut self,
        topic: Topic,
        sync_status: SyncStatus,
        error: Option<JsString>,
        now_ms: f64,
    ) -> Option<()> {
        let record = self.records.remove(self.records.iter().position(|record| record.topic() == topic)?);
        self.remember_identity(&record);
        remove(&mut self.observations, |known| known.target.topic() == topic);
        self.observations.push(Observation {
            target: record.target.clone(),
            sync_status,
            observed_at_ms: now_ms,
            instance_id: filled(&record.instance_id).cloned(),
            slot: filled(&record.slot).cloned(),
            last_sync_error: filled(&error).cloned(),
            last_reconcile_action: Some("mark-stale".into()),
            unknown: Default::default(),
            undefined_keys: Default::default(),
        });
        Some(())
    }

    pub fn mark_active(&mut self, topic: Topic, now_ms: f64) -> Option<()> {
        let record = Arc::make_mut(self.records.iter_mut().find(|record| record.topic() == topic)?);
        activate(record, now_ms);
        (record.sync_status, record.last_sync_observed_at_ms) = (Some(SyncStatus::Open), Some(now_ms));
        record.last_reconcile_action = Some("mark-active".into());
        record.last_sync_error = None;
        record.undefined_keys.remove("lastSyncError");
        Some(())
    }

    pub fn rename(&mut self, topic: Topic, name: &JsString, now_ms: f64) -> Option<Arc<Record>> {
        let name = Some(names::normalize(name)).filter(|name| !name.is_empty())?;
        self.revise(
            |record| record.topic() == topic,
            |record| (record.thread_name, record.updated_at_ms) = (Some(name), now_ms),
        )
    }

    /// Gives a record to an instance. The name is used only if the thread has none.
    pub fn claim(
        &mut self,
        key: &JsString,
        instance_id: JsString,
        name: Option<JsString>,
        now_ms: f64,
    ) -> Option<Arc<Record>> {
        let claim = |record: &mut Record| {
            activate(record, now_ms);
            record.instance_id = Some(instance_id);
            if filled(&record.thread_name).is_none() && name.is_some() {
                record.thread_name = name;
            }
        };
        self.revise(|record| record.key == *key, claim)
    }

    pub fn forget_identity(&mut self, key: &JsString) -> Option<usize> {
        let keys = spellings(key);
        remove(&mut self.identities, |known| keys.contains(&known.profile_key))
    }

    /// Replaces any reservation of the same slot or topic.
    pub fn reserve(&mut self, next: Reservation) {
        remove(&mut self.reservations, |it| it.slot == next.slot || it.target.topic() == next.target.topic());
        self.reservations.push(next);
    }

    pub fn remove_reservation(&mut self, topic: Topic) -> Option<usize> {
        remove(&mut self.reservations, |known| known.target.topic() == topic)
    }

    pub fn put_provision(&mut self, next: Provision) {
        self.remove_provision(&next.id);
        self.provisions.push(next);
    }

    pub fn remove_provision(&mut self, id: &JsString) -> Option<usize> {
        remove(&mut self.provisions, |known| known.id == *id)
    }

    pub fn put_cleanup(&mut self, next: Cleanup) {
        self.remove_cleanup(&next.id);
        self.cleanups.push(next);
    }

    pub fn remove_cleanup(&mut self, id: &JsString) -> Option<usize> {
        remove(&mut self.cleanups, |known| known.id == *id)
    }

    /// Changes the first record that matches, and its owner's identity with it.
    pub(super) fn revise(
        &mut self,
        matches: impl Fn(&Record) -> bool,
        change: impl FnOnce(&mut Record),
    ) -> Option<Arc<Record>> {
        let record = self.records.iter_mut().find(|record| matches(record))?;
        change(Arc::make_mut(record));
        let record = record.clone();
        self.remember_identity(&record);
        Some(record)
    }

    pub(super) fn remember_identity(&mut self, record: &Record) {
        let known = self.identities.iter().find(|known| known.profile_key == record.key);
        if let Some(identity) = record.identity(known.map(Arc::as_ref)) {
            put(&mut self.identities, identity.into(), |known, next| known.profile_key == next.profile_key);
        }
    }
}

fn activate(record: &mut Record, now_ms: f64) {
    (record.status, record.updated_at_ms, record.last_error) = (Status::Active, now_ms, None);
    record.undefined_keys.remove("lastError");
}
