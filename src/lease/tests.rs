use std::fs;
use std::path::Path;
use std::path::PathBuf;

use tempfile::TempDir;

use super::*;
use crate::faults::UNFENCED;
use crate::file::calls;
use crate::state::Publication;

#[derive(Default)]
struct TestHost {
    now_ms: Cell<f64>,
    monotonic_ms: Cell<f64>,
    epoch: Cell<f64>,
    dead_pid: Cell<f64>,
}

impl LeaseHost for TestHost {
    fn now_ms(&self) -> Result<f64> {
        Ok(self.now_ms.get())
    }

    fn monotonic_ms(&self) -> Result<f64> {
        Ok(self.monotonic_ms.get())
    }

    fn is_alive(&self, pid: f64) -> Result<bool> {
        Ok(pid != self.dead_pid.get())
    }

    fn mint_epoch(&self) -> Result<Option<Epoch>> {
        Ok(Some(Epoch::Number(self.epoch.replace(self.epoch.get() + 1.0))))
    }

    fn may_have_allocated(&self, _: f64) -> Result<bool> {
        Ok(false)
    }
}

const PLAINLY: AcquireOptions = AcquireOptions {
    cwd: &|| Ok(Some("/app".into())),
    create_journal_path: &|| Ok(Some("/first".into())),
    force: false,
    election: false,
    expected_leader: None,
    unresponsive_leader: None,
};

fn profile() -> JsString {
    "default".into()
}

fn options(pid: f64) -> LeaseOptions {
    LeaseOptions {
        pid,
        is_simulated: true,
        instance_id: Some(format!("instance {pid}").into()),
        bus_socket_path: None,
        bus_secret: Some("secret".into()),
        serial: 1.0,
        writes_heartbeats: true,
        stale_heartbeat_ms: Some(100.0),
        legacy_path: None,
    }
}

struct Machine {
    folder: TempDir,
    uses_state: bool,
    host: TestHost,
}

impl Machine {
    fn new(uses_state: bool) -> Self {
        Self { folder: TempDir::new().unwrap(), uses_state, host: TestHost::default() }
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("lease.json")
    }

    fn lease(&self, options: LeaseOptions) -> Lease {
        let path = self.path();
        Lease::new(if self.uses_state { Storage::state(&path) } else { Storage::owners(&path) }, options)
    }

    fn leader(&self, pid: f64) -> Lease {
        let lease = self.lease(options(pid));
        assert!(self.wins(&lease, PLAINLY));
        lease
    }

    fn wins(&self, lease: &Lease, options: AcquireOptions) -> bool {
        matches!(lease.acquire(&self.host, &profile(), UNFENCED, &options), Ok(Acquisition::Won { .. }))
    }

    fn standing(&self, lease: &Lease) -> Standing {
        lease.judge(&self.host, lease.stored(&profile()).entry.as_ref()).unwrap()
    }

    fn stored_entry(&self) -> Option<Entry> {
        self.lease(options(99.0)).stored(&profile()).entry.clone()
    }

    fn force(&self, lease: &Lease) -> bool {
        self.wins(lease, AcquireOptions { force: true, expected_leader: self.stored_entry(), ..PLAINLY })
    }
}

fn on_both_storages(test: impl Fn(&Machine)) {
    [false, true].map(Machine::new).iter().for_each(test);
}

fn owns(lease: &Lease) -> bool {
    lease.owns(&profile(), None).unwrap()
}

#[test]
fn a_live_leader_is_replaced_only_by_force_and_can_then_do_nothing() {
    on_both_storages(|machine| {
        let (old, next) = (machine.leader(1.0), machine.lease(options(2.0)));
        assert!(!machine.wins(&next, AcquireOptions { force: true, ..PLAINLY }));
        assert!(machine.force(&next));
        assert!(!owns(&old) && !old.refresh(&machine.host, &profile(), UNFENCED, None).unwrap());
        assert!(!old.confirm(&profile()).unwrap());
        assert_eq!(old.release(&machine.host, &profile(), UNFENCED).unwrap().0, Standing::ActiveElsewhere);
        assert!(owns(&next));
    });
}

#[test]
fn of_two_that_saw_the_same_dead_leader_one_wins_the_election() {
    on_both_storages(|machine| {
        machine.leader(1.0);
        machine.host.dead_pid.set(1.0);
        let seen = machine.stored_entry();
        let elect = |pid| {
            let election = AcquireOptions { election: true, expected_leader: seen.clone(), ..PLAINLY };
            machine.wins(&machine.lease(options(pid)), election)
        };
        assert_eq!([elect(2.0), elect(3.0)], [true, false]);
    });
}

#[test]
fn a_heartbeat_lapses_just_past_the_limit_and_a_refresh_renews_it() {
    on_both_storages(|machine| {
        let (leader, follower) = (machine.leader(1.0), machine.lease(options(2.0)));
        for (now_ms, standing) in [(100.0, Standing::ActiveElsewhere), (101.0, Standing::Stale)] {
            machine.host.now_ms.set(now_ms);
            assert_eq!(machine.standing(&follower), standing);
        }
        assert!(leader.refresh(&machine.host, &profile(), UNFENCED, None).unwrap());
        assert_eq!(machine.standing(&follower), Standing::ActiveElsewhere);
    });
}

#[test]
fn a_heartbeat_from_the_future_lapses_by_the_monotonic_clock_from_its_last_change() {
    on_both_storages(|machine| {
        machine.host.now_ms.set(9000.0);
        let (leader, follower) = (machine.leader(1.0), machine.lease(options(2.0)));
        let is_stale_at = |monotonic_ms| {
            machine.host.now_ms.set(0.0);
            machine.host.monotonic_ms.set(monotonic_ms);
            machine.standing(&follower) == Standing::Stale
        };
        assert_eq!([500.0, 600.0].map(is_stale_at), [false, false]);
        machine.host.now_ms.set(9001.0);
        leader.refresh(&machine.host, &profile(), UNFENCED, None).unwrap();
        assert_eq!([601.0, 701.0, 702.0].map(is_stale_at), [false, false, true]);
    });
}

#[test]
fn within_a_process_only_a_later_serial_takes_over() {
    on_both_storages(|machine| {
        machine.leader(1.0);
        let reloaded = |serial| machine.lease(LeaseOptions { serial, ..options(1.0) });
        assert_eq!([0.0, 3.0, 2.0].map(|serial| machine.force(&reloaded(serial))), [false, true, false]);
    });
}

#[test]
fn an_instance_that_this_process_never_made_is_replaced_unless_the_pid_was_injected() {
    let machine = Machine::new(false);
    fs::write(machine.path(), r#"{"default":{"pid":1,"instanceId":"gone","runtimeGeneration":9}}"#).unwrap();
    assert!(!machine.force(&machine.lease(options(1.0))));
    assert!(machine.force(&machine.lease(LeaseOptions { is_simulated: false, ..options(1.0) })));
}

#[test]
fn the_journal_outlasts_its_leader() {
    on_both_storages(|machine| {
        machine.leader(1.0).release(&machine.host, &profile(), UNFENCED).unwrap();
        assert_eq!(machine.stored_entry(), None);
        let next = machine.lease(options(2.0));
        assert!(
            machine.wins(
                &next,
                AcquireOptions { create_journal_path: &|| Ok(Some("/second".into())), ..PLAINLY }
            )
        );
        assert_eq!(next.stored(&profile()).journal_path, Some("/first".into()));
    });
}

#[test]
fn a_revoked_entry_can_be_retaken_however_many_writes_failed() {
    let machine = Machine::new(true);
    let lease = machine.leader(1.0);
    let epoch = lease.owned_epoch(&profile()).unwrap();
    let failing = Publication {
        rename: &|from: &Path, to: &Path| Err(calls::failure("EIO", "rename", &[from, to])),
        ..UNFENCED
    };
    lease.revoke();
    assert!(lease.release(&machine.host, &profile(), failing).is_err());
    assert!(lease.acquire(&machine.host, &profile(), failing, &PLAINLY).is_err() && !owns(&lease));
    assert!(machine.wins(&lease, PLAINLY) && owns(&lease));
    assert_ne!(lease.owned_epoch(&profile()).unwrap(), epoch);
}

#[test]
fn an_older_releases_leader_blocks_without_giving_out_its_secret() {
    on_both_storages(|machine| {
        let older = Machine::new(false);
        older.leader(1.0);
        let lease = machine
            .lease(LeaseOptions { legacy_path: Some(older.path().display().to_string()), ..options(2.0) });
        let refusal = lease.acquire(&machine.host, &profile(), UNFENCED, &PLAINLY);
        let Ok(Acquisition::RefusedByOlderRelease(leader)) = refusal else { panic!("it was not refused") };
        let who = r#"{"pid":1,"cwd":"/app","instanceId":"instance 1","heartbeatMs":0}"#;
        assert_eq!(crate::json::to_compact(&leader).unwrap(), who);
        machine.host.dead_pid.set(1.0);
        assert!(machine.wins(&lease, PLAINLY));
    });
}

#[test]
fn without_heartbeats_a_refresh_has_nothing_to_write_and_only_proof_deposes_a_live_leader() {
    on_both_storages(|machine| {
        let lease = |pid| machine.lease(LeaseOptions { writes_heartbeats: false, ..options(pid) });
        let (leader, follower) = (lease(1.0), lease(2.0));
        assert!(machine.wins(&leader, PLAINLY));
        machine.host.now_ms.set(1e9);
        assert!(leader.is_up_to_date(&machine.host, &profile(), None).unwrap());
        assert_eq!(machine.standing(&follower), Standing::ActiveElsewhere);
        let other_term = Entry { runtime_generation: Default::default(), ..machine.stored_entry().unwrap() };
        let elect = |unresponsive_leader| {
            let expected_leader = machine.stored_entry();
            machine.wins(
                &follower,
                AcquireOptions { election: true, expected_leader, unresponsive_leader, ..PLAINLY },
            )
        };
        assert_eq!([None, Some(other_term), machine.stored_entry()].map(elect), [false, false, true]);
    });
}
