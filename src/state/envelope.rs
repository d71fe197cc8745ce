use std::path::Path;

use crate::error::{Error, Result, StateCode};
use crate::file::{Access, Contents, Document, UsersData};
use crate::json::{JsString, Json, Object};
use crate::object;

/// Sections stand below the root, `profiles` and a profile.
pub const SECTION_DEPTH: usize = 3;

const SECTIONS: [&str; 4] = ["transport", "workspace", "admission", "runtime"];

/// The address of one section.
#[derive(Clone, Copy)]
pub struct Section<'a> {
    pub profile: &'a JsString,
    pub name: &'static str,
}

impl<'a> Section<'a> {
    pub fn new(profile: &'a Json, name: &Json) -> Result<Self> {
        let profile = require_profile(profile.as_string())?;
        let invalid = || Error::invalid_state("Telegram runtime state section is invalid.");
        Ok(Self { profile, name: name.one_of(&SECTIONS).ok_or_else(invalid)? })
    }
}

fn require_profile(profile: Option<&JsString>) -> Result<&JsString> {
    let is_valid = |name: &&JsString| {
        (1..=512).contains(&name.to_utf16().len()) && name.as_bytes().iter().all(|byte| *byte >= b' ')
    };
    profile.filter(is_valid).ok_or_else(|| Error::invalid_state("Telegram runtime state profile is invalid."))
}

/// A well-formed state, with each section still as text.
#[derive(Clone, Debug)]
pub struct Envelope(Object);

impl Default for Envelope {
    fn default() -> Self {
        Self(object! { "version": 2.0, "profiles": Object::default() })
    }
}

impl Envelope {
    pub fn parse(text: &str) -> Result<Self> {
        let root = Json::parse_outline(text, SECTION_DEPTH).map_err(|error| match error {
            Error::Syntax(_) => Error::State {
                code: StateCode::Invalid,
                message: "Telegram runtime state is unreadable.".to_owned(),
                cause: Some(Box::new(error)),
            },
            over_a_limit => over_a_limit,
        })?;
        let is_supported = |root: &Object| {
            root.number("version") == Some(2.0)
                && root.object("profiles").is_some()
                && root.has_only(&["version", "profiles"])
        };
        let unsupported =
            || Error::invalid_state("Telegram runtime state envelope is unsupported or malformed.");
        let envelope = Self(root.into_object().filter(is_supported).ok_or_else(unsupported)?);
        for (profile, sections) in envelope.all_profiles().iter() {
            require_profile(Some(profile))?;
            if !sections.as_object().is_some_and(|sections| sections.has_only(&SECTIONS)) {
                return Err(Error::invalid_state("Telegram runtime state sections are malformed."));
            }
        }
        Ok(envelope)
    }

    fn all_profiles(&self) -> &Object {
        self.0.object("profiles").expect("checked when it was parsed")
    }

    /// Each profile's name and sections.
    pub fn profiles(&self) -> impl Iterator<Item = (&JsString, &Object)> {
        self.all_profiles().iter().filter_map(|(name, sections)| Some((name, sections.as_object()?)))
    }

    pub fn sections(&self, profile: &JsString) -> Object {
        self.all_profiles().get(profile).as_object().cloned().unwrap_or_default()
    }

    /// `undefined` removes the section, and a profile goes with its last one.
    pub fn with_section(&self, section: Section, value: Json) -> Self {
        let (mut profiles, mut sections) = (self.all_profiles().clone(), self.sections(section.profile));
        match value {
            Json::Undefined => sections.remove(section.name),
            value => sections.set(section.name, value),
        }
        if sections.is_empty() {
            profiles.remove(section.profile);
        } else {
            profiles.set(section.profile.clone(), sections);
        }
        self.with_profiles(profiles)
    }

    fn with_profiles(&self, profiles: Object) -> Self {
        Self(self.0.clone().with("profiles", profiles))
    }

    /// Takes over the sections that another process has left as they were, and with them the
    /// knowledge of how they are spelled.
    fn sharing_sections_with(&self, previous: &Self) -> Self {
        let mut profiles = self.all_profiles().clone();
        for ((_, sections), (_, known)) in profiles.iter_mut().zip(previous.profiles()) {
            let Json::Object(sections) = sections else { continue };
            for (name, section) in sections.iter_mut() {
                let source = |section: &Json| section.as_fragment().cloned();
                if source(section).zip(source(known.get(name))).is_some_and(|(a, b)| a.source() == b.source())
                {
                    *section = known.get(name).clone();
                }
            }
        }
        self.with_profiles(profiles)
    }

    pub fn to_text(&self) -> Result<String> {
        self.0.to_file_text()
    }
}

impl Document for Result<Envelope> {
    const ACCESS: Access = Access::Private;

    fn absent() -> Self {
        Ok(Envelope::default())
    }

    fn parse(contents: &Contents, path: &Path, previous: Option<&Self>) -> Self {
        let envelope = Envelope::parse(&contents.text()).map_err(|error| error.at(path))?;
        Ok(match previous {
            Some(Ok(previous)) => envelope.sharing_sections_with(previous),
            _ => envelope,
        })
    }

    fn users_data(&self) -> Option<UsersData> {
        let parts = self.as_ref().ok()?.profiles().filter_map(|(profile, sections)| {
            let workspace = sections.get("workspace").as_fragment().map(|text| text.source());
            let transport = sections.get("transport").expand();
            let journal =
                transport.as_object().and_then(|entry| Some(entry.text("journalPath")?.as_bytes().to_vec()));
            (workspace.is_some() || journal.is_some()).then_some((profile.as_bytes(), workspace, journal))
        });
        Some(UsersData::of(parts))
    }
}
