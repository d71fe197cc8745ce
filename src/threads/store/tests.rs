//! Orders of steps that JavaScript cannot force. `__test__/threads` has the rest.

use super::*;
use crate::faults::Host;
use crate::json;

fn edit_and_persist(store: &Arc<Store>, edit: impl FnOnce(&mut Threads)) {
    store.edit(|threads| {
        edit(threads);
        Some(())
    });
    let staged = store.draft(Default::default(), 0.0).unwrap().stage().unwrap().unwrap();
    staged.commit(&Host).unwrap().unwrap().settle().unwrap();
}

fn add(id: &str) -> impl FnOnce(&mut Threads) {
    let text = format!(r#"{{"id":"{id}","owner":"leader","instanceId":"1","startedAtMs":1}}"#);
    move |threads| threads.put_provision(json::from_text(&text).unwrap())
}

#[test]
fn a_slow_persist_of_nothing_does_not_pass_a_peers_entry_off_as_ours() {
    let folder = tempfile::tempdir().unwrap();
    let [ours, peer] = [(); 2].map(|()| Arc::new(Store::new(folder.path().join("state.json"))));
    edit_and_persist(&ours, add("first"));
    let slow = ours.draft(Default::default(), 0.0).unwrap();
    edit_and_persist(&peer, add("theirs"));
    ours.load(UnsavedEdits::Keep, || Ok(0.0)).unwrap();
    assert!(slow.stage().unwrap().is_none());

    edit_and_persist(&peer, |threads| _ = threads.remove_provision(&"theirs".into()));
    edit_and_persist(&ours, add("last"));
    assert_eq!(Vec::from_iter(ours.threads().provisions.iter().map(|it| &*it.id)), ["first", "last"]);
}
