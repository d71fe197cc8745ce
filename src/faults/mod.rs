//! Tests that cut across the layers: what each operation does when its file calls fail.

mod flush;
mod injection;
mod operations;
mod readers;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use proptest::test_runner::{Config, RngSeed};
use uuid::Uuid;

use crate::error::Result;
use crate::file::{Retry, calls};
use crate::guard::GuardHost;
use crate::lease::LeaseHost;
use crate::lease_entry::Epoch;
use crate::state::Publication;

pub const ONE_ATTEMPT: Retry = Retry { attempts: 1, delay: Duration::ZERO };

/// Above the largest PID of every system.
pub const UNUSED_PID: u32 = 0x7FFF_FFF0;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

/// For tests that make thousands of folders, and on a disk would spend their time waiting for it.
pub fn memory_or_temp() -> PathBuf {
    Some("/dev/shm".into())
        .filter(|root| tempfile::tempdir_in(root).is_ok())
        .unwrap_or_else(std::env::temp_dir)
}

/// A guard that a dead TypeScript process, or a power cut, has left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plant {
    Folder,
    Marker,
    EmptyFolder,
    SingleFile,
}

impl Plant {
    pub fn at(self, path: &Path) {
        let id = Uuid::new_v4();
        let owner = format!(r#"{{"pid":{UNUSED_PID},"acquiredAtMs":1,"generation":"{id}"}}"#);
        if self != Self::SingleFile {
            fs::create_dir(path).unwrap();
        }
        match self {
            Self::Folder => fs::write(path.join(format!("owner.{id}.json")), owner),
            Self::Marker => fs::write(path.join(format!("owner.reclaim.{UNUSED_PID}.{id}.json")), owner),
            Self::EmptyFolder => File::open(path).and_then(|it| it.set_modified(SystemTime::UNIX_EPOCH)),
            Self::SingleFile => fs::write(path, owner),
        }
        .unwrap();
    }
}

/// JavaScript at its plainest. Its clock stands still, so that a write always gives the same bytes.
pub struct Host;

impl GuardHost for Host {
    fn wall_clock_ms(&self) -> Result<f64> {
        Ok(crate::sys::now_ms())
    }

    fn is_reclaiming(&self, _: &str) -> Result<bool> {
        Ok(false)
    }

    fn set_reclaiming(&self, _: &str, _: bool) -> Result<()> {
        Ok(())
    }
}

impl LeaseHost for Host {
    fn now_ms(&self) -> Result<f64> {
        Ok(2000.0)
    }

    fn monotonic_ms(&self) -> Result<f64> {
        Ok(0.0)
    }

    fn is_alive(&self, pid: f64) -> Result<bool> {
        Ok(crate::sys::is_alive(pid))
    }

    fn mint_epoch(&self) -> Result<Option<Epoch>> {
        Ok(Some(Epoch::Number(1.0)))
    }

    fn may_have_allocated(&self, _: f64) -> Result<bool> {
        Ok(false)
    }
}

pub const UNFENCED: Publication =
    Publication { fence: &|| Ok(()), on_boundary: &|_| Ok(()), rename: &calls::rename };
