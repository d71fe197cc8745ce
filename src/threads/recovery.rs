//! The provision recovery file. A leader that creates a topic and then loses the lease may not write
//! the thread file, so it notes the topic here for its successor.
//!
//! Notes are never removed. They have no date, and pi-telegram can write a provision back from its memory
//! after it has left the thread file, so nothing shows that a note is no longer needed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::entries::{Provision, ProvisionStatus, Target};
use super::table::Threads;
use crate::error::{Error, Result};
use crate::file::{Access, CachedFile, Document, UsersData, damaged, suffixed};
use crate::guard::{self, GuardHost, GuardOptions, with_guard};
use crate::json::{self, Fragment, JsString, Members, Outline, filled};
use crate::lease_entry::Epoch;

#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Note {
    instance_id: JsString,
    profile_key: Option<JsString>,
    leader_epoch: Option<Epoch>,
    target: Target,
}

impl Note {
    /// Gives the provision its topic. The instance, owner and term must match as well as the id, because a
    /// successor's new attempt could have the same id.
    fn apply_to(&self, id: &JsString, threads: &mut Arc<Threads>) -> bool {
        let is_noted = |it: &Provision| {
            (&it.id, &it.instance_id, &it.profile_key, &it.leader_epoch)
                == (id, &self.instance_id, &self.profile_key, &self.leader_epoch)
        };
        if !threads.provisions.iter().any(is_noted) {
            return false;
        }
        for it in Arc::make_mut(threads).provisions.iter_mut().filter(|it| is_noted(it)) {
            (it.target, it.status) = (Some(self.target.clone()), Some(ProvisionStatus::Ambiguous));
        }
        true
    }
}

/// The notes by provision id. A file that does not parse is damaged, unless it is past a limit and so may be whole.
#[derive(Clone, Default, Serialize)]
pub struct Notes(Members<Arc<Fragment>>);

impl Document for Notes {
    const ACCESS: Access = Access::Shared;

    fn parse(text: &str, _: &Path, _: &Self) -> Result<Self> {
        let notes = Outline::parse(text, 1)?.members.ok_or_else(|| Error::shape("", "expected an object"))?;
        notes.try_map(|_, note| Ok(Fragment::from_file(note, 1))).map(Self)
    }

    fn users_data(&self) -> Option<UsersData> {
        Some(UsersData::of([json::to_file(self).ok()?]))
    }
}

impl Notes {
    /// Gives each pending provision the topic that was noted for it.
    pub fn apply_to(&self, threads: &mut Arc<Threads>) -> Result<()> {
        for (id, note) in self.0.iter() {
            let is_awaited = || threads.provisions.iter().any(|it| it.id == *id && it.target.is_none());
            match json::from_text::<Note>(note.source()) {
                Ok(note) => _ = note.apply_to(id, threads),
                // A provision is waiting for this note, so skipping it would lose the topic.
                Err(error) if is_awaited() => return Err(error),
                Err(_) => {}
            }
        }
        Ok(())
    }
}

pub fn path_for(thread_file: &Path) -> PathBuf {
    suffixed(thread_file, ".provision-recovery.json")
}

pub struct RecoveryFile(CachedFile<Notes>);

impl RecoveryFile {
    pub fn beside(thread_file: &Path) -> Self {
        Self(CachedFile::new(path_for(thread_file)))
    }

    pub fn apply_to(&self, threads: &mut Arc<Threads>) -> Result<()> {
        // Without its note, a provision in flight would be given up, and its topic created again. The rest
        // of the table is whole without the notes.
        let is_in_flight =
            |it: &Provision| it.target.is_none() && it.status != Some(ProvisionStatus::Ambiguous);
        let is_needed = threads.provisions.iter().any(is_in_flight);
        let snapshot = match self.0.read() {
            Err(Error::Io { .. }) if !is_needed => return Ok(()),
            read => read?,
        };
        match snapshot.document() {
            Ok(notes) => notes.apply_to(threads).map_err(|error| error.at(self.0.path())),
            Err(error) if is_needed && error.is_past_a_limit() => Err(error),
            Err(_) => Ok(()),
        }
    }

    /// Adds a note to the file. Returns a function that applies it to a table, and says whether it matched.
    pub fn add(
        &self,
        host: &dyn GuardHost,
        provision: Provision,
        target: Target,
    ) -> Result<impl Fn(&mut Arc<Threads>) -> bool> {
        let Provision { id, instance_id, profile_key, leader_epoch, .. } = provision;
        let mut note = Note { instance_id, profile_key: filled(&profile_key).cloned(), leader_epoch, target };
        let path = self.0.path();
        let published = with_guard(&guard::path_for(path), GuardOptions::new(host), || {
            let snapshot = self.0.read()?;
            let mut notes = match (snapshot.document(), &snapshot.contents) {
                (Err(error), Some(contents)) if !error.is_past_a_limit() => {
                    damaged::keep_copy(path, &contents.bytes).map(|_| Notes::default())?
                }
                (notes, _) => notes?.clone(),
            };
            notes.0.set(&id, Some(Fragment::from_value(&note, 1)?));
            let bytes = json::to_file(&notes).map_err(|error| error.at(path))?;
            self.0.stage(bytes, notes)?.publish()
        })?;
        published.settle()?;
        note.profile_key = profile_key;
        Ok(move |threads: &mut Arc<Threads>| note.apply_to(&id, threads))
    }
}
