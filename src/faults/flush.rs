//! The order of writes, flushes and renames in every operation.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::operations::{self, IN_A_HOST, Operation};
use super::{Host, memory_or_temp};
use crate::error::Result;
use crate::file::{calls, intercept, parent};
use crate::threads::store::Store;

/// The calls that decide what a power cut leaves of `file`, and of its last-good copy.
fn steps(operation: &Operation, file: &Path) -> String {
    let seen = Rc::new(RefCell::new(Vec::new()));
    let (record, target, mut opened) = (seen.clone(), file.to_owned(), "");
    let hook = move |syscall, paths: &[&Path]| {
        let is_copy = |path: &Path| path.iter().any(|name| name == "last-good");
        let note = |step| record.borrow_mut().push(step);
        match (syscall, paths) {
            ("open", [path]) if is_copy(path) => opened = "flush copy",
            ("open", [_]) => opened = "flush",
            ("fsync", []) => note(opened),
            ("fsync", [folder]) if *folder == parent(&target) => note("flush folder"),
            ("fsync", [folder]) if is_copy(folder) && folder.extension().is_some() => {
                note("flush its folder")
            }
            ("fsync", [folder]) if folder.ends_with("runtime") => note("flush runtime"),
            ("rename", [_, to]) if *to == target => note("rename"),
            _ => {}
        }
        Ok(())
    };
    intercept::with_hook(hook, || (operation.run)(file).unwrap());
    seen.take().join(", ")
}

/// No scene has a copy yet. A reset leaves no data, and so needs none.
#[test]
fn data_without_a_copy_is_flushed_before_its_rename_and_copied_after_it() {
    for operation in operations::all() {
        let scene = operation.set_up_in(&memory_or_temp());
        let steps = steps(&operation, &scene.file);
        let keeps_the_data =
            ["a takeover", "refresh", "release"].iter().any(|it| operation.name.starts_with(it));
        let expected = match operation.place {
            IN_A_HOST if keeps_the_data => "flush, rename, flush copy, flush its folder, flush folder",
            IN_A_HOST if !operation.name.starts_with("a reset") => {
                "flush, rename, flush folder, flush copy, flush its folder"
            }
            _ if keeps_the_data => "flush, rename",
            _ => "flush, rename, flush folder",
        };
        let is_state = scene.file.ends_with("state.json");
        let expected = expected
            .replace("flush folder", if is_state { "flush runtime, flush folder" } else { "flush folder" });
        assert!(steps.ends_with(&expected), "{}: {steps}", operation.name);
    }
}

#[test]
fn a_heartbeat_is_not_flushed_once_the_data_beside_it_has_a_copy() {
    let in_a_host = |it: &Operation| it.place == IN_A_HOST && it.name.starts_with("refresh");
    let found = operations::all().into_iter().filter(in_a_host).map(|operation| {
        let scene = operation.set_up_in(&memory_or_temp());
        (operation.run)(&scene.file).unwrap();
        std::fs::write(&scene.file, operation.old.as_ref().unwrap()).unwrap();
        steps(&operation, &scene.file)
    });
    assert_eq!(found.collect::<Vec<_>>(), ["rename", "rename"]);
}

/// A write whose folder cannot be flushed has been renamed already, so its retry finds nothing to change.
fn fails_until_the_folder_is_flushed(name: &str, file: &Path, write: impl Fn() -> Result<()>) {
    let without_flushes = || {
        let folder = parent(file).to_owned();
        let hook = move |syscall, paths: &[&Path]| match (syscall, paths) {
            ("fsync", [path]) if *path == folder => Err(calls::failure("EIO", syscall, paths)),
            _ => Ok(()),
        };
        intercept::with_hook(hook, &write).is_ok()
    };
    let outcomes = [without_flushes(), without_flushes(), write().is_ok(), without_flushes()];
    assert_eq!(outcomes, [false, false, true, true], "{name}");
}

#[test]
fn a_retried_write_is_not_acknowledged_unflushed() {
    let changes_data = |it: &Operation| {
        ["the first acquire", "a plain write", "a mutation", "a note"]
            .iter()
            .any(|name| it.name.starts_with(name))
    };
    for operation in operations::all().into_iter().filter(changes_data) {
        let scene = operation.set_up_in(&memory_or_temp());
        fails_until_the_folder_is_flushed(&operation.name, &scene.file, || (operation.run)(&scene.file));
    }
}

#[test]
fn a_retried_persist_is_not_acknowledged_unflushed() {
    for is_same_store in [true, false] {
        let folder = tempfile::tempdir_in(memory_or_temp()).unwrap();
        let file = folder.path().join("threads.json");
        let first = Arc::new(Store::new(file.clone()));
        let provision = crate::json::from_text(operations::PROVISION).unwrap();
        first.edit(|threads| {
            threads.put_provision(provision);
            Some(())
        });
        fails_until_the_folder_is_flushed("a persist", &file, || {
            let is_first = is_same_store || !file.exists();
            let store = if is_first { first.clone() } else { Arc::new(Store::new(file.clone())) };
            let Some(staged) = store.draft(Default::default(), 2000.0)?.stage()? else { return Ok(()) };
            staged.commit(&Host)?.expect("there is no other writer").settle().map(drop)
        });
    }
}
