//! One attempt by a pi-telegram 0.36.10 peer, which knows no kernel locks and judges by PID alone.
//!
//! Checks that can only make it give up are left out, so it does all that the peer can and more.

use super::world::{Call, Name, Pid, Reply, Run, SlotIndex, Step};

pub fn transact(run: &mut Run) -> Step<()> {
    if run.take(0)? || recover(run)? {
        run.release(0)?;
    }
    Ok(())
}

fn recover(run: &mut Run) -> Step<bool> {
    if !is_abandoned(run, 0)? {
        return Ok(false);
    }
    match run.call(Call::Stat(0))? {
        Reply::Folder if clear_folder(run, 0)? => {
            let is_taken = run.take(0)?;
            clear_folder(run, 1)?;
            Ok(is_taken)
        }
        Reply::SingleFile if take_helper(run, 1)? || (clear_helper_file(run)? && take_helper(run, 1)?) => {
            // This second look does not ask whether the guard is still a single file.
            let is_taken = is_abandoned(run, 0)? && run.ask(Call::MoveAway(0))? && run.take(0)?;
            run.release(1)?;
            Ok(is_taken)
        }
        _ => Ok(false),
    }
}

fn written_pid(run: &mut Run, slot: SlotIndex) -> Step<Option<Pid>> {
    let name = if let Reply::Listed(name) = run.call(Call::List(slot))? { name } else { None };
    Ok(if let Reply::Contents(file) = run.call(Call::Read(slot, name))? { Some(file.maker) } else { None })
}

fn is_dead(run: &mut Run, pid: Option<Pid>) -> Step<bool> {
    pid.map_or(Ok(false), |pid| Ok(!run.ask(Call::IsAlive(pid))?))
}

fn is_abandoned(run: &mut Run, slot: SlotIndex) -> Step<bool> {
    let pid = written_pid(run, slot)?;
    is_dead(run, pid)
}

fn clear_folder(run: &mut Run, slot: SlotIndex) -> Step<bool> {
    let Reply::Listed(Some(name)) = run.call(Call::List(slot))? else { return Ok(false) };
    let holder = match name {
        Name::OwnerFile(_) => written_pid(run, slot)?,
        Name::Marker { id, .. } => Some(id.maker),
    };
    Ok(is_dead(run, holder)? && run.claim(slot, name, false)? && run.ask(Call::MoveAway(slot))?)
}

fn take_helper(run: &mut Run, slot: SlotIndex) -> Step<bool> {
    for _ in 0..2 {
        if run.take(slot)? {
            return Ok(true);
        }
        if !clear_folder(run, slot)? {
            break;
        }
    }
    Ok(false)
}

fn clear_helper_file(run: &mut Run) -> Step<bool> {
    let is_dead_file =
        |run: &mut Run| Ok(run.call(Call::Stat(1))? == Reply::SingleFile && is_abandoned(run, 1)?);
    if !is_dead_file(run)? || !take_helper(run, 2)? {
        return Ok(false);
    }
    let is_cleared = is_dead_file(run)? && run.ask(Call::MoveAway(1))?;
    run.release(2)?;
    Ok(is_cleared)
}
