//! One profile's threads, from its thread file or from the `workspace` section of the version-2 state.

use std::path::Path;

use serde::Deserialize;

use super::leader::{Leader, is_instance_alive};
use super::problem::Fault;
use super::report::ThreadReport;
use crate::error::Result;
use crate::file::CachedFile;
use crate::json::{self, JsString, Json, Lenient, Object};
use crate::threads::bindings::{Bindings, List};
use crate::threads::record::Record;
use crate::threads::recovery;
use crate::threads::thread_file::ThreadFile;

#[derive(Default)]
pub struct Threads {
    pub reports: Vec<ThreadReport>,
    pub faults: Vec<Fault>,
}

/// What pi-telegram adds from 0.45: a folder's thread, which stays while no Pi runs there.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WorkspaceThread {
    cwd: JsString,
    target: WorkspaceTarget,
    slot: Option<JsString>,
    manual_thread_name: Option<JsString>,
    display_title: Option<JsString>,
    thread_name: Option<JsString>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WorkspaceTarget {
    chat_id: f64,
    thread_id: f64,
}

impl Threads {
    pub fn of_file(path: &Path, leader: Option<&Leader>) -> Result<Self> {
        let snapshot = CachedFile::<ThreadFile>::new(path.to_owned()).read()?;
        let content = snapshot.document.content()?;
        let mut bindings = content.bindings.clone();
        if let Ok(notes) = recovery::file_for(path).read() {
            notes.document.apply_to(&mut bindings);
        }
        let workspaces = snapshot.document.members()?.get("workspaceBindings");
        let mut threads = Self::of(&bindings, workspaces, leader, true);
        match content.newer_version() {
            Some(version) => threads.faults.push(Fault::NewerFile { version }),
            // A release with Workspaces keeps its own thread store, which knows more than ours.
            None if content.is_lossy && workspaces.is_undefined() => {
                threads.faults.push(Fault::PartlyReadThreads)
            }
            None => {}
        }
        Ok(threads)
    }

    pub fn of_section(section: &Json, leader: Option<&Leader>) -> Self {
        let members = section.expand().into_object().unwrap_or_default();
        let workspaces = members.get("workspaceBindings").clone();
        let file = ThreadFile::new(Ok(members), None);
        file.content()
            .map(|content| Self::of(&content.bindings, &workspaces, leader, false))
            .unwrap_or_default()
    }

    fn of(bindings: &Bindings, workspaces: &Json, leader: Option<&Leader>, is_in_thread_file: bool) -> Self {
        let mut reports: Vec<_> = bindings.records.values().map(|record| describe(record)).collect();
        let workspaces: Vec<Lenient<WorkspaceThread>> = json::from_value(workspaces).unwrap_or_default();
        workspaces.into_iter().filter_map(|thread| thread.0).for_each(|thread| thread.add_to(&mut reports));
        reports.sort_by(|left, right| left.slot.cmp(&right.slot));

        let cut_off =
            bindings.list(List::Provisions).iter().filter(|provision| is_cut_off(provision, leader));
        let to_fault = |provision: &Object| Fault::CutOffProvision {
            id: provision.get("id").to_text().to_string(),
            owner: provision.get("profileKey").or(provision.get("instanceId")).to_text().to_string(),
            is_in_thread_file,
        };
        Self { reports, faults: cut_off.map(to_fault).collect() }
    }
}

fn describe(record: &Record) -> ThreadReport {
    ThreadReport {
        slot: record.slot.as_ref().map(JsString::to_string),
        name: record.fields().text("threadName").map(JsString::to_string),
        status: record.fields().get("status").to_text().to_string(),
        chat_id: record.target.chat_id,
        thread_id: record.target.thread_id,
        owner: record.key.to_string(),
        owner_alive: record.instance_id.as_ref().and_then(is_instance_alive),
    }
}

/// One that knows its topic is taken up by its owner, and one with an end expires.
fn is_cut_off(provision: &Object, leader: Option<&Leader>) -> bool {
    let is_in_flight = || leader.is_some_and(|leader| leader.is_in_term(provision.get("leaderEpoch")));
    provision.get("target").is_undefined()
        && (provision.one_of("status", &["ambiguous"]).is_some()
            || (provision.get("expiresAtMs").is_undefined() && !is_in_flight()))
}

impl WorkspaceThread {
    /// A thread that a Pi is in has a record too, but only the Workspace knows the title that the user sees.
    fn add_to(self, reports: &mut Vec<ThreadReport>) {
        let (chat_id, thread_id) = (Some(self.target.chat_id), Some(self.target.thread_id));
        let name =
            self.manual_thread_name.or(self.display_title).or(self.thread_name).map(|name| name.to_string());
        match reports.iter_mut().find(|report| (report.chat_id, report.thread_id) == (chat_id, thread_id)) {
            Some(report) => report.name = name.or(report.name.take()),
            None => reports.push(ThreadReport {
                slot: self.slot.map(|slot| slot.to_string()),
                name,
                status: "dormant".into(),
                chat_id,
                thread_id,
                owner: format!("cwd:{}", self.cwd),
                owner_alive: None,
            }),
        }
    }
}
