use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::publish::{Flush, StagedFile};
use super::*;
use crate::error::Error;

/// Reads `path` while `meddle` runs just ahead of each of the first `times` reads.
fn read_during(path: &Path, mut times: usize, meddle: fn(&Path)) -> crate::error::Result<Vec<u8>> {
    let target = path.to_owned();
    let hook = move |syscall, _: &[&Path]| {
        if syscall == "read" && times > 0 {
            times -= 1;
            meddle(&target);
        }
        Ok(())
    };
    intercept::with_hook(hook, || read(path, Access::Shared, 100)).map(|contents| contents.bytes)
}

#[test]
fn a_read_never_gives_part_of_a_write_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let grow = |path: &Path| fs::write(path, [fs::read(path).unwrap(), b"+".to_vec()].concat()).unwrap();
    fs::write(&path, "a").unwrap();
    assert_eq!(read_during(&path, 2, grow).unwrap(), b"a++");
    assert!(matches!(read_during(&path, usize::MAX, grow), Err(Error::Unsteady(_))));
}

#[test]
fn a_read_that_races_a_replacement_gives_the_old_version() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    fs::write(&path, "old").unwrap();
    let replace = |path: &Path| {
        fs::write(suffixed(path, ".new"), "newer").unwrap();
        fs::rename(suffixed(path, ".new"), path).unwrap();
    };
    assert_eq!(read_during(&path, 1, replace).unwrap(), b"old");
}

#[test]
fn a_private_file_has_one_name_and_no_other_readers() {
    let folder = tempfile::tempdir().unwrap();
    let (path, other) = (folder.path().join("file"), folder.path().join("other"));
    StagedFile::write(&path, &path, b"secret", Flush::Unneeded).unwrap().publish().unwrap();
    let is_refused = || matches!(read(&path, Access::Private, 100), Err(Error::NotPrivate(_)));
    assert!(!is_refused());
    fs::hard_link(&path, &other).unwrap();
    assert!(is_refused());
    fs::remove_file(&other).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    assert!(is_refused());
}

#[test]
fn a_write_follows_a_chain_of_links_to_a_missing_file_but_not_a_loop() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    [("b", "a"), ("c", "b"), ("loop", "loop")].iter().for_each(|(to, link)| symlink(to, at(*link)).unwrap());
    let target = resolve_link(&at("a")).unwrap();
    StagedFile::write(&target, &target, b"new", Flush::Unneeded).unwrap().publish().unwrap();
    assert_eq!(fs::read(at("c")).unwrap(), b"new");
    assert!(at("a").is_symlink() && at("b").is_symlink());
    assert_eq!(resolve_link(&at("loop")).unwrap_err().code(), Some("ELOOP"));
}

#[test]
fn damaged_copies_are_bounded_and_junk_never_pushes_out_the_oldest() {
    let folder = tempfile::tempdir().unwrap();
    let base = folder.path().join("file");
    for byte in [0, 0, 1, 2, 3, 4, 5, 6, 7, 7] {
        damaged::keep_copy(&base, &[byte]).unwrap();
    }
    let kept = damaged::copies(&base).unwrap().into_iter().flat_map(|(_, path)| fs::read(path).unwrap());
    assert_eq!(kept.collect::<Vec<_>>(), [0, 4, 5, 6, 7]);
}
