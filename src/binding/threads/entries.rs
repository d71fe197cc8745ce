//! Reading and editing the table in memory.

use napi_derive::napi;

use super::ThreadStore;
use super::crossing::{self, pack, pack_record, read, write, write_list, write_record};
use crate::binding::call::{CreateError, run};
use crate::error::Error;
use crate::json::JsString;
use crate::threads::entries::{Cleanup, Provision, Reservation, SyncStatus, Topic};
use crate::threads::record::Record;
use crate::threads::table::Threads;

#[napi(object, object_to_js = false)]
pub struct ThreadTarget {
    pub chat_id: f64,
    pub thread_id: Option<f64>,
}

impl ThreadTarget {
    fn topic(&self) -> Topic {
        Topic::new(self.chat_id, self.thread_id)
    }
}

/// An entry from JavaScript.
#[napi(object, object_to_js = false)]
pub struct EntryText {
    pub text: String,
    pub undefined_keys: Vec<String>,
}

#[napi(string_enum = "kebab-case")]
pub enum EntryKind {
    Record,
    Reservation,
    Provision,
    Cleanup,
    Bot,
}

#[napi(string_enum = "kebab-case")]
pub enum ThreadList {
    Records,
    Claimable,
    Reservations,
    Provisions,
    Cleanups,
    Observations,
}

impl ThreadStore {
    fn add<T>(&self, entry: T, add: fn(&mut Threads, T)) {
        self.store.edit(|threads| {
            add(threads, entry);
            Some(())
        });
    }
}

#[napi]
impl ThreadStore {
    /// The list of records and `bot` give the same answer for as long as this does.
    #[napi(catch_unwind)]
    pub fn revision(&self) -> u32 {
        self.store.revision()
    }

    /// Only reservations and provisions expire, so no other list needs `now_ms`.
    #[napi(catch_unwind)]
    pub fn list(&self, list: ThreadList, now_ms: Option<f64>) -> napi::Result<String> {
        let (threads, now_ms) = (self.store.threads(), now_ms.unwrap_or_default());
        let reservations = threads.reservations.iter().filter(|it| it.holds_slot(now_ms));
        let provisions = threads.provisions.iter().filter(|it| it.is_listed(now_ms));
        match list {
            ThreadList::Records => write_list(threads.records.iter().map(|it| pack_record(it))),
            ThreadList::Claimable => write_list(threads.claimable().map(|it| pack_record(it))),
            ThreadList::Reservations => write_list(reservations.map(|it| pack(it, &it.undefined_keys))),
            ThreadList::Provisions => write_list(provisions.map(|it| pack(it, &it.undefined_keys))),
            ThreadList::Cleanups => {
                write_list(threads.cleanups.iter().map(|it| pack(it, &it.undefined_keys)))
            }
            ThreadList::Observations => {
                write_list(threads.observations.iter().map(|it| pack(it, &it.undefined_keys)))
            }
        }
    }

    #[napi(catch_unwind)]
    pub fn bot(&self) -> napi::Result<String> {
        write(&self.store.threads().bot)
    }

    #[napi(catch_unwind)]
    pub fn identity(&self, key: JsString) -> napi::Result<Option<String>> {
        self.store.threads().identity(&key).map(write).transpose()
    }

    #[napi(catch_unwind)]
    pub fn roster(&self) -> Option<String> {
        self.store.roster()
    }

    #[napi(catch_unwind)]
    pub fn by_key(&self, key: JsString) -> napi::Result<Option<String>> {
        write_record(self.store.threads().by_key(&key))
    }

    #[napi(catch_unwind)]
    pub fn by_instance(&self, instance_id: Option<JsString>) -> napi::Result<Option<String>> {
        write_record(self.store.threads().by_instance(instance_id.as_ref()))
    }

    #[napi(catch_unwind)]
    pub fn has_record(&self, target: ThreadTarget) -> bool {
        self.store.threads().by_topic(target.topic()).is_some()
    }

    #[napi(catch_unwind)]
    pub fn slot_of(&self, key: JsString) -> Option<JsString> {
        self.store.threads().slot_of(&key).cloned()
    }

    #[napi(catch_unwind)]
    pub fn free_slot(&self, preferred: Option<JsString>, now_ms: f64) -> Option<JsString> {
        self.store.threads().free_slot(preferred, now_ms)
    }

    /// Adds an entry, in place of those that it displaces.
    #[napi(catch_unwind)]
    pub fn put(&self, create_error: CreateError, kind: EntryKind, entry: EntryText) -> napi::Result<()> {
        let (text, undefined_keys) = (&entry.text, crossing::undefined_keys(entry.undefined_keys));
        run(create_error, || {
            match kind {
                EntryKind::Record => {
                    let record =
                        Some(Record { undefined_keys, ..read(text)? }).filter(Record::names_an_owner);
                    let nameless =
                        || Error::Argument("A thread record needs a profileKey or an owner.".into());
                    self.add(record.ok_or_else(nameless)?.keyed(), Threads::upsert);
                }
                EntryKind::Reservation => {
                    self.add(Reservation { undefined_keys, ..read(text)? }, Threads::reserve)
                }
                EntryKind::Provision => {
                    self.add(Provision { undefined_keys, ..read(text)? }, Threads::put_provision)
                }
                EntryKind::Cleanup => {
                    self.add(Cleanup { undefined_keys, ..read(text)? }, Threads::put_cleanup)
                }
                EntryKind::Bot => self.add(read(text)?, |threads, bot| threads.bot = bot),
            }
            Ok(())
        })
    }

    #[napi(catch_unwind)]
    pub fn mark_offline(&self, instance_id: Option<JsString>) -> u32 {
        self.store.edit(|threads| threads.mark_offline(instance_id.as_ref())).unwrap_or(0) as u32
    }

    #[napi(catch_unwind)]
    pub fn mark_stale(
        &self,
        target: ThreadTarget,
        status: SyncStatus,
        error: Option<JsString>,
        now_ms: f64,
    ) -> bool {
        self.store.edit(|threads| threads.mark_stale(target.topic(), status, error, now_ms)).is_some()
    }

    #[napi(catch_unwind)]
    pub fn mark_active(&self, target: ThreadTarget, now_ms: f64) -> bool {
        self.store.edit(|threads| threads.mark_active(target.topic(), now_ms)).is_some()
    }

    #[napi(catch_unwind)]
    pub fn rename(&self, target: ThreadTarget, name: JsString, now_ms: f64) -> napi::Result<Option<String>> {
        write_record(self.store.edit(|threads| threads.rename(target.topic(), &name, now_ms)))
    }

    #[napi(catch_unwind)]
    pub fn claim(
        &self,
        key: JsString,
        instance_id: JsString,
        name: Option<JsString>,
        now_ms: f64,
    ) -> napi::Result<Option<String>> {
        write_record(self.store.edit(|threads| threads.claim(&key, instance_id, name, now_ms)))
    }

    #[napi(catch_unwind)]
    pub fn forget_identity(&self, key: JsString) -> bool {
        self.store.edit(|threads| threads.forget_identity(&key)).is_some()
    }

    #[napi(catch_unwind)]
    pub fn remove_reservation(&self, target: ThreadTarget) -> bool {
        self.store.edit(|threads| threads.remove_reservation(target.topic())).is_some()
    }

    #[napi(catch_unwind)]
    pub fn remove_provision(&self, id: JsString) -> bool {
        self.store.edit(|threads| threads.remove_provision(&id)).is_some()
    }

    #[napi(catch_unwind)]
    pub fn remove_cleanup(&self, id: JsString) -> bool {
        self.store.edit(|threads| threads.remove_cleanup(&id)).is_some()
    }
}
