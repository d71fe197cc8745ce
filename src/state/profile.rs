//! One profile's sections.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use napi_derive::napi;
use serde::de::value::{self, StrDeserializer};
use serde::{Deserialize, Serialize};

use super::SECTION_DEPTH;
use crate::error::{Error, Result};
use crate::json::{Fragment, JsString, Outline};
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
pub struct Profile {
    sections: IndexMap<Section, Arc<Fragment>>,
    /// The `transport` section, parsed. Versions of a profile share it for as long as that stays the same.
    #[serde(skip)]
    lease: Arc<OnceLock<Result<Arc<StoredLease>>>>,
}

impl Profile {
    /// Shares each unchanged section with `previous`, so that its digest and canonical text are not computed
    /// again.
    pub(super) fn parse(outline: &Outline, previous: &Profile) -> Result<Self> {
        let malformed = || Error::invalid_state("Telegram runtime state sections are malformed.");
        let parse = |(name, part): (&JsString, &Outline)| {
            let section = Section::named(name).ok_or_else(malformed)?;
            let known = previous.get(section).filter(|known| known.source() == part.text).cloned();
            Ok((section, known.unwrap_or_else(|| Fragment::from_file(part, SECTION_DEPTH))))
        };
        let sections = outline.members.as_ref().ok_or_else(malformed)?;
        Ok(previous.followed_by(sections.iter().map(parse).collect::<Result<_>>()?))
    }

    /// `None` removes the section.
    pub(super) fn with(&self, section: Section, value: Option<Arc<Fragment>>) -> Self {
        let mut sections = self.sections.clone();
        match value {
            Some(value) => sections.insert(section, value),
            None => sections.shift_remove(&section),
        };
        self.followed_by(sections)
    }

    fn followed_by(&self, sections: IndexMap<Section, Arc<Fragment>>) -> Self {
        let [old, new] = [&self.sections, &sections].map(|it| it.get(&Section::Transport).map(Arc::as_ptr));
        Self { sections, lease: if old == new { self.lease.clone() } else { Arc::default() } }
    }

    pub fn sections(&self) -> &IndexMap<Section, Arc<Fragment>> {
        &self.sections
    }

    pub fn get(&self, section: Section) -> Option<&Arc<Fragment>> {
        self.sections.get(&section)
    }

    pub fn lease(&self) -> Result<Arc<StoredLease>> {
        let parse =
            |transport: &Arc<Fragment>| StoredLease::parse_strictly(&transport.parse()?).map(Arc::new);
        self.lease.get_or_init(|| self.get(Section::Transport).map_or(Ok(Arc::default()), parse)).clone()
    }
}
