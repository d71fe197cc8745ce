//! The three kinds of state file: what can be wrong with one, and which copy could take its place.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::problem::Fault;
use super::stores::OWNERS;
use crate::error::{Error, Result};
use crate::file::last_good::{self, Kept};
use crate::file::{Contents, Document, Snapshot, parent, resolve_link};
use crate::guard;
use crate::json::{self, Lenient};
use crate::lease::owners::Owners;
use crate::lease_entry::Entry;
use crate::state::{self, Envelope};
use crate::threads::thread_file::{self, ThreadFile};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Owners,
    Threads,
    State,
}

pub trait Checked: Document {
    const KIND: Kind;

    /// Why Pi cannot use all of a file that parses.
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

impl Checked for Owners {
    const KIND: Kind = Kind::Owners;

    fn check(&self) -> Result<()> {
        let entries = self.0.values().flat_map(|stored| stored.text.parse());
        entries
            .filter(|it| it.get("pid").is_some())
            .try_for_each(|it| json::from_value::<Entry>(&it).map(drop))
    }
}

impl Checked for ThreadFile {
    const KIND: Kind = Kind::Threads;
}

impl Checked for Envelope {
    const KIND: Kind = Kind::State;

    fn check(&self) -> Result<()> {
        self.profiles().try_for_each(|(_, profile)| profile.lease().map(drop))
    }
}

impl Kind {
    /// The guards that Pi holds while it replaces the file at `path`, outermost first.
    pub fn guards(self, path: &Path) -> Result<Vec<PathBuf>> {
        match self {
            Self::Owners => guard::paths_for(path),
            Self::Threads => {
                let mut guards = guard::paths_for(&parent(path).join(OWNERS))?;
                guards.push(thread_file::commit_guard(&resolve_link(path)?));
                Ok(guards)
            }
            Self::State => Ok(vec![guard::path_for(&state::runtime_base(path))]),
        }
    }
}

/// One look at a file. Unlike Pi's own reads, it never renews the last-good copy.
pub struct Look<D> {
    pub snapshot: Option<Arc<Snapshot<D>>>,
    pub fault: Option<Fault>,
}

impl<D: Checked> Look<D> {
    pub fn at(path: &Path) -> Self {
        match Snapshot::<D>::look_at(path) {
            Ok(snapshot) => Self { fault: fault_in(&snapshot), snapshot: Some(snapshot) },
            Err(error) => Self { snapshot: None, fault: Some(unreadable(D::KIND, error)) },
        }
    }

    pub fn document(&self) -> Option<&D> {
        self.snapshot.as_ref()?.document().ok()
    }
}

fn unreadable(kind: Kind, error: Error) -> Fault {
    match error {
        Error::Encoding { .. } => Fault::WrongEncoding,
        Error::NotPrivate(_) => Fault::NotPrivate,
        _ if kind == Kind::State && error.code() == Some("ELOOP") => Fault::NotPrivate,
        _ => Fault::Unreadable(error),
    }
}

fn fault_in<D: Checked>(snapshot: &Snapshot<D>) -> Option<Fault> {
    let Err(error) = snapshot.document().and_then(D::check) else {
        return snapshot.is_restored.then_some(Fault::RuinedByPowerCut(D::KIND));
    };
    let contents = snapshot.contents.as_ref()?;
    let known_version = if D::KIND == Kind::State { 2.0 } else { 1.0 };
    Some(match (Head::of(contents), error) {
        _ if is_in_wide_characters(contents) => Fault::WrongEncoding,
        (Err(Error::Syntax(_)), _) | (_, Error::InvalidOwners(_)) => Fault::Damaged(D::KIND),
        (Ok(Head { version: Lenient(Some(version)), .. }), _) if version > known_version => {
            Fault::NewerFile { version }
        }
        // A release with Workspaces keeps its own thread store, which knows more shapes than ours.
        (Ok(Head { workspace_bindings: Some(_), .. }), Error::Shape { .. }) => return None,
        (_, error @ (Error::Shape { .. } | Error::State { .. })) => Fault::Malformed(D::KIND, error),
        (_, error) => Fault::Unreadable(error),
    })
}

/// UTF-32, and UTF-16 with no byte order mark, read as JSON with zeros between its first characters. They
/// are no JSON to Pi, but they must not be removed as damage.
fn is_in_wide_characters(contents: &Contents) -> bool {
    let start: String = contents.text().chars().take(16).collect();
    start.chars().take(4).any(|it| it == '\0') && start.chars().filter(char::is_ascii_graphic).count() > 1
}

/// What says which release wrote a file.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Head {
    pub version: Lenient<f64>,
    workspace_bindings: Option<IgnoredAny>,
}

impl Head {
    pub fn of(contents: &Contents) -> Result<Self> {
        match json::from_text(&contents.text()) {
            Err(Error::Shape { .. }) => Ok(Self::default()),
            head => head,
        }
    }
}

/// The last-good copy, if Pi could use it.
pub fn good_copy<D: Checked>(path: &Path) -> Option<Kept> {
    let check = |copy: &Kept| D::parse(&copy.contents.text(), path, &D::default())?.check();
    last_good::on_offer(path).ok()?.filter(|copy| check(copy).is_ok())
}
