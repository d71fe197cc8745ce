//! What the processes share, and what each call does to it.

use super::{native, typescript};

/// The guard, `.recovery` and `.recovery.migration`. Each is the helper of the one before.
pub const SLOTS: usize = 3;
pub type SlotIndex = u8;
pub type Pid = u8;

/// The process that died before the run began.
pub const GHOST: Pid = Pid::MAX;

/// Stands for a UUID: no process makes the same one twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id {
    pub maker: Pid,
    pub serial: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    OwnerFile(Id),
    Marker { id: Id, promises_lock: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Vacant,
    /// The one file's name, and the token that is written in it.
    Folder(Name, Id),
    /// From before this boot.
    EmptyFolder,
    SingleFile(Id),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Call {
    Stat(SlotIndex),
    List(SlotIndex),
    /// Opens and reads the named file in a folder, or else the single file.
    Read(SlotIndex, Option<Name>),
    IsStillEmpty(SlotIndex),
    IsLocked(Id),
    IsAlive(Pid),
    Publish(SlotIndex, Id),
    Claim(SlotIndex, Name, Name),
    /// The two halves of an ordinary rename on Windows. The second renames the open file, whatever its name is by then.
    OpenToRename(SlotIndex, Name),
    RenameOpenFile(SlotIndex, Name),
    MoveAway(SlotIndex),
    RemoveEmptyFolder(SlotIndex),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reply {
    No,
    Yes,
    Folder,
    SingleFile,
    Listed(Option<Name>),
    Contents(Id),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Native,
    /// The addon on Windows, or on a file system that has no `flock`.
    NativeWithoutLocks,
    /// The addon in a PID namespace of its own, where only locks show who lives.
    InContainer,
    TypeScript,
    TypeScriptOnWindows,
    /// Broken on purpose: it holds twice with one token, though it keeps the kernel lock meanwhile.
    ReusesItsToken,
    /// Broken on purpose: it claims with an ordinary rename on Windows.
    SharesItsRename,
    /// Broken on purpose: it moves a dead holder's folder without claiming it first.
    SkipsTheClaim,
    /// Broken on purpose: it does not look at a single file again once it has the helper guard.
    SkipsTheSecondLook,
}

impl Kind {
    pub fn takes_locks(self) -> bool {
        !self.is_typescript() && !matches!(self, Self::NativeWithoutLocks | Self::SharesItsRename)
    }

    pub fn is_typescript(self) -> bool {
        matches!(self, Self::TypeScript | Self::TypeScriptOnWindows)
    }
}

/// What a program has come to, or the call that it is waiting to make.
pub type Step<T> = Result<T, Call>;

/// A program is written as plain code. It is run again from the start after each call, and is
/// given the replies that it has had so far.
pub struct Run<'a> {
    pub pid: Pid,
    pub kinds: &'a [Kind],
    replies: std::slice::Iter<'a, Reply>,
    serial: u8,
    pub locks: Vec<Id>,
    pub guards: Vec<(SlotIndex, Id)>,
}

impl Run<'_> {
    pub fn kind(&self) -> Kind {
        self.kinds[usize::from(self.pid)]
    }

    /// Whether `holder` has a kernel lock, and is in another PID namespace.
    pub fn judges_by_lock(&self, holder: Pid) -> bool {
        let is_apart = |kind| kind == Kind::InContainer;
        let theirs = self.kinds.get(usize::from(holder)).filter(|kind| kind.takes_locks());
        self.kind().takes_locks() && theirs.is_some_and(|theirs| is_apart(*theirs) || is_apart(self.kind()))
    }

    pub fn call(&mut self, call: Call) -> Step<Reply> {
        self.replies.next().copied().ok_or(call)
    }

    pub fn ask(&mut self, call: Call) -> Step<bool> {
        Ok(self.call(call)? != Reply::No)
    }

    fn new_id(&mut self) -> Id {
        self.serial += 1;
        Id { maker: self.pid, serial: self.serial }
    }

    pub fn claim(&mut self, slot: SlotIndex, name: Name, promises_lock: bool) -> Step<bool> {
        let marker = Name::Marker { id: self.new_id(), promises_lock };
        if matches!(self.kind(), Kind::TypeScriptOnWindows | Kind::SharesItsRename) {
            return Ok(
                self.ask(Call::OpenToRename(slot, name))? && self.ask(Call::RenameOpenFile(slot, marker))?
            );
        }
        self.ask(Call::Claim(slot, name, marker))
    }

    pub fn take(&mut self, slot: SlotIndex) -> Step<bool> {
        let id = self.new_id();
        self.publish(slot, id)
    }

    /// Both implementations look first, since a rename would replace an empty folder.
    pub fn publish(&mut self, slot: SlotIndex, id: Id) -> Step<bool> {
        let is_taken = !self.ask(Call::Stat(slot))? && self.ask(Call::Publish(slot, id))?;
        if is_taken {
            self.guards.push((slot, id));
            self.locks.extend(self.kind().takes_locks().then_some(id));
        }
        Ok(is_taken)
    }

    pub fn release(&mut self, slot: SlotIndex) -> Step<()> {
        self.call(Call::MoveAway(slot))?;
        let index = self.guards.iter().position(|(held, _)| *held == slot).expect("it was taken");
        let (_, id) = self.guards.remove(index);
        self.unlock(id);
        Ok(())
    }

    pub fn unlock(&mut self, file: Id) {
        self.locks.retain(|locked| *locked != file);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Process {
    pub is_dead: bool,
    /// `None` once it has finished or died.
    pub next: Option<Call>,
    replies: Vec<Reply>,
    locks: Vec<Id>,
    pub guards: Vec<(SlotIndex, Id)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct World {
    pub slots: [Slot; SLOTS],
    pub processes: Vec<Process>,
}

impl World {
    pub fn new(slots: [Slot; SLOTS], kinds: &[Kind]) -> Self {
        let mut world = Self { slots, processes: Vec::new() };
        kinds.iter().for_each(|_| world.spawn(kinds));
        world
    }

    pub fn spawn(&mut self, kinds: &[Kind]) {
        self.processes.push(Process::default());
        self.resume(self.processes.len() as Pid - 1, Vec::new(), kinds);
    }

    /// A crash, or an exit after the work is done. The kernel drops its locks.
    pub fn kill(&mut self, pid: Pid) {
        self.processes[usize::from(pid)] = Process { is_dead: true, ..Process::default() };
    }

    pub fn step(&mut self, pid: Pid, kinds: &[Kind]) {
        let process = &mut self.processes[usize::from(pid)];
        let (call, mut replies) =
            (process.next.expect("it is running"), std::mem::take(&mut process.replies));
        replies.push(self.perform(call));
        self.resume(pid, replies, kinds);
    }

    fn resume(&mut self, pid: Pid, replies: Vec<Reply>, kinds: &[Kind]) {
        let mut run =
            Run { pid, kinds, replies: replies.iter(), serial: 0, locks: Vec::new(), guards: Vec::new() };
        let program = if run.kind().is_typescript() { typescript::transact } else { native::transact };
        let (next, Run { locks, guards, .. }) = (program(&mut run).err(), run);
        let replies = if next.is_some() { replies } else { Vec::new() };
        self.processes[usize::from(pid)] = Process { is_dead: false, next, replies, locks, guards };
    }

    fn perform(&mut self, call: Call) -> Reply {
        let answer = |is_so: bool| if is_so { Reply::Yes } else { Reply::No };
        let index = match call {
            Call::IsLocked(file) => return answer(self.processes.iter().any(|it| it.locks.contains(&file))),
            Call::IsAlive(pid) => return answer(self.is_alive(pid)),
            Call::Stat(slot)
            | Call::List(slot)
            | Call::Read(slot, _)
            | Call::IsStillEmpty(slot)
            | Call::OpenToRename(slot, _)
            | Call::RenameOpenFile(slot, _)
            | Call::Publish(slot, _)
            | Call::Claim(slot, ..)
            | Call::MoveAway(slot)
            | Call::RemoveEmptyFolder(slot) => usize::from(slot),
        };
        self.slots[index] = match (call, self.slots[index]) {
            (Call::Stat(_), Slot::Folder(..) | Slot::EmptyFolder) => return Reply::Folder,
            (Call::Stat(_), Slot::SingleFile(_)) => return Reply::SingleFile,
            (Call::List(_), Slot::Folder(name, _)) => return Reply::Listed(Some(name)),
            (Call::List(_), Slot::EmptyFolder) => return Reply::Listed(None),
            (Call::Read(_, None), Slot::SingleFile(file)) => return Reply::Contents(file),
            (Call::Read(_, Some(wanted)), Slot::Folder(name, file)) if name == wanted => {
                return Reply::Contents(file);
            }
            (Call::Publish(_, id), Slot::Vacant | Slot::EmptyFolder) => Slot::Folder(Name::OwnerFile(id), id),
            (Call::IsStillEmpty(_), Slot::EmptyFolder) => return Reply::Yes,
            (Call::OpenToRename(_, wanted), Slot::Folder(name, _)) if name == wanted => return Reply::Yes,
            (Call::RenameOpenFile(_, marker), Slot::Folder(_, file)) => Slot::Folder(marker, file),
            (Call::Claim(slot, wanted, marker), Slot::Folder(name, file))
                if name == wanted && !self.has_open_file(slot) =>
            {
                Slot::Folder(marker, file)
            }
            (Call::MoveAway(_), occupied) if occupied != Slot::Vacant => Slot::Vacant,
            (Call::RemoveEmptyFolder(_), Slot::EmptyFolder) => Slot::Vacant,
            _ => return Reply::No,
        };
        Reply::Yes
    }

    pub fn is_alive(&self, pid: Pid) -> bool {
        self.processes.get(usize::from(pid)).is_some_and(|process| !process.is_dead)
    }

    /// On Windows, this refuses an exclusive rename of the file, and holds up a rename of its folder.
    pub fn has_open_file(&self, slot: SlotIndex) -> bool {
        self.processes.iter().any(|it| matches!(it.next, Some(Call::RenameOpenFile(open, _)) if open == slot))
    }

    /// A live reclaimer is about to move the folder that it claimed, and would move its successor.
    pub fn is_about_to_break_a_claim(&self, pid: Pid) -> bool {
        let Some(Call::MoveAway(slot)) = self.processes[usize::from(pid)].next else { return false };
        matches!(self.slots[usize::from(slot)],
            Slot::Folder(Name::Marker { id: claim, .. }, _) if claim.maker != pid && self.is_alive(claim.maker))
    }

    /// Whoever believes that it holds a guard has it in place, so no two can hold the same one.
    pub fn holders_have_their_guards(&self) -> bool {
        let mut held = self.processes.iter().flat_map(|process| &process.guards);
        held.all(|(slot, id)| self.slots[usize::from(*slot)] == Slot::Folder(Name::OwnerFile(*id), *id))
    }
}
