//! The version-1 thread file: reading a table from it, and printing one into it.
//!
//! A value of the wrong type makes the whole file an error. pi-telegram skips the entry instead, and so
//! forgets a topic at its next write.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::entries::{Bot, Provision};
use super::record::Record;
use super::table::Threads;
use crate::error::{Error, Result};
use crate::file::{Access, Document, UsersData};
use crate::json::{self, Fragment, Lenient, Value};

const VERSION: f64 = 1.0;

/// The root's members that describe one write. Each write replaces them all.
const HEAD_MEMBERS: [&str; 6] = ["version", "source", "writtenAtMs", "runtime", "liveRoster", "diagnostics"];

/// The host's description of itself, each part as `JSON.stringify(part, null, 2)`.
#[derive(Default)]
#[napi_derive::napi(object, object_to_js = false)]
pub struct StatusTexts {
    pub runtime: Option<String>,
    pub live_roster: Option<String>,
    pub diagnostics: Option<String>,
}

#[derive(Deserialize)]
struct Head {
    version: f64,
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Root<'a> {
    version: f64,
    source: &'static str,
    written_at_ms: f64,
    bot: &'a Bot,
    runtime: Option<Arc<Fragment>>,
    live_roster: Option<Arc<Fragment>>,
    diagnostics: Option<Arc<Fragment>>,
    #[serde(flatten)]
    lists: &'a Threads,
}

#[derive(Default)]
pub struct ThreadFile {
    pub threads: Arc<Threads>,
    /// Whether an entry was left out: an owner's second record, or one with an empty id.
    pub is_lossy: bool,
    pub(super) roster: Option<Arc<Fragment>>,
    /// Whether this process printed the file. An equal table that was parsed can have other undefined keys.
    is_printed: bool,
}

impl Document for ThreadFile {
    const ACCESS: Access = Access::Shared;

    fn parse(text: &str, path: &Path, _: &Self) -> Result<Self> {
        let stored = json::from_text::<Threads>(text);
        // The version is judged first, because a newer file may have another shape.
        let version = stored.as_ref().ok().and_then(|stored| stored.unknown.get("version")?.as_f64());
        match version.map_or_else(|| json::from_text(text).map(|Head { version }| version), Ok)? {
            VERSION => {}
            version @ VERSION.. => return Err(Error::NewerThreadFile { path: path.to_owned(), version }),
            _ => return Err(Error::shape("version", "expected 1")),
        }
        let mut stored = stored?;
        if !stored.records.iter().all(|record| record.names_an_owner()) {
            return Err(Error::shape("threads", "missing field `owner`"));
        }
        let [.., roster, _] = HEAD_MEMBERS.map(|name| Arc::make_mut(&mut stored.unknown).shift_remove(name));
        let expected = stored.count_entries();
        let threads = stored.tidied();
        Ok(Self {
            is_lossy: threads.count_entries() < expected,
            threads: threads.into(),
            roster: roster.map(|roster| Fragment::from_value(&roster, 1)).transpose()?,
            is_printed: false,
        })
    }

    fn users_data(&self) -> Option<UsersData> {
        let threads = &self.threads;
        let is_empty = **threads == Threads { bot: threads.bot.clone(), ..Threads::default() };
        Some(if is_empty { UsersData::NONE } else { UsersData::of([json::to_compact(threads).ok()?]) })
    }
}

impl ThreadFile {
    /// What a load would read from the output of [`print`].
    pub(super) fn printed(threads: &Threads, status: &StatusTexts, previous: Option<&Self>) -> Result<Self> {
        // Most writes change only the status. Sharing the table then spares JavaScript from fetching it again.
        let loaded = threads.clone().tidied();
        let unchanged =
            previous.filter(|old| old.is_printed).map(|old| &old.threads).filter(|old| ***old == loaded);
        let threads = unchanged.cloned().unwrap_or_else(|| loaded.into());
        Ok(Self { threads, is_lossy: false, roster: part(&status.live_roster)?, is_printed: true })
    }
}

fn part(text: &Option<String>) -> Result<Option<Arc<Fragment>>> {
    text.as_ref().map(|text| Fragment::from_stringified(text, 1)).transpose()
}

pub(super) fn print(threads: &Threads, status: &StatusTexts, now_ms: f64) -> Result<Vec<u8>> {
    json::to_file(&Root {
        version: VERSION,
        source: "snapshot",
        written_at_ms: now_ms,
        bot: &threads.bot,
        runtime: part(&status.runtime)?,
        live_roster: part(&status.live_roster)?,
        diagnostics: part(&status.diagnostics)?,
        lists: threads,
    })
}

/// A printed file from its fifth line on. The fourth has `writtenAtMs`, and those before it never change.
pub(super) fn after_its_time(file: &[u8]) -> Option<&[u8]> {
    file.splitn(5, |byte| *byte == b'\n').nth(4)
}

/// The records and provisions that a later release's own store wrote, in a thread file or a Workspace section.
/// What cannot be read is passed over, so the result is for showing and must never be written back.
pub fn skim(root: &Value) -> Threads {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Lists {
        threads: Vec<Lenient<Arc<Record>>>,
        pending_provisions: Vec<Lenient<Provision>>,
    }
    let lists: Lists = json::from_value(root).unwrap_or_default();
    let records = lists.threads.into_iter().filter_map(|it| it.0).filter(|it| it.names_an_owner()).collect();
    let provisions = lists.pending_provisions.into_iter().filter_map(|it| it.0).collect();
    Threads { records, provisions, ..Threads::default() }.tidied()
}

/// The guard that the addon holds while it replaces the thread file at `target`; pi-telegram does not take
/// it. Its name has `.commit` added, because a caller's `commitPersist` may already hold the file's usual
/// guard.
pub fn commit_guard(target: &Path) -> std::path::PathBuf {
    crate::guard::path_for(&crate::file::suffixed(target, ".commit"))
}
