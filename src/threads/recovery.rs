//! The provision recovery file. A leader that creates a topic and then loses the lease may not write
//! the thread file, so it notes the topic here for its successor.

use std::path::Path;
use std::sync::Arc;

use super::bindings::{Bindings, List};
use super::record::Target;
use crate::error::{Error, Result};
use crate::file::{Access, CachedFile, Contents, Document, Snapshot, UsersData, damaged, suffixed};
use crate::guard::{self, GuardHost, GuardOptions, with_guard};
use crate::json::{Json, Object, is_integer};
use crate::object;

/// The notes by provision id; `None` for a file that does not hold an object. A file past a limit
/// may be whole, so it is an error and not damage.
pub struct Recoveries(Result<Option<Object>>);

impl Document for Recoveries {
    const ACCESS: Access = Access::Shared;

    fn absent() -> Self {
        Self(Ok(Some(Object::default())))
    }

    fn parse(contents: &Contents, path: &Path, _: Option<&Self>) -> Self {
        Self(match Json::parse(&contents.text()) {
            Err(Error::Syntax(_)) => Ok(None),
            parsed => parsed.map(Json::into_object).map_err(|error| error.at(path)),
        })
    }

    fn users_data(&self) -> Option<UsersData> {
        Some(UsersData::of([self.0.as_ref().ok()?.as_ref()?.to_line().ok()?]))
    }
}

pub fn file_for(thread_file: &Path) -> CachedFile<Recoveries> {
    CachedFile::new(suffixed(thread_file, ".provision-recovery.json"))
}

/// An id alone could be a successor's new attempt.
fn is_same_attempt(left: &Object, right: &Object) -> bool {
    ["instanceId", "profileKey", "leaderEpoch"].iter().all(|key| left.get(key) == right.get(key))
}

/// Gives a pending provision its topic. Returns whether the provision was there.
pub fn attach_target(bindings: &mut Arc<Bindings>, attempt: &Object, target: &Json) -> bool {
    let is_attempt = |known: &Object| known.get("id") == attempt.get("id") && is_same_attempt(known, attempt);
    let Some(at) = bindings.list(List::Provisions).iter().position(is_attempt) else { return false };
    attach_target_at(bindings, at, target);
    true
}

fn attach_target_at(bindings: &mut Arc<Bindings>, at: usize, target: &Json) {
    let provision = &mut Arc::make_mut(bindings).list_mut(List::Provisions)[at];
    provision.set("target", target);
    provision.set("status", "ambiguous");
}

impl Recoveries {
    pub fn apply_to(&self, bindings: &mut Arc<Bindings>) {
        let Ok(Some(notes)) = &self.0 else { return };
        let noted = |provision: &Object| {
            let note = notes.get(provision.string("id")?).as_object()?;
            Target::of(note).thread_id.filter(|id| is_integer(*id))?;
            is_same_attempt(provision, note).then(|| note.get("target"))
        };
        for at in 0..bindings.list(List::Provisions).len() {
            if let Some(target) = noted(&bindings.list(List::Provisions)[at]) {
                attach_target_at(bindings, at, target);
            }
        }
    }
}

/// Adds a note, and returns the version of the file that has it.
pub fn record(
    file: &CachedFile<Recoveries>,
    host: &dyn GuardHost,
    provision: &Object,
    target: &Json,
) -> Result<Arc<Snapshot<Recoveries>>> {
    let id = provision
        .string("id")
        .ok_or_else(|| Error::Argument("A pending provision needs an id.".to_owned()))?;
    let note = object! { "instanceId": provision.get("instanceId") }
        .with_defined("profileKey", provision.get("profileKey").if_truthy())
        .with_defined("leaderEpoch", provision.get("leaderEpoch"))
        .with("target", target);
    with_guard(&guard::path_for(file.path()), GuardOptions::new(host), || {
        let snapshot = file.read()?;
        let notes = snapshot.document.0.clone()?;
        if let (None, Some(contents)) = (&notes, &snapshot.contents) {
            damaged::keep_copy(file.path(), &contents.bytes)?;
        }
        let mut notes = notes.unwrap_or_default();
        notes.set(id.clone(), note);
        let text = notes.to_file_text().map_err(|error| error.at(file.path()))?;
        file.stage(text, Recoveries(Ok(Some(notes))))?.publish()?.settle()
    })
}
