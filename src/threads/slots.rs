//! The 26 letters that threads go by, and who may have which.

use std::collections::HashSet;
use std::sync::Arc;

use super::entries::{Provision, Topic};
use super::record::{Record, Status};
use super::table::Threads;
use crate::json::{JsString, filled};

/// The letter of a well-formed slot.
pub fn letter(slot: &JsString) -> Option<u8> {
    match slot.as_bytes() {
        [letter @ b'A'..=b'Z'] => Some(*letter),
        _ => None,
    }
}

/// What a slot is kept for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SlotUse {
    Topic(Topic),
    /// The id of a provision that has no topic yet.
    Provision(JsString),
}

impl SlotUse {
    pub(super) fn of(provision: &Provision) -> Self {
        provision
            .target
            .as_ref()
            .map_or_else(|| Self::Provision(provision.id.clone()), |it| Self::Topic(it.topic()))
    }
}

impl Threads {
    /// The slots of current records, reservations and provisions.
    pub(super) fn taken_slots(&self, now_ms: f64) -> impl Iterator<Item = (&JsString, SlotUse)> {
        let records = self.records.iter().filter(|record| record.status.is_current());
        let records = records.filter_map(|it| Some((it.slot.as_ref()?, SlotUse::Topic(it.topic()))));
        let reservations = self.reservations.iter().filter(move |it| it.holds_slot(now_ms));
        let reservations = reservations.map(|it| (&it.slot, SlotUse::Topic(it.target.topic())));
        let provisions = self.provisions.iter().filter(move |it| it.holds_slot(now_ms));
        let provisions = provisions.filter_map(|it| Some((it.slot.as_ref()?, SlotUse::of(it))));
        records.chain(reservations).chain(provisions)
    }

    /// The slot of the owner's current record.
    pub fn slot_of(&self, key: &JsString) -> Option<&JsString> {
        filled(&self.by_key(key).filter(|record| record.status.is_current())?.slot)
    }

    /// The preferred slot if it is free. Otherwise the next free one after the last that was given out,
    /// so that a letter is not reused sooner than it must be.
    pub fn free_slot(&self, preferred: Option<JsString>, now_ms: f64) -> Option<JsString> {
        let taken: HashSet<_> = self.taken_slots(now_ms).map(|(slot, _)| slot).collect();
        let highest = || taken.iter().filter_map(|slot| slot.as_bytes().first().copied()).max();
        let last = self.bot.last_slot.as_ref().and_then(letter).or_else(highest);
        let start = last.filter(u8::is_ascii_uppercase).map_or(0, |last| last - b'A' + 1);
        let ring = (0..26).map(|step| char::from(b'A' + (start + step) % 26).into());
        filled(&preferred).cloned().into_iter().chain(ring).find(|slot| !taken.contains(slot))
    }

    /// The pending threads that an instance could take over. Slot A is the leader's.
    pub fn claimable(&self) -> impl Iterator<Item = &Arc<Record>> {
        let in_use = self.records.iter().filter(|record| record.status.is_in_use());
        let in_use: HashSet<_> = in_use.filter_map(|record| filled(&record.slot)).collect();
        self.records.iter().filter(move |record| {
            let is_open = record.slot.as_ref().is_none_or(|slot| &**slot != "A" && !in_use.contains(slot));
            record.status == Status::Pending && filled(&record.instance_id).is_none() && is_open
        })
    }
}
