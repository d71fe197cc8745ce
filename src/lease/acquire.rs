//! Taking the lease.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use lru::LruCache;

use super::owners::OwnersFile;
use super::storage::Update;
use super::{Held, Lease, LeaseHost, Question, Standing, Storage};
use crate::error::Result;
use crate::file::lock;
use crate::json::{self, JsString, Lenient, Value, filled};
use crate::lease_entry::{Entry, StoredLease};
use crate::state::Publication;

pub struct AcquireOptions<'a> {
    pub cwd: Question<'a>,
    /// Names the polling journal, when there is none to inherit.
    pub create_journal_path: Question<'a>,
    pub force: bool,
    pub election: bool,
    pub expected_leader: Option<Entry>,
    /// A live leader that the host has found not to answer. It counts as stale.
    pub unresponsive_leader: Option<Entry>,
}

pub enum Acquisition {
    AlreadyHeld(Entry),
    /// With the entry as it was written.
    Won {
        written: Value,
        replaced_stale: bool,
    },
    Refused(Entry),
    /// A live leader in an older release's folder. The entry leaves out its bus socket, so that the caller
    /// does not try to follow a release that it cannot talk to.
    RefusedByOlderRelease(Entry),
}

/// The instances and serials that runtimes on any thread of this process held last.
static MADE_HERE: LazyLock<Mutex<LruCache<Instance, ()>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(NonZeroUsize::new(256).expect("it is not zero"))));

type Instance = (Option<JsString>, Option<u64>);

fn instance_of(entry: &Entry) -> Instance {
    (entry.instance_id.0.clone(), entry.runtime_generation.map(f64::to_bits))
}

pub(super) fn remember_as_made_here(entry: &Entry) {
    lock(&MADE_HERE).put(instance_of(entry), ());
}

impl Lease {
    pub fn acquire(
        &self,
        host: &dyn LeaseHost,
        profile: &JsString,
        publication: Publication,
        options: &AcquireOptions,
    ) -> Result<Acquisition> {
        let revoked = self.held.borrow().clone().filter(|_| self.is_revoked());
        let take = |stored| self.take(host, profile, stored, options);
        self.storage.update(profile, publication, take).inspect_err(|_| {
            // A failed release can leave our entry in the file. If this write has failed too, go on
            // remembering that entry, so that the next `acquire` recognises it as ours.
            let is_in_file = |held: &Held| {
                self.stored(&held.profile).entry.as_ref().is_some_and(|it| it.is_same_term(&held.entry))
            };
            if let Some(held) = revoked.filter(is_in_file) {
                self.held.replace(Some(held));
                self.revoke();
            }
        })
    }

    fn take(
        &self,
        host: &dyn LeaseHost,
        profile: &JsString,
        stored: StoredLease,
        options: &AcquireOptions,
    ) -> Result<(Update, Acquisition)> {
        if let Some(leader) = self.legacy_leader(host, profile)? {
            return Ok((Update::Keep, Acquisition::RefusedByOlderRelease(leader)));
        }
        let is_current = |named: &Option<Entry>| {
            named
                .as_ref()
                .zip(stored.entry.as_ref())
                .is_some_and(|(named, current)| named.is_same_term(current))
        };
        let standing = match self.judge(host, stored.entry.as_ref())? {
            Standing::ActiveElsewhere if is_current(&options.unresponsive_leader) => Standing::Stale,
            observed => observed,
        };
        let is_expected = is_current(&options.expected_leader);
        let is_held = self.holds_or_adopts(profile, stored.entry.as_ref(), Some(options.cwd))?;
        if let Some(current) = stored.entry {
            if standing == Standing::ActiveHere && is_held && !self.is_revoked() {
                return Ok((Update::Keep, Acquisition::AlreadyHeld(current)));
            }
            let may_replace = match standing {
                _ if options.election => standing == Standing::Stale && is_expected,
                Standing::Stale | Standing::Inactive => true,
                // Our own entry, which was revoked and is still in the file.
                Standing::ActiveHere if is_held => true,
                Standing::ActiveHere => {
                    options.force && is_expected && self.supersedes(host, &current, options.cwd)?
                }
                Standing::ActiveElsewhere => options.force && is_expected,
            };
            if !may_replace {
                return Ok((Update::Keep, Acquisition::Refused(current)));
            }
        }
        let entry = self.new_entry(host, options, stored.journal_path)?;
        let mut written = json::to_value(&entry)?;
        // pi-telegram names the journal right after the folder in a new entry, and last in a renewed one.
        if let (Some(members), Some(path)) = (written.as_object_mut(), entry.journal_path.as_deref()) {
            members.shift_insert(1 + usize::from(entry.cwd.is_some()), "journalPath".into(), path.into());
        }
        self.hold(profile, entry);
        self.is_revoked.set(false);
        Ok((
            Update::Replace(written.clone()),
            Acquisition::Won { written, replaced_stale: standing == Standing::Stale },
        ))
    }

    /// Whether this runtime may replace another's entry that bears our own PID.
    fn supersedes(&self, host: &dyn LeaseHost, current: &Entry, cwd: Question) -> Result<bool> {
        let is_reload = (current.cwd.is_none() || *current.cwd == cwd()?)
            && filled(&self.options.instance_id).is_some()
            && current.runtime_generation.is_none_or(|older| self.options.serial > older);
        Ok(is_reload || self.is_from_an_earlier_process(host, current)?)
    }

    /// Whether an entry with our PID was written by an earlier process. That happens when a restarted
    /// container gives Pi the same PID again.
    fn is_from_an_earlier_process(&self, host: &dyn LeaseHost, entry: &Entry) -> Result<bool> {
        if self.options.is_simulated
            || entry.instance_id.is_none()
            || lock(&MADE_HERE).contains(&instance_of(entry))
        {
            return Ok(false);
        }
        entry.runtime_generation.map_or(Ok(true), |serial| Ok(!host.may_have_allocated(serial)?))
    }

    fn new_entry(
        &self,
        host: &dyn LeaseHost,
        options: &AcquireOptions,
        inherited: Option<JsString>,
    ) -> Result<Entry> {
        let journal_path = inherited.map_or_else(options.create_journal_path, |path| Ok(Some(path)))?;
        let entry = Entry {
            pid: self.options.pid,
            cwd: Lenient((options.cwd)()?),
            bus_secret: Lenient(filled(&self.options.bus_secret).cloned()),
            journal_path: filled(&journal_path).cloned(),
            ..Entry::default()
        };
        self.signed(host, entry)
    }

    /// Whoever leads this profile in an older release's folder. Two pollers would take each other's updates.
    fn legacy_leader(&self, host: &dyn LeaseHost, profile: &JsString) -> Result<Option<Entry>> {
        let path =
            self.options.legacy_path.as_ref().map(Path::new).filter(|path| *path != self.storage.path());
        let Some((path, judge)) = path.zip(self.legacy_judge.as_ref()) else { return Ok(None) };
        let is_strict = matches!(self.storage, Storage::State(_));
        let find = || {
            let snapshot = OwnersFile::new(path).read()?;
            let owners = snapshot.document()?;
            for stored in owners.0.values().filter(|_| is_strict) {
                StoredLease::parse_strictly(&stored.text.parse()?)?;
            }
            let Some(leader) = owners.lease(profile).entry.clone() else { return Ok(None) };
            let standing = judge.standing(host, &leader, None, host.now_ms()?)?;
            Ok((standing == Standing::ActiveElsewhere).then(|| Entry {
                pid: leader.pid,
                cwd: Lenient(filled(&leader.cwd).cloned()),
                instance_id: Lenient(filled(&leader.instance_id).cloned()),
                heartbeat_ms: leader.heartbeat_ms,
                ..Entry::default()
            }))
        };
        if is_strict { find() } else { Ok(find().unwrap_or_default()) }
    }
}
