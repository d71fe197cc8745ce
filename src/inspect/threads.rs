//! One profile's threads, from its thread file or from the `workspace` section of the version-2 state.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use super::leader::{Leader, is_instance_alive};
use super::problem::Fault;
use super::report::ThreadReport;
use crate::file::Snapshot;
use crate::json::{self, JsString, Lenient, Value};
use crate::running;
use crate::threads::entries::{Provision, ProvisionStatus, Target};
use crate::threads::record::Record;
use crate::threads::recovery::{self, Notes};
use crate::threads::table;
use crate::threads::thread_file::{ThreadFile, skim};

pub struct Threads {
    table: Arc<table::Threads>,
    workspaces: Vec<WorkspaceThread>,
    is_lossy: bool,
    is_in_thread_file: bool,
}

/// What pi-telegram adds from 0.45: a folder's thread, which stays while no Pi runs there.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WorkspaceThread {
    cwd: JsString,
    target: Target,
    slot: Option<JsString>,
    manual_thread_name: Option<JsString>,
    display_title: Option<JsString>,
    thread_name: Option<JsString>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Workspaces {
    workspace_bindings: Vec<Lenient<WorkspaceThread>>,
}

impl Threads {
    /// As much as can be read, since a later release may have written it.
    pub fn of_section(section: &Value) -> Self {
        let workspaces = json::from_value(section).map_or(vec![], |it: Workspaces| it.workspace_bindings);
        let workspaces = workspaces.into_iter().filter_map(|thread| thread.0).collect();
        Self { table: skim(section).into(), workspaces, is_lossy: false, is_in_thread_file: false }
    }

    pub fn of_file(path: &Path, file: &Snapshot<ThreadFile>) -> Self {
        let root = file.contents.as_ref().and_then(|contents| json::parse(&contents.text()).ok());
        let mut threads = Self { is_in_thread_file: true, ..Self::of_section(&root.unwrap_or_default()) };
        if let Ok(content) = file.document() {
            (threads.table, threads.is_lossy) = (content.threads.clone(), content.is_lossy);
        }
        _ = Snapshot::<Notes>::look_at(&recovery::path_for(path))
            .and_then(|it| it.document()?.apply_to(&mut threads.table));
        threads
    }

    pub fn faults(&self, leader: Option<&Leader>) -> impl Iterator<Item = Fault> {
        let cut_off = self.table.provisions.iter().filter(move |provision| is_cut_off(provision, leader));
        let to_fault = |provision: &Provision| Fault::CutOffProvision {
            id: provision.id.clone(),
            owner: provision.profile_key.as_ref().unwrap_or(&provision.instance_id).clone(),
            is_in_thread_file: self.is_in_thread_file,
        };
        cut_off.map(to_fault).chain(self.is_lossy.then_some(Fault::PartlyReadThreads))
    }

    pub fn to_reports(&self, running: &[running::ProcessRecord]) -> Vec<ThreadReport> {
        let describe = |record: &Record| ThreadReport {
            slot: text(&record.slot),
            name: text(&record.thread_name).filter(|name| !name.is_empty()),
            status: json::to_value(&record.status)
                .unwrap_or_default()
                .as_str()
                .unwrap_or_default()
                .to_owned(),
            chat_id: record.target.chat_id,
            thread_id: record.target.thread_id,
            owner: record.key.to_string(),
            owner_alive: record.instance_id.as_ref().and_then(|id| is_instance_alive(id, running)),
        };
        let mut reports: Vec<_> = self.table.records.iter().map(Arc::as_ref).map(describe).collect();
        self.workspaces.iter().for_each(|thread| thread.add_to(&mut reports));
        reports.sort_by(|left, right| left.slot.cmp(&right.slot));
        reports
    }
}

fn text(member: &Option<JsString>) -> Option<String> {
    member.as_ref().map(JsString::to_string)
}

/// A provision that knows its topic is taken up by its owner, and one that has an expiry goes by itself.
fn is_cut_off(provision: &Provision, leader: Option<&Leader>) -> bool {
    let is_in_flight = leader.is_some_and(|leader| leader.is_in_term(&provision.leader_epoch));
    provision.target.is_none()
        && (provision.status == Some(ProvisionStatus::Ambiguous)
            || (provision.expires_at_ms.is_none() && !is_in_flight))
}

impl WorkspaceThread {
    /// A thread that a Pi is in has a record too, but only the Workspace knows the title that the user sees.
    fn add_to(&self, reports: &mut Vec<ThreadReport>) {
        let Target { chat_id, thread_id, .. } = self.target;
        let name =
            [&self.manual_thread_name, &self.display_title, &self.thread_name].into_iter().find_map(text);
        match reports.iter_mut().find(|report| (report.chat_id, report.thread_id) == (chat_id, thread_id)) {
            Some(report) => report.name = name.or(report.name.take()),
            None => reports.push(ThreadReport {
                slot: text(&self.slot),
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
