//! Ties the model to the code. Three threads run the real guard on real files, one call at a time,
//! along random paths through the model. Each call and each resulting shape must be the model's.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use proptest::prelude::*;

use super::world::{Call, Kind, Name, Pid, Slot, World};
use super::{FOLDER_STARTS, SINGLE_FILE_STARTS, Start};
use crate::faults::{Host, ONE_ATTEMPT, Plant, memory_or_temp, seeded};
use crate::file::{calls, intercept, suffixed};
use crate::guard::names::FileName;
use crate::guard::{GuardOptions, owner, with_guard};

const KINDS: [Kind; 3] = [Kind::Native; 3];

type Slots = [PathBuf; 3];

/// A system call, and the slot that it touches.
type Seen = (&'static str, u8);

/// `None` for a call that the hook does not see.
fn expected(call: Call) -> Option<Seen> {
    Some(match call {
        Call::Stat(slot) | Call::IsStillEmpty(slot) => ("lstat", slot),
        Call::List(slot) => ("scandir", slot),
        Call::Read(slot, _) => ("open", slot),
        Call::Publish(slot, _) | Call::Claim(slot, ..) | Call::MoveAway(slot) => ("rename", slot),
        Call::RemoveEmptyFolder(slot) => ("rmdir", slot),
        Call::IsAlive(_) | Call::IsLocked(_) | Call::OpenToRename(..) | Call::RenameOpenFile(..) => {
            return None;
        }
    })
}

/// Picks out the calls that the model has. It lacks those on staged and discarded folders, which no
/// one else depends on, and a holder's look at its own file.
fn in_model(slots: &Slots, syscall: &'static str, paths: &[&Path]) -> Option<Seen> {
    let is_in = |slot: &Path, path: &Path| path == slot || (syscall != "lstat" && path.starts_with(slot));
    let (index, _) = (0..).zip(slots).find(|(_, slot)| paths.iter().any(|path| is_in(slot, path)))?;
    Some((syscall, index))
}

struct Contender {
    /// Dropping it is a crash: no more calls take effect, and the thread closes its files.
    go: Sender<()>,
    calls: Receiver<Seen>,
    next: Option<Seen>,
    /// The owner files that it has made.
    owner_files: Receiver<PathBuf>,
    thread: JoinHandle<()>,
}

impl Contender {
    fn start(slots: &Slots) -> Self {
        let ((go, may_go), (announce, calls)) = (channel(), channel());
        let (report_file, owner_files) = channel();
        let (path, slots, mut is_dead, mut is_staging) = (slots[0].clone(), slots.clone(), false, false);
        let gate = move |syscall, paths: &[&Path]| {
            if std::mem::replace(&mut is_staging, syscall == "mkdtemp") {
                _ = report_file.send(paths[0].to_owned());
            }
            if let Some(seen) = in_model(&slots, syscall, paths) {
                is_dead |= announce.send(seen).is_err() || may_go.recv().is_err();
            }
            if is_dead { Err(calls::failure("EIO", syscall, paths)) } else { Ok(()) }
        };
        let thread = std::thread::spawn(move || {
            let options = GuardOptions { wait: ONE_ATTEMPT, ..GuardOptions::new(&Host) };
            _ = intercept::with_hook(gate, || with_guard(&path, options, || Ok(())));
        });
        Self { next: calls.recv().ok(), go, calls, owner_files, thread }
    }

    fn step(&mut self) {
        self.go.send(()).unwrap();
        self.next = self.calls.recv().ok();
    }

    fn crash(self) {
        drop(self.go);
        self.thread.join().unwrap();
        // The process lives on, so its guards must be declared dead.
        for file in self.owner_files {
            if let Some(FileName::OwnerFile { token }) =
                FileName::parse(file.file_name().unwrap().to_str().unwrap())
            {
                owner::forsake(token.into());
            }
        }
    }
}

fn shape_in_model(slot: Slot) -> Option<Plant> {
    Some(match slot {
        Slot::Vacant => return None,
        Slot::Folder(Name::OwnerFile(_), _) => Plant::Folder,
        Slot::Folder(Name::Marker { .. }, _) => Plant::Marker,
        Slot::EmptyFolder => Plant::EmptyFolder,
        Slot::SingleFile(_) => Plant::SingleFile,
    })
}

fn shape_on_disk(path: &Path) -> Option<Plant> {
    let Ok(mut entries) = std::fs::read_dir(path) else { return path.exists().then_some(Plant::SingleFile) };
    Some(match entries.next().map(|entry| entry.unwrap().file_name()) {
        Some(name) if name.to_string_lossy().starts_with("owner.reclaim.") => Plant::Marker,
        Some(_) => Plant::Folder,
        None => Plant::EmptyFolder,
    })
}

/// Each turn gives one thread a number of calls, or kills it if that number is 0.
fn replay(start: Start, turns: Vec<(Pid, usize)>) {
    let folder = tempfile::tempdir_in(memory_or_temp()).unwrap();
    let guard = folder.path().join("guard.transaction");
    let slots = ["", ".recovery", ".recovery.migration"].map(|suffix| suffixed(&guard, suffix));
    for (slot, path) in start.into_iter().zip(&slots) {
        shape_in_model(slot).into_iter().for_each(|shape| shape.at(path));
    }
    let mut world = World::new(start, &KINDS);
    let mut contenders = KINDS.map(|_| Some(Contender::start(&slots)));
    for (pid, length) in turns.into_iter().chain((0..3).map(|pid| (pid, usize::MAX))) {
        let index = usize::from(pid);
        if let Some(contender) = contenders[index].take_if(|_| length == 0) {
            contender.crash();
            world.kill(pid);
        }
        let Some(contender) = &mut contenders[index] else { continue };
        for _ in 0..length {
            let Some(call) = world.processes[index].next else { break };
            assert_eq!(contender.next, expected(call), "{call:?} in {world:?}");
            contender.step();
            world.step(pid, &KINDS);
            while world.processes[index].next.is_some_and(|call| expected(call).is_none()) {
                world.step(pid, &KINDS);
            }
            assert_eq!(slots.each_ref().map(|path| shape_on_disk(path)), world.slots.map(shape_in_model));
        }
    }
    for contender in contenders.into_iter().flatten() {
        assert_eq!(contender.next, None, "the code goes on where the model has ended");
        contender.crash();
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_real_guard_makes_the_calls_of_the_model(
        start in prop::sample::select([&FOLDER_STARTS[..], &SINGLE_FILE_STARTS[..]].concat()),
        turns in prop::collection::vec((0..3 as Pid, 0..12_usize), 0..24),
    ) {
        replay(start, turns);
    }
}
