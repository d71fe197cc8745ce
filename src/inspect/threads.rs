//! One profile's threads, from its thread file or from the `workspace` section of the version-2 state.

use std::path::Path;

use serde::Deserialize;

use super::leader::{Leader, is_instance_alive};
use super::problem::Fault;
use super::report::ThreadReport;
use crate::error::{Error, Result};
use crate::file::CachedFile;
use crate::json::{self, JsString, Json, Lenient};
use crate::threads::entries::{Provision, ProvisionStatus};
use crate::threads::owner::filled;
use crate::threads::record::Record;
use crate::threads::recovery::RecoveryFile;
use crate::threads::table::Threads as Table;
use crate::threads::thread_file::{ThreadFile, skim};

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
        let text = snapshot.contents.as_ref().map(|contents| contents.text());
        let root = text
            .map(|text| Json::parse(&text))
            .transpose()
            .map_err(|error| error.at(path))?
            .unwrap_or_default();
        let workspaces = workspaces_in(&root);
        let (mut table, fault) = match snapshot.document.content() {
            Err(Error::NewerThreadFile { version, .. }) => {
                (Default::default(), Some(Fault::NewerFile { version }))
            }
            // A release with Workspaces keeps its own thread store, which knows more than ours.
            _ if !workspaces.is_undefined() => (skim(&root).into(), None),
            Ok(content) => (content.threads.clone(), content.is_lossy.then_some(Fault::PartlyReadThreads)),
            Err(error) => return Err(error),
        };
        _ = RecoveryFile::beside(path).apply_to(&mut table);
        let mut threads = Self::of(&table, workspaces, leader, true);
        threads.faults.extend(fault);
        Ok(threads)
    }

    pub fn of_section(section: &Json, leader: Option<&Leader>) -> Self {
        let section = section.expand();
        Self::of(&skim(&section), workspaces_in(&section), leader, false)
    }

    fn of(table: &Table, workspaces: &Json, leader: Option<&Leader>, is_in_thread_file: bool) -> Self {
        let mut reports: Vec<_> = table.records.iter().map(|record| describe(record)).collect();
        let workspaces: Vec<Lenient<WorkspaceThread>> = json::from_value(workspaces).unwrap_or_default();
        workspaces.into_iter().filter_map(|thread| thread.0).for_each(|thread| thread.add_to(&mut reports));
        reports.sort_by(|left, right| left.slot.cmp(&right.slot));

        let cut_off = table.provisions.iter().filter(|provision| is_cut_off(provision, leader));
        let to_fault = |provision: &Provision| Fault::CutOffProvision {
            id: provision.id.to_string(),
            owner: provision.profile_key.as_ref().unwrap_or(&provision.instance_id).to_string(),
            is_in_thread_file,
        };
        Self { reports, faults: cut_off.map(to_fault).collect() }
    }
}

fn workspaces_in(root: &Json) -> &Json {
    root.as_object().map_or(&Json::Undefined, |members| members.get("workspaceBindings"))
}

fn describe(record: &Record) -> ThreadReport {
    ThreadReport {
        slot: record.slot.as_ref().map(JsString::to_string),
        name: filled(&record.thread_name).map(JsString::to_string),
        status: json::to_value(&record.status)
            .and_then(|status| json::from_value(&status))
            .unwrap_or_default(),
        chat_id: Some(record.target.chat_id),
        thread_id: Some(record.target.thread_id),
        owner: record.key.to_string(),
        owner_alive: record.instance_id.as_ref().and_then(is_instance_alive),
    }
}

/// One that knows its topic is taken up by its owner, and one with an end expires.
fn is_cut_off(provision: &Provision, leader: Option<&Leader>) -> bool {
    let epoch =
        provision.leader_epoch.as_ref().and_then(|epoch| json::to_value(epoch).ok()).unwrap_or_default();
    let is_in_flight = || leader.is_some_and(|leader| leader.is_in_term(&epoch));
    provision.target.is_none()
        && (provision.status == Some(ProvisionStatus::Ambiguous)
            || (provision.expires_at_ms.is_none() && !is_in_flight()))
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
