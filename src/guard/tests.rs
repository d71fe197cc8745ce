//! What a transaction costs, counted in file calls.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use super::{GuardOptions, with_guard};
use crate::faults::{Host, memory_or_temp};
use crate::file::intercept;

fn calls_of_a_transaction(guard: &Path) -> Vec<&'static str> {
    let calls = Rc::new(RefCell::new(Vec::new()));
    let seen = calls.clone();
    let hook = move |syscall, _: &[&Path]| {
        seen.borrow_mut().push(syscall);
        Ok(())
    };
    intercept::with_hook(hook, || with_guard(guard, GuardOptions::new(&Host), || Ok(()))).unwrap();
    calls.take()
}

#[test]
fn a_parked_folder_is_neither_made_nor_listed_nor_removed() {
    let agent = tempfile::tempdir_in(memory_or_temp()).unwrap();
    let guard = agent.path().join("tmp/pi-telegram/runtime/state.json.transaction");
    let cheapest = (0..10).map(|_| calls_of_a_transaction(&guard)).min_by_key(Vec::len);
    let (take, release) = (
        ["lstat", "unlink", "open", "flock", "write", "lstat", "lstat", "rename"],
        ["lstat", "lstat", "rename"],
    );
    assert_eq!(cheapest.unwrap(), [&take[..], &release].concat());
}

#[test]
fn a_folder_is_listed_once_a_second_however_many_paths_are_in_it() {
    let (folder, began) = (tempfile::tempdir_in(memory_or_temp()).unwrap(), Instant::now());
    let calls =
        (0..600).flat_map(|turn| calls_of_a_transaction(&folder.path().join(format!("{}", turn % 200))));
    let listings = calls.filter(|call| *call == "scandir").count() as u64;
    assert!((1..=1 + began.elapsed().as_secs()).contains(&listings), "{listings}");
}
