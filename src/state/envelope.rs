//! What surrounds the sections: `{ "version": 2, "profiles": { … } }`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;

use super::profile::{Profile, Section, require_profile_name};
use crate::error::{Error, Result, StateCode};
use crate::file::{Access, Contents, Document, UsersData};
use crate::json::{self, Fragment, JsString, Members};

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
    /// Sections that are the same as in `previous` are shared with it.
    pub fn parse(text: &str, previous: &Envelope) -> Result<Self> {
        let root = json::outline::<Members<&RawValue>>(text).map_err(|error| match error {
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
            root.iter().flat_map(|root| root.iter()).map(|(key, it)| (&**key, it.get())).collect();
        let (version, outlines, has_version_last) = match members[..] {
            [("version", version), ("profiles", outlines)] => (version, outlines, false),
            [("profiles", outlines), ("version", version)] => (version, outlines, true),
            _ => return Err(unsupported()),
        };
        let outlines =
            json::outline::<Members<&RawValue>>(outlines)?.filter(|_| version.parse() == Ok(VERSION));
        let profiles = outlines.ok_or_else(unsupported)?.try_map(|name, outline| {
            require_profile_name(Some(name))?;
            Profile::parse(outline, previous.profile(name))
        })?;
        Ok(Self { profiles, has_version_last })
    }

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

impl Document for Result<Envelope> {
    const ACCESS: Access = Access::Private;

    fn absent() -> Self {
        Ok(Envelope::default())
    }

    fn parse(contents: &Contents, path: &Path, previous: Option<&Self>) -> Self {
        let empty = Envelope::default();
        let previous = previous.and_then(|previous| previous.as_ref().ok()).unwrap_or(&empty);
        Envelope::parse(&contents.text(), previous).map_err(|error| error.at(path))
    }

    fn staging_base(path: &Path) -> Option<PathBuf> {
        Some(super::runtime_base(path))
    }

    fn users_data(&self) -> Option<UsersData> {
        let mut parts = Vec::new();
        for (name, profile) in self.as_ref().ok()?.profiles() {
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
