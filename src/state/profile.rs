//! One profile's sections.

use std::sync::Arc;

use napi_derive::napi;
use serde::{Deserialize, Serialize, Serializer};

use crate::error::{Error, Result};
use crate::json::{self, Fragment, JsString, Json};
use crate::lease_entry::StoredLease;

#[napi(string_enum = "lowercase")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Section {
    Transport,
    Workspace,
    Admission,
    Runtime,
}

pub fn require_profile_name(name: Option<&JsString>) -> Result<()> {
    let is_valid = |name: &JsString| {
        (1..=512).contains(&name.to_utf16().len()) && name.as_bytes().iter().all(|byte| *byte >= b' ')
    };
    let invalid = || Error::invalid_state("Telegram runtime state profile is invalid.");
    name.is_some_and(is_valid).then_some(()).ok_or_else(invalid)
}

/// The sections in the file's order. Each stays text, since its shape is the host's business.
#[derive(Clone, Debug, Default)]
pub struct Profile(Vec<(Section, Arc<Fragment>)>);

impl Profile {
    /// Shares each unchanged section with `previous`, so that its digest and canonical text are not computed
    /// again.
    pub(super) fn parse(outline: &Json, previous: &Profile) -> Option<Self> {
        let parse = |(name, value): (&JsString, &Json)| {
            let (section, text) = (json::from_value(&name.into()).ok()?, value.as_fragment()?);
            Some((
                section,
                previous.get(section).filter(|known| known.source() == text.source()).unwrap_or(text).clone(),
            ))
        };
        outline.as_object()?.iter().map(parse).collect::<Option<_>>().map(Self)
    }

    pub fn sections(&self) -> &[(Section, Arc<Fragment>)] {
        &self.0
    }

    pub fn get(&self, section: Section) -> Option<&Arc<Fragment>> {
        self.0.iter().find(|(known, _)| *known == section).map(|(_, text)| text)
    }

    pub fn lease(&self) -> Result<StoredLease> {
        StoredLease::parse_strictly(&self.get(Section::Transport).map(|text| text.parse()).into())
    }

    pub(super) fn set(&mut self, section: Section, value: Option<Arc<Fragment>>) {
        match (self.0.iter_mut().find(|(known, _)| *known == section), value) {
            (Some((_, current)), Some(value)) => *current = value,
            (None, Some(value)) => self.0.push((section, value)),
            (_, None) => self.0.retain(|(known, _)| *known != section),
        }
    }
}

impl Serialize for Profile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(section, text)| (section, &**text)))
    }
}
