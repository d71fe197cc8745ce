//! The version-2 state, for `js/locks/state.ts`.

use napi::Env;
use napi::bindgen_prelude::{FnArgs, Function, Unknown};
use napi_derive::napi;

use super::call::{Call, CreateError, run};
use super::convert::{FilePath, Shallow};
use super::guard::{RenameHook, rename};
use crate::error::Error;
use crate::json::{self, Fragment, JsString};
use crate::state::{self, Boundary, Envelope, Profile, Publication, SECTION_DEPTH, Section, StateFile};

/// See `Publication` in `src/state`.
#[napi(object, object_to_js = false)]
pub struct PublicationCallbacks<'env> {
    pub fence: Function<'env, (), Unknown<'env>>,
    pub on_boundary: Option<Function<'env, Boundary, Unknown<'env>>>,
    pub rename: Option<RenameHook<'env>>,
}

impl PublicationCallbacks<'_> {
    pub(super) fn lend<T>(&self, call: &Call, publish: impl FnOnce(Publication) -> T) -> T {
        publish(Publication {
            fence: &|| call.invoke(&self.fence, ()).map(drop),
            on_boundary: &|at| {
                self.on_boundary.as_ref().map_or(Ok(()), |hook| call.invoke(hook, at).map(drop))
            },
            rename: &|from, to| rename(call, &self.rename, from, to),
        })
    }
}

#[napi(object, object_from_js = false)]
pub struct SectionText {
    pub name: Section,
    pub text: String,
}

fn texts_of(profile: &Profile) -> Vec<SectionText> {
    profile
        .sections()
        .iter()
        .map(|(name, text)| SectionText { name: *name, text: text.source().to_owned() })
        .collect()
}

#[napi(catch_unwind)]
pub fn state_guard_path(path: FilePath) -> FilePath {
    FilePath(crate::guard::path_for(&state::runtime_base(&path.0)))
}

/// Throws unless these name a section of a profile.
#[napi(catch_unwind)]
pub fn require_section<'env>(
    env: &'env Env,
    create_error: CreateError<'env>,
    profile: Shallow,
    section: Shallow,
) -> napi::Result<()> {
    run(env, create_error, |_| {
        state::require_profile_name(profile.0.as_str().map(JsString::from).as_ref())?;
        let invalid = || Error::invalid_state("Telegram runtime state section is invalid.");
        section.0.as_str().and_then(Section::named).map(drop).ok_or_else(invalid)
    })
}

/// The text of a well-formed state.
#[napi(catch_unwind)]
pub fn read_state<'env>(
    env: &'env Env,
    create_error: CreateError<'env>,
    path: FilePath,
) -> napi::Result<String> {
    run(env, create_error, |_| {
        let snapshot = StateFile::new(&path.0).read()?;
        snapshot.envelope()?;
        snapshot
            .contents
            .as_ref()
            .map_or_else(|| json::to_file_text(&Envelope::default()), |file| Ok(file.text().into()))
    })
}

/// `reduce` returns the section's next value as JSON that is indented by two, or nothing to remove it.
#[napi(catch_unwind)]
pub fn mutate_section<'env>(
    env: &'env Env,
    create_error: CreateError<'env>,
    path: FilePath,
    profile: JsString,
    section: Section,
    publication: PublicationCallbacks<'env>,
    reduce: Function<'env, Vec<SectionText>, Option<String>>,
) -> napi::Result<()> {
    run(env, create_error, |call| {
        let reduce = |sections: &Profile| {
            let next = call.invoke(&reduce, texts_of(sections))?;
            Ok((next.map(|text| Fragment::from_stringified(&text, SECTION_DEPTH)).transpose()?, ()))
        };
        publication
            .lend(call, |publication| StateFile::new(&path.0).mutate(&profile, section, publication, reduce))
    })
}

#[napi(catch_unwind)]
pub fn reset_damaged_state<'env>(
    env: &'env Env,
    create_error: CreateError<'env>,
    path: FilePath,
    is_valid: Function<'env, FnArgs<(JsString, Vec<SectionText>)>, bool>,
    fence: Function<'env, (), Unknown<'env>>,
) -> napi::Result<bool> {
    run(env, create_error, |call| {
        StateFile::new(&path.0).reset_if_damaged(
            &|name, profile| call.invoke(&is_valid, (name.clone(), texts_of(profile)).into()),
            &|| call.invoke(&fence, ()).map(drop),
        )
    })
}
