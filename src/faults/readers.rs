//! Everything that reads a file, on files in which a few bytes have been changed.

use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;

use super::{Host, ONE_ATTEMPT, memory_or_temp, operations, seeded};
use crate::error::Error;
use crate::guard::{GuardOptions, with_guard};
use crate::owner_lock::OwnerLockRecord;

type Edit = (Index, usize, Vec<u8>);

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let tokens = ["", "-", "0", ".5", "e999", "\"", "\\ud800", "[]", "{}", "null", ",", "}", "\0"];
    let token = prop::sample::select(tokens.to_vec()).prop_map(|token| token.as_bytes().to_vec());
    let added = prop_oneof![4 => token, 1 => prop::collection::vec(any::<u8>(), 1..3)];
    prop::collection::vec((any::<Index>(), 0..3_usize, added), 1..3)
}

fn edited(mut bytes: Vec<u8>, edits: Vec<Edit>) -> Vec<u8> {
    for (at, removed, added) in edits {
        let at = at.index(bytes.len());
        bytes.splice(at..(at + removed).min(bytes.len()), added);
    }
    bytes
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn an_operation_that_refuses_a_file_leaves_it_and_no_guard(which in any::<Index>(), edits in edits()) {
        // `refresh` insists on its lease, which an edit may take away.
        let mut all = operations::all();
        all.retain(|operation| operation.old.is_some() && !operation.name.starts_with("refresh"));
        let operation = which.get(&all);
        let scene = operation.set_up_in(&memory_or_temp());
        let bytes = edited(fs::read(&scene.file).unwrap(), edits);
        fs::write(&scene.file, &bytes).unwrap();
        if (operation.run)(&scene.file).is_err() {
            prop_assert_eq!(fs::read(&scene.file).unwrap(), bytes);
        }
        prop_assert!(!scene.guard.exists());
    }

    #[test]
    fn no_owner_file_lets_a_contender_past_a_live_holder(edits in edits()) {
        let folder = tempfile::tempdir().unwrap();
        let guard = folder.path().join("guard");
        let options = GuardOptions { wait: ONE_ATTEMPT, ..GuardOptions::new(&Host) };
        _ = with_guard(&guard, options, || {
            let owner_file = fs::read_dir(&guard).unwrap().next().unwrap().unwrap().path();
            fs::write(&owner_file, edited(fs::read(&owner_file).unwrap(), edits)).unwrap();
            let contended = with_guard(&guard, options, || Ok(()));
            assert!(matches!(contended, Err(Error::GuardTimeout { .. })), "{contended:?}");
            Ok(())
        });
    }

    #[test]
    fn an_owner_lock_record_is_malformed_or_survives_a_rewrite(edits in edits()) {
        let folder = tempfile::tempdir().unwrap();
        let line = br#"{"schemaVersion":1,"token":"token","ownerPid":12345,"ownerBirthIdentity":"linux:678"}"#;
        fs::write(folder.path().join("owner.json"), edited(line.to_vec(), edits)).unwrap();
        match OwnerLockRecord::read(folder.path()) {
            Ok(Some(record)) => {
                prop_assert_eq!(OwnerLockRecord::parse(&crate::json::to_line(&record).unwrap()), Some(record));
            }
            other => prop_assert!(matches!(other, Err(Error::MalformedOwnerLock(_)))),
        }
    }
}
