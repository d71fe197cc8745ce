//! What surrounds the sections: `{ "version": 2, "profiles": { … } }`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::profile::{Profile, Section, require_profile_name};
use crate::error::{Error, Result, StateCode};
use crate::file::{Access, Contents, Document, UsersData};
use crate::json::{self, Fragment, JsString, Json};

/// How deep a section is nested: inside the root, `profiles` and one profile.
pub const SECTION_DEPTH: usize = 3;

const VERSION: f64 = 2.0;

/// A well-formed state.
#[derive(Clone, Debug, Default)]
pub struct Envelope {
    profiles: IndexMap<JsString, Profile>,
    /// A rewrite keeps the order of the two members, as JavaScript would.
    has_version_last: bool,
}

impl Envelope {
    /// Sections that are the same as in `previous` are shared with it.
    pub fn parse(text: &str, previous: &Envelope) -> Result<Self> {
        let root = Json::parse_outline(text, SECTION_DEPTH).map_err(|error| match error {
            Error::Syntax(_) => Error::State {
                code: StateCode::Invalid,
                message: "Telegram runtime state is unreadable.".to_owned(),
                cause: Some(Box::new(error)),
            },
            past_a_limit => past_a_limit,
        })?;
        let members: Vec<_> = root.as_object().iter().flat_map(|root| root.iter()).collect();
        let members: Vec<_> = members.iter().map(|(key, value)| (key.as_bytes(), *value)).collect();
        let (outlines, has_version_last) = match members[..] {
            [(b"version", Json::Number(VERSION)), (b"profiles", Json::Object(outlines))] => (outlines, false),
            [(b"profiles", Json::Object(outlines)), (b"version", Json::Number(VERSION))] => (outlines, true),
            _ => {
                return Err(Error::invalid_state(
                    "Telegram runtime state envelope is unsupported or malformed.",
                ));
            }
        };
        let parse = |(name, outline): (&JsString, &Json)| {
            require_profile_name(Some(name))?;
            let malformed = || Error::invalid_state("Telegram runtime state sections are malformed.");
            Ok((name.clone(), Profile::parse(outline, previous.profile(name)).ok_or_else(malformed)?))
        };
        Ok(Self { profiles: outlines.iter().map(parse).collect::<Result<_>>()?, has_version_last })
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
        let mut next = self.clone();
        let profile = next.profiles.entry(name.clone()).or_default();
        profile.set(section, value);
        if profile.sections().is_empty() {
            next.profiles.shift_remove(name);
        }
        next.profiles.sort_by_key(|name, _| json::key_rank(name));
        next
    }

    pub fn to_text(&self) -> Result<String> {
        // Indenting can take a section over a limit. Check that first, because serde would turn the error
        // into a plain message.
        let mut sections = self.profiles.values().flat_map(Profile::sections);
        sections.try_for_each(|(_, text)| text.canonical().map(drop))?;
        json::to_file_text(self)
    }
}

impl Serialize for Envelope {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut root = serializer.serialize_map(None)?;
        root.serialize_entry("version", &(!self.has_version_last).then_some(VERSION))?;
        root.serialize_entry("profiles", &self.profiles)?;
        root.serialize_entry("version", &self.has_version_last.then_some(VERSION))?;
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
            let journal = profile.lease().ok()?.journal_path;
            if workspace.is_some() || journal.is_some() {
                parts.push((name, workspace, journal));
            }
        }
        Some(UsersData::of(parts))
    }
}
