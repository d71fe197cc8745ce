//! A profile's lease as it is stored, in owners.json or in the `transport` section of the state.

use napi_derive::napi;
use serde::{Deserialize, Deserializer, Serialize};

use crate::error::{Error, Result};
use crate::json::{self, JsString, Lenient, Value, is_safe_integer};

/// Names one term of leadership.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged)]
pub enum Epoch {
    Number(f64),
    Text(JsString),
}

/// Says who leads. It can take no new member: from 0.52, pi-telegram takes one for damage and resets the state.
#[serde_with::apply(Lenient => #[serde(skip_serializing_if = "Option::is_none")])]
#[napi(object, object_from_js = false)]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub pid: f64,
    pub cwd: Lenient<JsString>,
    pub instance_id: Lenient<JsString>,
    pub heartbeat_ms: Lenient<f64>,
    pub leader_epoch: Lenient<Epoch>,
    /// The runtime's serial. It orders the runtimes of one process, so that a reload can replace an older one.
    pub runtime_generation: Lenient<f64>,
    pub bus_socket_path: Lenient<JsString>,
    pub bus_secret: Lenient<JsString>,
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub journal_path: Option<JsString>,
}

/// What stays stored after the lease is released: the journal's path, for the next leader.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Released {
    #[serde(default, deserialize_with = "non_empty")]
    pub journal_path: Option<JsString>,
}

impl Released {
    /// The journal that a stored lease names, whether or not it has a leader.
    pub fn journal_path_in(value: &Value) -> Option<JsString> {
        json::from_value::<Self>(value).ok()?.journal_path
    }
}

fn non_empty<'de, D: Deserializer<'de>>(member: D) -> Result<Option<JsString>, D::Error> {
    Ok(Lenient::<JsString>::deserialize(member)?.0.filter(|text| !text.is_empty()))
}

/// What a file says about one profile's lease.
#[derive(Clone, Debug, Default)]
pub struct StoredLease {
    pub entry: Option<Entry>,
    pub journal_path: Option<JsString>,
}

impl StoredLease {
    /// Reads as much as it can, as owners.json is read.
    pub fn parse(value: &Value) -> Self {
        Self { entry: Entry::parse(value), journal_path: Released::journal_path_in(value) }
    }

    /// Reads a `transport` section, in which every member must be known and valid.
    pub fn parse_strictly(value: &Value) -> Result<Self> {
        let stored = Self::parse(value);
        // Parsing drops each member that is unknown or has the wrong type.
        let members_kept = match &stored.entry {
            Some(entry) if entry.is_in_range() => count_members(&json::to_value(entry)?),
            Some(_) => None,
            None => stored.journal_path.as_ref().map(|_| 1),
        };
        if members_kept.is_some_and(|kept| Some(kept) == count_members(value)) {
            return Ok(stored);
        }
        Err(Error::invalid_state("Telegram state transport is malformed."))
    }
}

fn count_members(value: &Value) -> Option<usize> {
    Some(value.as_object()?.len())
}

impl Entry {
    /// Without a numeric `pid` there is no entry.
    pub fn parse(value: &Value) -> Option<Self> {
        json::from_value(value).ok()
    }

    fn is_in_range(&self) -> bool {
        let is_integer_from = |least: f64| move |number: f64| is_safe_integer(number) && number >= least;
        let has_valid_epoch = match &*self.leader_epoch {
            Some(Epoch::Number(number)) => is_safe_integer(*number),
            Some(Epoch::Text(text)) => !text.is_empty(),
            None => true,
        };
        has_valid_epoch
            && is_integer_from(1.0)(self.pid)
            && self.heartbeat_ms.is_none_or(is_integer_from(0.0))
            && self.runtime_generation.is_none_or(is_integer_from(0.0))
    }

    /// Whether both stand for one term of one runtime. A heartbeat does not start a new term.
    pub fn is_same_term(&self, other: &Entry) -> bool {
        self.pid == other.pid
            && self.cwd == other.cwd
            && self.instance_id == other.instance_id
            && self.leader_epoch == other.leader_epoch
            && self.runtime_generation == other.runtime_generation
    }

    /// A text that is equal for two entries exactly when [`Self::is_same_term`] holds.
    pub fn term(&self) -> String {
        let (heartbeat_ms, bus_socket_path, bus_secret, journal_path) = Default::default();
        let term = Self { heartbeat_ms, bus_socket_path, bus_secret, journal_path, ..self.clone() };
        json::to_compact(&term).expect("an entry is flat JSON")
    }
}
