//! One attempt by `acquire.rs`, `occupant.rs` and `reclaim.rs`. `replay.rs` holds it to them.

use super::world::{Call, Id, Kind, Name, Reply, Run, SLOTS, SlotIndex, Step};

#[derive(Clone, Copy, PartialEq)]
enum Found {
    DeadFolder(Name),
    EmptyFolder,
    DeadSingleFile,
    /// Nothing, or a guard whose holder lives.
    NothingToClear,
}

enum Lock {
    Free(Id),
    Held,
    Untested,
}

pub fn transact(run: &mut Run) -> Step<()> {
    if run.take(0)? || reclaim(run)? {
        let (_, token) = run.guards[0];
        run.release(0)?;
        if run.kind() == Kind::ReusesItsToken {
            hold_again(run, token)?;
        }
    }
    Ok(())
}

fn hold_again(run: &mut Run, token: Id) -> Step<()> {
    run.locks.push(token);
    if run.publish(0, token)? {
        run.release(0)?;
    }
    run.unlock(token);
    Ok(())
}

fn reclaim(run: &mut Run) -> Step<bool> {
    let found = inspect(run, 0)?;
    // This first sight of the helper guards decides nothing here.
    for helper in (1..SLOTS as SlotIndex).filter(|_| found == Found::DeadSingleFile) {
        inspect(run, helper)?;
    }
    if !clear(run, 0, found, true)? {
        return Ok(false);
    }
    let is_taken = run.take(0)?;
    if found != Found::DeadSingleFile {
        clear_helper(run, 1, false)?;
    }
    Ok(is_taken)
}

fn inspect(run: &mut Run, slot: SlotIndex) -> Step<Found> {
    let name = match run.call(Call::Stat(slot))? {
        Reply::SingleFile => None,
        Reply::Folder => match run.call(Call::List(slot))? {
            Reply::Listed(None) if run.ask(Call::IsStillEmpty(slot))? => return Ok(Found::EmptyFolder),
            Reply::Listed(name @ Some(_)) => name,
            _ => return Ok(Found::NothingToClear),
        },
        _ => return Ok(Found::NothingToClear),
    };
    let Reply::Contents(file) = run.call(Call::Read(slot, name))? else { return Ok(Found::NothingToClear) };
    let lock = try_lock(run, slot, name)?;
    let is_free = matches!(lock, Lock::Free(_));
    let is_dead = match name {
        _ if matches!(lock, Lock::Held) => false,
        Some(Name::Marker { promises_lock: true, .. }) if is_free => true,
        Some(Name::Marker { id, .. }) => !run.ask(Call::IsAlive(id.maker))?,
        _ if run.judges_by_lock(file.maker) => is_free,
        _ => !run.ask(Call::IsAlive(file.maker))?,
    };
    Ok(if is_dead { name.map_or(Found::DeadSingleFile, Found::DeadFolder) } else { Found::NothingToClear })
}

/// Opens the file again, and tries its kernel lock.
fn try_lock(run: &mut Run, slot: SlotIndex, name: Option<Name>) -> Step<Lock> {
    if run.kind().takes_locks()
        && let Reply::Contents(file) = run.call(Call::Read(slot, name))?
    {
        return Ok(if run.ask(Call::IsLocked(file))? { Lock::Held } else { Lock::Free(file) });
    }
    Ok(Lock::Untested)
}

fn clear_helper(run: &mut Run, slot: SlotIndex, may_use_helpers: bool) -> Step<bool> {
    let found = inspect(run, slot)?;
    clear(run, slot, found, may_use_helpers)
}

fn clear(run: &mut Run, slot: SlotIndex, found: Found, may_use_helpers: bool) -> Step<bool> {
    match found {
        Found::NothingToClear => Ok(false),
        Found::EmptyFolder => run.call(Call::List(slot)).and_then(|_| run.ask(Call::RemoveEmptyFolder(slot))),
        Found::DeadFolder(name) => clear_folder(run, slot, name),
        Found::DeadSingleFile => {
            Ok(may_use_helpers && usize::from(slot) + 1 < SLOTS && clear_single_file(run, slot)?)
        }
    }
}

fn clear_folder(run: &mut Run, slot: SlotIndex, name: Name) -> Step<bool> {
    let locked = if let Lock::Free(file) = try_lock(run, slot, Some(name))? { Some(file) } else { None };
    run.locks.extend(locked);
    let is_claimed = run.kind() == Kind::SkipsTheClaim || run.claim(slot, name, locked.is_some())?;
    let is_cleared = is_claimed && run.ask(Call::MoveAway(slot))?;
    locked.into_iter().for_each(|file| run.unlock(file));
    Ok(is_cleared)
}

fn clear_single_file(run: &mut Run, slot: SlotIndex) -> Step<bool> {
    let helper = slot + 1;
    if !(run.take(helper)? || (clear_helper(run, helper, true)? && run.take(helper)?)) {
        return Ok(false);
    }
    let is_still_there =
        run.kind() == Kind::SkipsTheSecondLook || inspect(run, slot)? == Found::DeadSingleFile;
    let is_cleared = is_still_there && run.ask(Call::MoveAway(slot))?;
    run.release(helper)?;
    Ok(is_cleared)
}
