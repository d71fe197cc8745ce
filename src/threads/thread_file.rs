//! The version-1 thread file: reading it into bindings, and printing bindings into it.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::bindings::{Bindings, List};
use super::normalize;
use super::record::{Printed, Record, Status, Target, TargetKey};
use crate::error::Result;
use crate::file::{Access, Contents, Document, UsersData};
use crate::json::{Fragment, JsString, Json, Object};
use crate::object;

const VERSION: f64 = 1.0;
const MEMBER_DEPTH: usize = 1;
/// The members that describe a running process, and that the next write may drop.
const STATUS_MEMBERS: [&str; 3] = ["runtime", "liveRoster", "diagnostics"];

/// The members of the host's status snapshot, each as `JSON.stringify(member, null, 2)`.
pub type StatusTexts = Vec<(JsString, Option<String>)>;

pub struct ThreadFile {
    /// The root's members, as text. A root that is not an object has none.
    members: Result<Object>,
    content: OnceLock<Content>,
    /// The bindings of the version before, if this one lists the same, and whether they lost anything.
    inherited: Option<(Arc<Bindings>, bool)>,
}

#[derive(Default)]
pub struct Content {
    pub bindings: Arc<Bindings>,
    /// What the last leader's roster said of each follower's thread.
    pub follower_hints: Arc<HashMap<TargetKey, Object>>,
    pub version: Option<f64>,
    /// Whether the file holds something that the bindings do not.
    pub is_lossy: bool,
}

impl Content {
    pub fn is_supported(&self) -> bool {
        self.version == Some(VERSION)
    }

    pub fn newer_version(&self) -> Option<f64> {
        self.version.filter(|version| *version > VERSION)
    }
}

impl Document for ThreadFile {
    const ACCESS: Access = Access::Shared;

    fn absent() -> Self {
        Self { members: Ok(Object::default()), content: Content::default().into(), inherited: None }
    }

    fn parse(contents: &Contents, path: &Path, previous: Option<&Self>) -> Self {
        let root = Json::parse_outline(&contents.text(), MEMBER_DEPTH).map_err(|error| error.at(path));
        Self::new(root.map(|root| root.into_object().unwrap_or_default()), previous)
    }

    fn users_data(&self) -> Option<UsersData> {
        let members = self.members.as_ref().ok()?;
        let names = ["bot", "identities", "threads"].into_iter().chain(List::ALL.map(List::name));
        Some(UsersData::of(names.map(|name| members.get(name).as_fragment().map(|text| text.source()))))
    }
}

impl ThreadFile {
    /// Most writes change only the status, and then the bindings need not be read again.
    pub fn new(members: Result<Object>, previous: Option<&Self>) -> Self {
        let inherit = |previous: &Self| {
            let (ours, theirs) = (members.as_ref().ok()?, previous.members.as_ref().ok()?);
            let mut names =
                ["version", "bot", "identities", "threads"].into_iter().chain(List::ALL.map(List::name));
            fn source<'a>(members: &'a Object, name: &str) -> Option<&'a str> {
                members.get(name).as_fragment().map(|text| text.source())
            }
            let content = previous.content.get().filter(|content| content.is_supported())?;
            names
                .all(|name| source(ours, name) == source(theirs, name))
                .then(|| (content.bindings.clone(), content.is_lossy))
        };
        Self { inherited: previous.and_then(inherit), members, content: OnceLock::new() }
    }

    /// The version that follows this one.
    pub fn next(&self, bindings: &Bindings, status: &StatusTexts, now_ms: f64) -> Result<Self> {
        let records = bindings.records.values().map(|record| record.entry.text(&["profileKey"]));
        let identities = bindings.identities.values().map(|identity| identity.text(&[]));
        let mut members =
            object! { "version": VERSION, "source": "snapshot", "writtenAtMs": now_ms, "bot": &bindings.bot };
        for (key, text) in status {
            members.set(
                key.clone(),
                text.as_ref().map(|text| Fragment::from_stringified(text, MEMBER_DEPTH)).transpose()?,
            );
        }
        members.set("identities", identities.collect::<Result<Json>>()?);
        for list in List::ALL {
            members.set(list.name(), bindings.list(list).iter().collect::<Json>());
        }
        members.set("threads", records.collect::<Result<Json>>()?);
        for (_, member) in
            members.iter_mut().filter(|(_, it)| !matches!(it, Json::Fragment(_) | Json::Undefined))
        {
            *member = Fragment::from_value(member, MEMBER_DEPTH)?.into();
        }
        Ok(Self::new(Ok(members), Some(self)))
    }

    pub fn members(&self) -> Result<&Object> {
        self.members.as_ref().map_err(Clone::clone)
    }

    /// Whether [`Self::content`] will return at once.
    pub fn is_parsed(&self) -> bool {
        self.members.is_err() || self.content.get().is_some()
    }

    pub fn content(&self) -> Result<&Content> {
        let members = self.members()?;
        Ok(self.content.get_or_init(|| {
            let version = members.get("version").expand().as_number();
            let (bindings, is_lossy) = match &self.inherited {
                Some(inherited) => inherited.clone(),
                None if version == Some(VERSION) => read_bindings(members),
                None => (Arc::default(), true),
            };
            let hints = read_follower_hints(&members.get("liveRoster").expand()).unwrap_or_default();
            Content { bindings, follower_hints: Arc::new(hints), version, is_lossy }
        }))
    }

    /// Whether both would be written alike, but for the time of writing.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        fn texts(members: &Object) -> impl Iterator<Item = (&JsString, Option<&str>)> {
            let members = members.defined().filter(|(key, _)| *key != "writtenAtMs");
            members.map(|(key, member)| (key, member.as_fragment().and_then(|text| text.canonical().ok())))
        }
        matches!((&self.members, &other.members), (Ok(left), Ok(right)) if texts(left).eq(texts(right)))
    }

    /// Whether replacing this file with `next` destroys something that was never understood.
    pub fn is_partly_lost_to(&self, next: &Self) -> bool {
        let (Ok(members), Ok(next)) = (&self.members, &next.members) else { return true };
        let is_dropped =
            |key: &JsString| next.get(key).is_undefined() && !STATUS_MEMBERS.iter().any(|it| key == *it);
        // What this process printed itself is not parsed, and held nothing that it did not know.
        self.content
            .get()
            .is_some_and(|content| content.is_lossy || members.defined().any(|(key, _)| is_dropped(key)))
    }
}

/// Also returns whether anything had to be left out.
fn read_bindings(members: &Object) -> (Arc<Bindings>, bool) {
    let member = |name: &str| members.get(name).expand();
    let mut is_lossy = false;
    let mut read_list = |name: &str, read: &dyn Fn(&Object) -> Option<Object>| {
        let list = member(name);
        let stored = list.as_array().unwrap_or_default();
        let mut entries = Vec::with_capacity(stored.len());
        for (stored, entry) in
            stored.iter().filter_map(|it| it.as_object().and_then(|it| Some((it, read(it)?))))
        {
            is_lossy |= normalize::drops_a_member(stored, &entry);
            entries.push(entry);
        }
        is_lossy |= entries.len() < stored.len() || (list.is_truthy() && list.as_array().is_none());
        entries
    };
    let mut bindings = Bindings::default();
    if let Some(bot) = member("bot").as_object() {
        bindings.bot = normalize::bot(bot);
    }
    for list in List::ALL {
        *bindings.list_mut(list) = read_list(list.name(), &|stored| normalize::entry(list, stored));
    }
    for identity in read_list("identities", &normalize::identity) {
        bindings.identities.insert(identity.get("profileKey").to_text(), Arc::new(Printed::new(identity)));
    }
    let records = read_list("threads", &normalize::record).into_iter().flat_map(Record::new);
    for record in records.filter(|record| record.status != Status::Ended) {
        is_lossy |= bindings.records.insert(record.key.clone(), Arc::new(record)).is_some();
    }
    for record in bindings.records.clone().values() {
        bindings.remember_identity(record);
    }
    (Arc::new(bindings), is_lossy)
}

fn read_follower_hints(roster: &Json) -> Option<HashMap<TargetKey, Object>> {
    let hint = |follower: &Json| {
        let (follower, target) = (follower.as_object()?, follower.as_object()?.object("target")?);
        target.number("chatId")?;
        let name = target.string("threadName").or_else(|| follower.string("threadName"));
        let hint = Object::default()
            .with_defined(
                "slot",
                normalize::slot(target, "slot").or_else(|| normalize::slot(follower, "slot")),
            )
            .with_defined("threadName", name.and_then(JsString::non_empty));
        Some((Target::of(follower).to_key(), hint))
    };
    Some(roster.as_object()?.get("busFollowers").as_array()?.iter().filter_map(hint).collect())
}
