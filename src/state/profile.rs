//! One profile's sections.

use std::sync::Arc;

use indexmap::IndexMap;
use napi_derive::napi;
use serde::de::value::{self, StrDeserializer};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::SECTION_DEPTH;
use crate::error::{Error, Result};
use crate::json::{self, Fragment, JsString, Members};
use crate::lease_entry::StoredLease;

#[napi(string_enum = "lowercase")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Section {
    Transport,
    Workspace,
    Admission,
    Runtime,
}

impl Section {
    pub fn named(name: &str) -> Option<Self> {
        Self::deserialize(StrDeserializer::<value::Error>::new(name)).ok()
    }
}

pub fn require_profile_name(name: Option<&JsString>) -> Result<()> {
    let is_valid =
        |name: &JsString| (1..=512).contains(&name.to_utf16().len()) && name.bytes().all(|byte| byte >= b' ');
    let invalid = || Error::invalid_state("Telegram runtime state profile is invalid.");
    name.is_some_and(is_valid).then_some(()).ok_or_else(invalid)
}

/// The sections in the file's order. Each stays text, since its shape is the host's business.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Profile(IndexMap<Section, Arc<Fragment>>);

impl Profile {
    /// Shares each unchanged section with `previous`, so that its digest and canonical text are not computed
    /// again.
    pub(super) fn parse(text: &RawValue, previous: &Profile) -> Result<Self> {
        let malformed = || Error::invalid_state("Telegram runtime state sections are malformed.");
        let parse = |(name, text): (&JsString, &&RawValue)| {
            let section = Section::named(name).ok_or_else(malformed)?;
            let known = previous.get(section).filter(|known| known.source() == text.get()).cloned();
            Ok((section, known.map_or_else(|| Fragment::from_file(text, SECTION_DEPTH), Ok)?))
        };
        let sections: Members<_> = json::outline(text.get())?.ok_or_else(malformed)?;
        sections.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    pub fn sections(&self) -> &IndexMap<Section, Arc<Fragment>> {
        &self.0
    }

    pub fn get(&self, section: Section) -> Option<&Arc<Fragment>> {
        self.0.get(&section)
    }

    pub fn lease(&self) -> Result<StoredLease> {
        let Some(transport) = self.get(Section::Transport) else { return Ok(StoredLease::default()) };
        StoredLease::parse_strictly(&transport.parse()?)
    }

    pub(super) fn set(&mut self, section: Section, value: Option<Arc<Fragment>>) {
        match value {
            Some(value) => self.0.insert(section, value),
            None => self.0.shift_remove(&section),
        };
    }
}
