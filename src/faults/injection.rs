//! Fails the Nth file call of each operation, for every N.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::operations::{self, Operation, Scene};
use super::{Host, ONE_ATTEMPT, memory_or_temp};
use crate::error::{Error, Result, StateCode};
use crate::file::{calls, intercept};
use crate::guard::occupant::{Claim, Occupant};
use crate::guard::{GuardOptions, with_guard};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Once,
    /// That system call fails from then on, as `write` does on a full disk.
    SameCallFromThenOn,
    /// As on a disk that has gone away. No clean-up takes effect, so the files are as after a kill.
    EveryCallFromThenOn,
}

/// Returns the system call that failed first, or `None` if there were not that many calls.
fn run_with(
    fault: Fault,
    nth: usize,
    run: impl FnOnce() -> Result<()>,
) -> (Option<&'static str>, Result<()>) {
    let first = Rc::new(Cell::new(None));
    let (failed, mut count) = (first.clone(), 0);
    let hook = move |syscall, paths: &[&Path]| {
        count += 1;
        if count == nth {
            failed.set(Some(syscall));
        }
        let fails = match fault {
            Fault::Once => count == nth,
            Fault::SameCallFromThenOn => failed.get() == Some(syscall),
            Fault::EveryCallFromThenOn => count >= nth,
        };
        if fails { Err(calls::failure("EIO", syscall, paths)) } else { Ok(()) }
    };
    let outcome = intercept::with_hook(hook, run);
    (first.get(), outcome)
}

/// The failure must reach the caller as itself, and never as damage, a lost lease or a busy guard.
fn reports_the_fault(error: &Error) -> bool {
    match error {
        Error::State { code: StateCode::PublicationUnknown, cause: Some(cause), .. }
        | Error::GuardTimeout { cause: Some(cause), .. } => reports_the_fault(cause),
        Error::GuardStranded { errors, .. } => errors.iter().all(reports_the_fault),
        // pi-telegram's word for a guard that cannot be read at its release.
        Error::GuardUnverifiable { .. } => true,
        _ => error.code() == Some("EIO"),
    }
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| [files_under(&path), vec![path]].concat()).collect()
}

fn check(operation: &Operation, fault: Fault) {
    let root = memory_or_temp();
    let clean = operation.set_up_in(&root);
    let old = fs::read(&clean.file).ok();
    (operation.run)(&clean.file).unwrap();
    let new = fs::read(&clean.file).ok();
    assert_ne!(old, new, "{} changes nothing", operation.name);
    let keeps_a_copy = |scene: &Scene| {
        files_under(scene.folder.path())
            .iter()
            .any(|it| *it != scene.file && old.is_some() && fs::read(it).ok() == old)
    };

    let mut refusals = 0;
    for nth in 1.. {
        let scene = operation.set_up_in(&root);
        let (Some(syscall), outcome) = run_with(fault, nth, || (operation.run)(&scene.file)) else { break };
        let case = format!("{}, call {nth} ({syscall}), {fault:?}: {outcome:?}", operation.name);

        let found = fs::read(&scene.file).ok();
        assert!(found == new || (found == old && outcome.is_err()), "neither version: {case}");
        assert!(outcome.as_ref().err().is_none_or(reports_the_fault), "the wrong error: {case}");
        assert!(found == old || keeps_a_copy(&scene) == keeps_a_copy(&clean), "bytes lost: {case}");
        refusals += usize::from(outcome.is_err());

        if fault == Fault::Once {
            let is_temporary = |path: &&PathBuf| path.extension().is_some_and(|it| it == "tmp");
            assert_eq!(files_under(scene.folder.path()).iter().find(is_temporary), None, "{case}");
            // A TypeScript peer would wait for ever on a guard with our PID.
            let claim = Occupant::inspect(&scene.guard).unwrap().map(|occupant| occupant.claim);
            assert!(
                !matches!(claim, Some(Claim::OwnerFile(it)) if it.holder.pid == crate::sys::own_pid()),
                "{case}"
            );
        }
        let options = GuardOptions { wait: ONE_ATTEMPT, ..GuardOptions::new(&Host) };
        with_guard(&scene.guard, options, || Ok(())).unwrap_or_else(|error| panic!("{error}: {case}"));
        if found != new {
            (operation.run)(&scene.file).unwrap_or_else(|error| panic!("{error} on a later try: {case}"));
            assert_eq!(fs::read(&scene.file).ok(), new, "a later try: {case}");
        }
    }
    assert!(refusals >= 3, "{} does not notice its failures", operation.name);
}

#[test]
fn any_call_may_fail_once() {
    operations::all().iter().for_each(|operation| check(operation, Fault::Once));
}

#[test]
fn any_system_call_may_start_to_fail() {
    operations::all().iter().for_each(|operation| check(operation, Fault::SameCallFromThenOn));
}

#[test]
fn the_disk_may_go_away_at_any_call() {
    operations::all().iter().for_each(|operation| check(operation, Fault::EveryCallFromThenOn));
}

#[test]
fn a_rename_that_windows_refuses_for_a_moment_is_retried_for_every_file() {
    for operation in operations::all() {
        let scene = operation.set_up_in(&memory_or_temp());
        let (file, refusals) = (scene.file.clone(), Rc::new(Cell::new(0)));
        let refused = refusals.clone();
        let hook = move |syscall, paths: &[&Path]| {
            if syscall == "rename" && paths[1] == file && refused.replace(refused.get() + 1) == 0 {
                return Err(calls::failure("EPERM", syscall, paths));
            }
            Ok(())
        };
        intercept::with_hook(hook, || (operation.run)(&scene.file)).expect(&operation.name);
        assert_eq!(refusals.get(), 2, "{}", operation.name);
    }
}

#[test]
fn a_panic_releases_the_guard() {
    let folder = tempfile::tempdir().unwrap();
    let guard = folder.path().join("guard");
    let panics = || with_guard::<()>(&guard, GuardOptions::new(&Host), || panic!("in the transaction"));
    assert!(std::panic::catch_unwind(panics).is_err());
    assert_eq!(files_under(folder.path()), [""; 0].map(PathBuf::from));
}
