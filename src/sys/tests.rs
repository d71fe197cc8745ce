//! Zombies and PID namespaces need real processes, which `__test__/owner-lock.test.mjs` starts.

use std::fs::File;

use super::*;
use crate::faults::UNUSED_PID;

#[test]
fn this_process_was_born_between_the_boot_and_now() {
    let (Process::Running(birth), Process::Running(again)) = (process(own_pid()), process(own_pid())) else {
        panic!("this process is not running")
    };
    assert_eq!(birth.identity, again.identity);
    assert!((boot_time_ms().unwrap() - 1000.0..=now_ms()).contains(&birth.started_ms));
}

#[test]
fn a_number_that_names_a_group_or_nothing_is_no_process() {
    for pid in [0.0, -1.0, own_pid() + 0.5, own_pid() + 2f64.powi(32), f64::NAN, UNUSED_PID.into()] {
        assert_eq!(process(pid), Process::Gone, "{pid}");
    }
}

#[test]
fn a_kernel_lock_belongs_to_one_open_file_and_ends_with_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let open = || File::open(file.path()).unwrap();
    let try_lock = |file: &File| try_lock(file, Sharing::Exclusive);
    let first = open();
    assert_eq!(try_lock(&first), KernelLock::Taken);
    // A lock of the process, as `fcntl` gives, would be granted again, and lost when this closes.
    assert_eq!([try_lock(&open()), try_lock(&open())], [KernelLock::HeldByAnother; 2]);
    drop(first);
    assert_eq!(try_lock(&open()), KernelLock::Taken);
}
