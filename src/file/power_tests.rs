//! The last-good copy under races and failures. `stress/power.mjs` cuts the power on real file systems.

use std::cell::Cell;
use std::fs::{self, File};
use std::path::Path;
use std::rc::Rc;
use std::time::SystemTime;

use tempfile::TempDir;

use super::*;
use crate::error::Result;
use crate::faults::memory_or_temp;

/// `[data, heartbeat]`, where data of 0 is none.
#[derive(Default)]
struct Pair((u32, u32));

impl Document for Pair {
    const ACCESS: Access = Access::Shared;

    fn parse(text: &str, _: &Path, _: &Self) -> Result<Self> {
        serde_json::from_str(text).map(Self).map_err(|_| crate::error::Error::Syntax(text.into()))
    }

    fn users_data(&self) -> Option<UsersData> {
        Some(UsersData::of(Some(self.0.0).filter(|data| *data != 0)))
    }
}

/// Each call stands for a process of its own, since it shares no cache.
fn open(agent: &Path) -> CachedFile<Pair> {
    CachedFile::new(agent.join("tmp/telegram/file"))
}

fn write(file: &CachedFile<Pair>, data: u32, heartbeat: u32) -> Result<()> {
    file.stage(format!("[{data},{heartbeat}]").into(), Pair((data, heartbeat)))?.publish()?.settle().map(drop)
}

fn agent_with(data: u32) -> TempDir {
    let agent = tempfile::tempdir_in(memory_or_temp()).unwrap();
    write(&open(agent.path()), data, 0).unwrap();
    agent
}

/// The data that is found after a power cut has ruined the file.
fn after_a_cut(agent: &Path) -> u32 {
    let file = open(agent);
    File::create(file.path()).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    file.read().unwrap().document().unwrap().0.0
}

fn copies_in(agent: &Path) -> usize {
    let names = calls::list(&agent.join("pi-telegram-native/last-good/telegram/file")).unwrap();
    names.iter().filter(|name| name.ends_with(".json")).count()
}

/// Runs `body`, with `interrupt` ahead of its `nth` call. Returns whether there were that many.
fn at_call(
    nth: usize,
    interrupt: impl Fn() -> Result<()> + Send + Sync + 'static,
    body: impl FnOnce(),
) -> bool {
    let count = Rc::new(Cell::new(0));
    let counted = count.clone();
    let hook = move |_, _: &[&Path]| {
        counted.set(counted.get() + 1);
        // On another thread, where its own calls are not hooked.
        if counted.get() == nth {
            std::thread::scope(|it| it.spawn(&interrupt).join().unwrap())
        } else {
            Ok(())
        }
    };
    intercept::with_hook(hook, body);
    count.get() >= nth
}

fn flushes_in(body: impl FnOnce()) -> usize {
    let count = Rc::new(Cell::new(0));
    let counted = count.clone();
    let hook = move |syscall, _: &[&Path]| {
        counted.set(counted.get() + usize::from(syscall == "fsync"));
        Ok(())
    };
    intercept::with_hook(hook, body);
    count.get()
}

#[test]
fn a_renewal_that_stalls_at_any_call_never_brings_back_older_data() {
    for later_writes in [&[2][..], &[0], &[2, 3], &[0, 2], &[2, 3, 0]] {
        for nth in 1.. {
            let agent = agent_with(1);
            let (slow, folder) = (open(agent.path()), agent.path().to_owned());
            write(&slow, 1, 1).unwrap();
            let overtake = move || later_writes.iter().try_for_each(|data| write(&open(&folder), *data, 2));
            if !at_call(nth, overtake, || _ = slow.copy_and_flush()) {
                assert!(nth > 15);
                break;
            }
            assert_eq!(Some(&after_a_cut(agent.path())), later_writes.last(), "call {nth}");
        }
    }
}

#[test]
fn a_change_reaches_the_copy_though_another_process_renews_it_meanwhile() {
    for nth in 1.. {
        let agent = agent_with(1);
        let (file, other) = (open(agent.path()), open(agent.path()));
        write(&file, 1, 1).unwrap();
        if !at_call(nth, move || other.copy_and_flush(), || write(&file, 2, 1).unwrap()) {
            break;
        }
        assert_eq!(after_a_cut(agent.path()), 2, "call {nth}");
    }
}

#[test]
fn whichever_call_of_a_change_fails_the_next_heartbeat_cannot_cost_the_data() {
    for nth in 1.. {
        let agent = agent_with(1);
        let file = open(agent.path());
        if !at_call(nth, || Err(calls::failure("EIO", "any", &[])), || _ = write(&file, 2, 0)) {
            break;
        }
        let (data, _) = file.read().unwrap().document().unwrap().0;
        write(&file, data, 1).unwrap();
        assert_eq!(after_a_cut(agent.path()), data, "call {nth}");
    }
}

#[test]
fn copies_do_not_pile_up_while_they_fail_or_after_it() {
    let agent = agent_with(1);
    let file = open(agent.path());
    write(&file, 1, 1).unwrap();
    for failing in ["write", "fsync"].repeat(5) {
        let full = move |syscall, _: &[&Path]| {
            if syscall == failing { Err(calls::failure("ENOSPC", syscall, &[])) } else { Ok(()) }
        };
        intercept::with_hook(full, || file.copy_and_flush()).unwrap_err();
    }
    assert_eq!((copies_in(agent.path()), after_a_cut(agent.path())), (2, 1));
    write(&file, 2, 0).unwrap();
    assert_eq!(copies_in(agent.path()), 1);
}

#[test]
fn only_the_first_heartbeat_after_a_peers_change_is_flushed() {
    let agent = agent_with(1);
    let file = open(agent.path());
    write(&open(agent.path()), 2, 0).unwrap();
    assert_eq!(flushes_in(|| write(&file, 2, 1).unwrap()), 0, "a peer with the addon has made the copy");
    fs::write(file.path(), "[3,1]").unwrap();
    assert_eq!([2, 3].map(|beat| flushes_in(|| write(&file, 3, beat).unwrap())), [4, 0]);
    assert_eq!(after_a_cut(agent.path()), 3);
}

#[test]
fn undoing_a_peers_change_is_a_change_though_the_copy_has_that_data() {
    let agent = agent_with(1);
    let file = open(agent.path());
    write(&file, 1, 1).unwrap();
    fs::write(file.path(), "[22,1]").unwrap();
    assert!(flushes_in(|| write(&file, 1, 2).unwrap()) >= 2);
}

#[test]
fn without_a_place_for_the_copy_every_write_of_data_is_flushed() {
    let agent = agent_with(1);
    let (file, own) = (open(agent.path()), agent.path().join("pi-telegram-native"));
    write(&file, 1, 1).unwrap();
    fs::remove_dir_all(&own).unwrap();
    fs::write(&own, "a file in the folder's place").unwrap();
    let elsewhere = CachedFile::new(agent.path().join("file"));
    assert_eq!(flushes_in(|| write(&elsewhere, 0, 1).unwrap()), 0);
    write(&elsewhere, 1, 1).unwrap();
    for file in [file, elsewhere] {
        assert_eq!([2, 3].map(|beat| flushes_in(|| write(&file, 1, beat).unwrap())), [1, 1]);
    }
}

#[test]
fn a_volume_that_cannot_flush_is_written_but_a_failed_flush_is_an_error() {
    for (code, is_written) in [("EINVAL", true), ("EIO", false)] {
        let agent = agent_with(1);
        let refuse = move |syscall, _: &[&Path]| {
            if syscall == "fsync" { Err(calls::failure(code, syscall, &[])) } else { Ok(()) }
        };
        assert_eq!(intercept::with_hook(refuse, || write(&open(agent.path()), 2, 0)).is_ok(), is_written);
    }
}

#[test]
fn not_found_during_a_replace_is_read_again() {
    for nth in 1..=2 {
        let agent = agent_with(1);
        let file = open(agent.path());
        file.read().unwrap();
        write(&open(agent.path()), 2, 0).unwrap();
        let in_flight = || Err(calls::failure("ENOENT", "open", &[]));
        assert!(at_call(nth, in_flight, || assert_eq!(file.read().unwrap().document().unwrap().0, (2, 0))));
        fs::remove_file(file.path()).unwrap();
        assert!(file.read().unwrap().contents.is_none());
    }
}

#[test]
fn our_own_write_is_trusted_at_once_and_an_edit_in_the_same_tick_is_still_seen() {
    let agent = agent_with(1);
    let file = open(agent.path());
    write(&file, 1, 1).unwrap();
    let stamp = file.stat().unwrap().unwrap();
    assert!(stamp.changed_ns - stamp.modified_ns > 5_000_000, "a later write could repeat this time");
    assert_eq!(file.is_cached(), volume::of(&File::open(file.path()).unwrap(), stamp.device).is_local);
    fs::write(file.path(), "[1,2]").unwrap();
    assert_eq!(file.read().unwrap().document().unwrap().0, (1, 2));
}

#[test]
fn a_copy_that_its_writer_never_marked_cannot_bring_back_data_that_has_changed_since() {
    let agent = agent_with(1);
    fs::write(agent.path().join("pi-telegram-native/last-good/telegram/file/2.json"), "[2,0]").unwrap();
    let file = open(agent.path());
    fs::write(file.path(), "[2,0]").unwrap();
    write(&file, 1, 0).unwrap();
    assert_eq!(after_a_cut(agent.path()), 1);
}

#[test]
fn agent_folders_that_share_a_linked_folder_share_its_copy() {
    let (agent, other) = (agent_with(1), tempfile::tempdir_in(memory_or_temp()).unwrap());
    std::os::unix::fs::symlink(agent.path().join("tmp"), other.path().join("tmp")).unwrap();
    write(&open(other.path()), 2, 0).unwrap();
    assert_eq!(after_a_cut(agent.path()), 2);
}

#[test]
fn a_reboot_does_not_replace_the_copy_from_before_a_reset() {
    let agent = agent_with(1);
    let (file, copies) =
        (open(agent.path()), agent.path().join("pi-telegram-native/last-good/telegram/file"));
    [0, 2].into_iter().for_each(|data| write(&file, data, 0).unwrap());
    File::options()
        .write(true)
        .open(copies.join("3.json"))
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
    write(&file, 3, 0).unwrap();
    let kept =
        ["set-aside.json", "before-boot.json"].map(|name| fs::read_to_string(copies.join(name)).unwrap());
    assert_eq!(kept, ["[1,0]", "[2,0]"]);
}
