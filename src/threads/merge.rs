//! The three-way merge of two tables that grew from one.
//!
//! `base` is the table as this store last read or wrote it, `ours` is `base` with our unsaved edits, and
//! `theirs` is what the file holds now. Our edits are applied to `theirs`, as if we had made them after the
//! other writer's. There are three exceptions, in which our edit relied on something that is no longer true:
//!
//! - An edit does not bring back a record that they removed, and nothing brings back a deleted topic.
//! - We remove an entry only if it is still the one that we saw.
//! - A slot or a pending thread that both sides took stays theirs.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::edit::put;
use super::entries::{Observation, SyncStatus, Topic};
use super::record::{Record, Status};
use super::slots::SlotUse;
use super::table::Threads;
use crate::json::{self, JsString, Value};

/// Who keeps a slot that both sides took.
#[derive(Clone, Copy)]
pub enum SlotWinner {
    Theirs,
    /// Used for edits made before the first load. The host's tests provision with a fresh store over a file
    /// that another store wrote, and expect to keep the slot that they were offered.
    Ours,
}

/// `theirs` must have been through [`Threads::tidied`], as every loaded table has.
pub fn merge(base: &Threads, ours: &Threads, theirs: &Threads, slot_winner: SlotWinner) -> Threads {
    // `theirs` is tidied, so tidy these too. Otherwise a mere difference in spelling would look like an edit.
    let (base, ours) = (&base.clone().tidied(), &ours.clone().tidied());
    let mut merged = Threads {
        bot: merge_members(&base.bot, &ours.bot, &theirs.bot),
        identities: merge_list([base, ours, theirs].map(|it| &it.identities), |it| it.profile_key.clone()),
        reservations: merge_list([base, ours, theirs].map(|it| &it.reservations), |it| it.target.topic()),
        provisions: merge_list([base, ours, theirs].map(|it| &it.provisions), |it| it.id.clone()),
        cleanups: merge_list([base, ours, theirs].map(|it| &it.cleanups), |it| it.id.clone()),
        observations: merge_list([base, ours, theirs].map(|it| &it.observations), |it| it.target.topic()),
        records: theirs.records.clone(),
        unknown: theirs.unknown.clone(),
    };
    for reservation in ours.reservations.iter().filter(|it| !base.reservations.contains(it)) {
        merged.reserve(reservation.clone());
    }
    let mut deleted: HashSet<_> = deleted_topics(base, ours).chain(deleted_topics(base, theirs)).collect();
    if let SlotWinner::Ours = slot_winner {
        // Before the first load we cannot tell which record a stale mark meant, so it removes any of that topic.
        let marked = ours.observations.iter().map(|it| it.target.topic());
        deleted.extend(marked.filter(|topic| ours.by_topic(*topic).is_none()));
    }
    merge_records(base, ours, &deleted, &mut merged.records);
    match slot_winner {
        SlotWinner::Theirs => yield_slots(ours, theirs, &mut merged),
        SlotWinner::Ours => yield_slots(theirs, ours, &mut merged),
    }
    merged.tidied()
}

/// Their value, with each member that we changed.
fn merge_members<T: Clone + Serialize + DeserializeOwned>(base: &T, ours: &T, theirs: &T) -> T {
    let merge = || {
        let (base, ours, mut merged) =
            (json::to_value(base)?, json::to_value(ours)?, json::to_value(theirs)?);
        let keys = [&base, &ours].into_iter().flat_map(Value::as_object).flat_map(|it| it.keys());
        for key in keys.filter(|key| base.get(key) != ours.get(key)) {
            match ours.get(key) {
                Some(value) => merged[key] = value.clone(),
                None => _ = merged.as_object_mut().map(|it| it.shift_remove(key)),
            }
        }
        json::from_value(merged)
    };
    // Only a value past the limits of a file fails, and then the write will say so.
    merge().unwrap_or_else(|_| ours.clone())
}

/// Their list, without the entries that we removed and with those that we added or changed.
fn merge_list<T: Clone + PartialEq, K: Eq + Hash>(lists: [&Vec<T>; 3], key: impl Fn(&T) -> K) -> Vec<T> {
    let [base, ours, theirs] = lists;
    let [in_base, in_ours] =
        [base, ours].map(|list| list.iter().map(|it| (key(it), it)).collect::<HashMap<_, _>>());
    let is_in_base = |entry: &T| in_base.get(&key(entry)) == Some(&entry);
    let mut merged = theirs.clone();
    merged.retain(|entry| in_ours.contains_key(&key(entry)) || !is_in_base(entry));
    for entry in ours.iter().filter(|entry| !is_in_base(entry)) {
        put(&mut merged, entry.clone(), |known, next| key(known) == key(next));
    }
    merged
}

/// Records by their owner and topic.
type Index<'a> = HashMap<(&'a JsString, Topic), &'a Record>;

fn index(side: &Threads) -> Index<'_> {
    side.records.iter().map(|record| ((&record.key, record.topic()), &**record)).collect()
}

fn merge_records(base: &Threads, ours: &Threads, deleted: &HashSet<Topic>, merged: &mut Vec<Arc<Record>>) {
    let (in_base, in_ours) = (index(base), index(ours));
    let find =
        |index: &Index, record: &Record| index.get(&(&record.key, record.topic())).map(|it| (*it).clone());
    let clash = |left: &Record, right: &Record| left.displaces(right) || right.displaces(left);
    // A record on a deleted topic goes first, or it would displace the one that has taken its place.
    merged.retain(|record| !deleted.contains(&record.topic()));
    let is_edited = |record: &Record| in_base.get(&(&record.key, record.topic())) != Some(&record);
    for record in ours.records.iter().filter(|it| is_edited(it) && !deleted.contains(&it.topic())) {
        // Find the matching record by its topic, because either side may have given the topic to another
        // owner.
        let counterpart = |records: &[Arc<Record>]| {
            let same_topic = || records.iter().filter(|other| other.topic() == record.topic());
            let has_moved = || same_topic().find(|other| find(&in_ours, other).is_none());
            same_topic().find(|other| other.key == record.key).or_else(has_moved).cloned()
        };
        let theirs = counterpart(merged);
        let Some(next) = merge_record(counterpart(&base.records).as_deref(), record, theirs.as_deref())
        else {
            continue;
        };
        // Remove the records that clash with the merged one, unless they already clashed in `ours` or in
        // `theirs`.
        merged.retain(|other| {
            let is_replaced = theirs.as_ref().is_some_and(|it| it.key == other.key && it.key != next.key);
            let is_old_clash = || {
                find(&in_ours, other).is_some_and(|other| clash(record, &other))
                    || theirs.as_ref().is_some_and(|theirs| clash(theirs, other))
            };
            !is_replaced && (!clash(&next, other) || is_old_clash())
        });
        put(merged, next.into(), |known, next| known.key == next.key);
    }
    // A record that we removed goes, unless they have given it to another instance since.
    merged.retain(|record| {
        let key = (&record.key, record.topic());
        in_ours.contains_key(&key)
            || in_base.get(&key).is_none_or(|seen| seen.instance_id != record.instance_id)
    });
}

/// What becomes of a record that we added or changed. `None` leaves their side as it is.
fn merge_record(base: Option<&Record>, ours: &Record, theirs: Option<&Record>) -> Option<Record> {
    let Some(base) = base else { return Some(ours.clone()) };
    let has_changed_hands =
        |record: &Record| record.key != base.key || record.instance_id != base.instance_id;
    let Some(theirs) = theirs else { return has_changed_hands(ours).then(|| ours.clone()) };
    let merged = merge_members(base, ours, theirs);
    if !has_changed_hands(ours) {
        return Some(merged.keyed());
    }
    let is_claimed = base.status == Status::Pending && has_changed_hands(theirs);
    let Record { owner, instance_id, status, .. } = ours.clone();
    (!is_claimed).then(|| Record { owner, instance_id, status, ..merged }.keyed())
}

/// The topics that one side has found deleted since `base`, and has not taken up again.
fn deleted_topics<'a>(base: &'a Threads, side: &'a Threads) -> impl Iterator<Item = Topic> {
    let known: HashMap<_, _> = base.observations.iter().map(|it| (it.target.topic(), it)).collect();
    let is_new_deletion = move |it: &&Observation| {
        it.sync_status == SyncStatus::Deleted && known.get(&it.target.topic()) != Some(it)
    };
    side.observations
        .iter()
        .filter(is_new_deletion)
        .map(|it| it.target.topic())
        .filter(|topic| side.by_topic(*topic).is_none())
}

/// Where both sides took the same slot, gives the loser's thread or provision a free one.
fn yield_slots(loser: &Threads, winner: &Threads, merged: &mut Threads) {
    // With this time nothing has expired, so every listed reservation and provision holds its slot.
    const NOW_MS: f64 = f64::NEG_INFINITY;
    let taken =
        |side: &Threads| side.taken_slots(NOW_MS).map(|(slot, by)| (slot.clone(), by)).collect::<Vec<_>>();
    let [in_loser, in_winner] = [loser, winner].map(|side| HashSet::<_>::from_iter(taken(side)));
    for claim in taken(merged).into_iter().filter(|claim| !in_winner.contains(claim)) {
        let (slot, occupant) = &claim;
        let is_rival = |(other_slot, other): (&JsString, SlotUse)| {
            let is_old_clash =
                || in_loser.contains(&claim) && in_loser.contains(&(slot.clone(), other.clone()));
            other_slot == slot && other != *occupant && !is_old_clash()
        };
        if !merged.taken_slots(NOW_MS).any(is_rival) {
            continue;
        }
        let free = merged.free_slot(None, NOW_MS);
        let is_moved = |other: SlotUse, its_slot: &Option<JsString>| {
            other == *occupant && its_slot.as_ref() == Some(slot)
        };
        merged.revise(|it| is_moved(SlotUse::Topic(it.topic()), &it.slot), |it| it.slot = free.clone());
        for provision in merged.provisions.iter_mut().filter(|it| is_moved(SlotUse::of(it), &it.slot)) {
            provision.slot = free.clone();
        }
    }
}
