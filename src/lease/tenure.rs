//! What a leader does with its lease: check it, renew it and give it up.

use super::storage::Update;
use super::{Lease, LeaseHost, Question, Standing};
use crate::error::Result;
use crate::json::{self, JsString, Lenient, filled};
use crate::lease_entry::{Entry, Epoch, Released};
use crate::state::Publication;

impl Lease {
    pub fn owns(&self, profile: &JsString, cwd: Option<Question>) -> Result<bool> {
        Ok(!self.is_revoked() && self.holds_or_adopts(profile, self.stored(profile).entry.as_ref(), cwd)?)
    }

    pub fn owned_epoch(&self, profile: &JsString) -> Result<Option<Epoch>> {
        let epoch = || self.held.borrow().as_ref()?.entry.leader_epoch.0.clone();
        Ok(self.owns(profile, None)?.then(epoch).flatten())
    }

    /// Whether the lease is ours and a refresh would write nothing. It needs no transaction.
    pub fn is_up_to_date(
        &self,
        host: &dyn LeaseHost,
        profile: &JsString,
        cwd: Option<Question>,
    ) -> Result<bool> {
        let stored = self.stored(profile);
        let is_held = self.holds_or_adopts(profile, stored.entry.as_ref(), cwd)?;
        let Some(current) = stored.entry.as_ref().filter(|_| is_held) else { return Ok(false) };
        // `renewed` would call the caller's `mintLeaderEpoch` for an entry with no epoch, and a mere check
        // must not.
        let lacks_epoch = current.leader_epoch.is_none() && filled(&self.options.instance_id).is_some();
        Ok(!lacks_epoch && self.renewed(host, current)?.is_none())
    }

    /// What a refresh writes in place of `current`, if anything.
    fn renewed(&self, host: &dyn LeaseHost, current: &Entry) -> Result<Option<Entry>> {
        if filled(&self.options.instance_id).is_none() {
            return Ok(None);
        }
        let cwd = Lenient(filled(&current.cwd).cloned());
        let bus_secret = Lenient(self.options.bus_secret.as_ref().or(current.bus_secret.as_ref()).cloned());
        let next = self.signed(host, Entry { cwd, bus_secret, ..current.clone() })?;
        Ok((self.options.writes_heartbeats || next != *current).then_some(next))
    }

    /// Returns false if the lease is definitely not ours.
    pub fn refresh(
        &self,
        host: &dyn LeaseHost,
        profile: &JsString,
        publication: Publication,
        cwd: Option<Question>,
    ) -> Result<bool> {
        self.storage.update(profile, publication, |stored| {
            let is_held = self.holds_or_adopts(profile, stored.entry.as_ref(), cwd)?;
            let Some(current) = stored.entry.filter(|_| is_held) else {
                self.let_go(profile);
                return Ok((Update::Keep, false));
            };
            let Some(renewed) = self.renewed(host, &current)? else { return Ok((Update::Keep, true)) };
            let written = json::to_value(&renewed)?;
            self.hold(profile, renewed);
            Ok((Update::Replace(written), true))
        })
    }

    /// Whether the file still names this runtime's term. Unlike [`Self::owns`], it fails on a file that cannot be read.
    pub fn confirm(&self, profile: &JsString) -> Result<bool> {
        let is_held = self.holds(profile, self.storage.read(profile)?.entry.as_ref());
        if !is_held {
            self.let_go(profile);
        }
        Ok(is_held)
    }

    /// Returns how the lease stood. The journal's path stays in the file for the next leader.
    pub fn release(
        &self,
        host: &dyn LeaseHost,
        profile: &JsString,
        publication: Publication,
    ) -> Result<(Standing, Option<Entry>)> {
        let (standing, entry, was_held) = self.storage.update(profile, publication, |stored| {
            let standing = self.judge(host, stored.entry.as_ref())?;
            let is_held = self.holds(profile, stored.entry.as_ref());
            let update = match stored.journal_path {
                _ if !is_held => Update::Keep,
                None => Update::Remove,
                journal_path => Update::Replace(json::to_value(&Released { journal_path })?),
            };
            Ok((update, (standing, stored.entry, is_held)))
        })?;
        // Forget the entry only once the write has succeeded. After a failure it may still be in the file,
        // and `acquire` must recognise it as ours.
        if was_held {
            self.let_go(profile);
        }
        Ok((standing, entry))
    }
}
