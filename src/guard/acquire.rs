//! Waiting for a guard.

use std::path::Path;
use std::time::Instant;

use super::fairness::Turn;
use super::hold::{Contender, Guard, Obstacle, is_held_by_this_thread};
use super::occupant::{Claim, Occupant};
use super::reclaim::Reclaimer;
use super::{GuardOptions, strict};
use crate::error::{Error, Result};

pub fn acquire<'a>(path: &'a Path, options: GuardOptions<'a>, turn: &mut Turn) -> Result<Guard<'a>> {
    let mut contender = Contender::new(path, options);
    let mut reclaimer = Reclaimer::new(options);
    let mut attempt = 0;
    loop {
        attempt += 1;
        let is_last = attempt >= options.wait.attempts;
        let mut obstacle = match contender.try_take()? {
            Ok(guard) => return Ok(guard),
            Err(obstacle) => obstacle,
        };
        let found = Occupant::inspect(path);
        strict::check(path, &found, options)?;
        if let Ok(Some(occupant)) = &found {
            if matches!(&occupant.claim, Claim::OwnerFile(owner) if is_held_by_this_thread(owner)) {
                let reason = "nested: this thread already holds it".to_owned();
                return Err(Error::GuardTimeout { path: path.to_owned(), reason, cause: None });
            }
            if attempt == 1 {
                reclaimer.note_first_sight(path, occupant);
            }
            // A suspect guard is reclaimed only after a real wait. One attempt is not enough to tell a reused
            // PID from a step of the clock.
            reclaimer.wait_is_over = is_last && attempt > 1;
            if options.recover_abandoned
                && let Some(guard) = reclaimer.reclaim(path, occupant, &mut contender)?
            {
                return Ok(guard);
            }
        }
        let found = reclaimer.read_failure.take().map_or(found, Err);
        if is_last {
            return Err(timeout(path, &obstacle, &found));
        }
        let next_attempt = Instant::now() + options.wait.delay;
        while matches!(obstacle, Obstacle::Occupied) && turn.wait_for_vacancy(next_attempt) {
            obstacle = match contender.try_take()? {
                Ok(guard) => return Ok(guard),
                Err(obstacle) => obstacle,
            };
        }
        std::thread::sleep(next_attempt.saturating_duration_since(Instant::now()));
    }
}

fn timeout(path: &Path, obstacle: &Obstacle, occupant: &Result<Option<Occupant>>) -> Error {
    let (reason, cause) = match (obstacle, occupant) {
        (Obstacle::Refused(error), _) | (_, Err(error)) => {
            let reason = match error.code() {
                Some(code) if error.is_sharing_violation() => {
                    format!("{code}: check the folder's permissions")
                }
                _ => error.to_string(),
            };
            (reason, Some(Box::new(error.clone())))
        }
        (_, Ok(Some(occupant))) => (occupant.describe(), None),
        (_, Ok(None)) => ("other processes kept taking it".to_owned(), None),
    };
    Error::GuardTimeout { path: path.to_owned(), reason, cause }
}
