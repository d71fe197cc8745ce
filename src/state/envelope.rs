//! What surrounds the sections: `{ "version": 2, "profiles": { … } }`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::profile::{Profile, Section, require_profile_name};
use crate::error::{Error, Result, StateCode};
use crate::file::{Access, Document, UsersData};
use crate::json::{Fragment, JsString, Members, Outline};

/// How deep a section is nested: inside the root, `profiles` and one profile.
pub const SECTION_DEPTH: usize = 3;

const VERSION: f64 = 2.0;

/// A well-formed state.
#[derive(Clone, Debug, Default)]
pub struct Envelope {
    profiles: Members<Profile>,
    /// A rewrite keeps the order of the two members, as JavaScript would.
    has_version_last: bool,
}

impl Envelope {
    pub fn profiles(&self) -> impl Iterator<Item = (&JsString, &Profile)> {
        self.profiles.iter()
    }

    /// A profile that is not there has no sections.
    pub fn profile(&self, name: &JsString) -> &Profile {
        static EMPTY: LazyLock<Profile> = LazyLock::new(Profile::default);
        self.profiles.get(name).unwrap_or(&EMPTY)
    }

    /// `None` removes the section, and a profile goes with its last one.
    pub(super) fn with_section(
        &self,
        name: &JsString,
        section: Section,
        value: Option<Arc<Fragment>>,
    ) -> Self {
        let (mut next, profile) = (self.clone(), self.profile(name).with(section, value));
        next.profiles.set(name, Some(profile).filter(|profile| !profile.sections().is_empty()));
        next
    }
}

impl Serialize for Envelope {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut root = serializer.serialize_map(None)?;
        if !self.has_version_last {
            root.serialize_entry("version", &VERSION)?;
        }
        root.serialize_entry("profiles", &self.profiles)?;
        if self.has_version_last {
            root.serialize_entry("version", &VERSION)?;
        }
        root.end()
    }
}

impl Document for Envelope {
    const ACCESS: Access = Access::Private;

    fn parse(text: &str, _: &Path, previous: &Self) -> Result<Self> {
        let root = Outline::parse(text, SECTION_DEPTH).map_err(|error| match error {
            Error::Syntax(_) => Error::State {
                code: StateCode::Invalid,
                message: "Telegram runtime state is unreadable.".to_owned(),
                cause: Some(Box::new(error)),
            },
            past_a_limit => past_a_limit,
        })?;
        let unsupported =
            || Error::invalid_state("Telegram runtime state envelope is unsupported or malformed.");
        let members: Vec<_> =
            root.members.iter().flat_map(|it| it.iter()).map(|(key, it)| (&**key, it)).collect();
        let (version, profiles, has_version_last) = match members[..] {
            [("version", version), ("profiles", profiles)] => (version, profiles, false),
            [("profiles", profiles), ("version", version)] => (version, profiles, true),
            _ => return Err(unsupported()),
        };
        let profiles = profiles.members.as_ref().filter(|_| version.text.parse() == Ok(VERSION));
        let profiles = profiles.ok_or_else(unsupported)?.try_map(|name, outline| {
            require_profile_name(Some(name))?;
            Profile::parse(outline, previous.profile(name))
        })?;
        Ok(Self { profiles, has_version_last })
    }

    fn staging_base(path: &Path) -> Option<PathBuf> {
        Some(super::runtime_base(path))
    }

    fn users_data(&self) -> Option<UsersData> {
        let mut parts = Vec::new();
        for (name, profile) in self.profiles() {
            let workspace = profile.get(Section::Workspace).map(|text| text.digest());
            // A malformed lease makes the whole state count as damaged, so it must not reach the copy.
            let journal = profile.lease().ok()?.journal_path.clone();
            if workspace.is_some() || journal.is_some() {
                parts.push((name, workspace, journal));
            }
        }
        Some(UsersData::of(parts))
    }
}
