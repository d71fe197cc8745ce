//! The order of writes, flushes and renames in every operation.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use super::memory_or_temp;
use super::operations::{self, IN_A_HOST, Operation};
use crate::file::{intercept, parent};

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
