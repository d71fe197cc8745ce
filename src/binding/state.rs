//! The version-2 state, for `js/locks/state.ts`.

use std::sync::Arc;

use napi::bindgen_prelude::{FnArgs, Function, Unknown};
use napi_derive::napi;

use super::call::{CreateError, invoke, run};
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
    pub(super) fn lend<T>(&self, publish: impl FnOnce(Publication) -> T) -> T {
        publish(Publication {
            fence: &|| invoke(&self.fence, ()).map(drop),
            on_boundary: &|at| self.on_boundary.as_ref().map_or(Ok(()), |hook| invoke(hook, at).map(drop)),
            rename: &|from, to| rename(&self.rename, from, to),
        })
    }
}

#[napi(object, object_from_js = false)]
pub struct SectionText {
    pub name: Section,
    /// Stands for this text in this process.
    pub id: f64,
    /// Left out if the caller has said that it knows the id.
    pub text: Option<String>,
}

fn texts_of(profile: &Profile, known_ids: &[f64]) -> Vec<SectionText> {
    let describe = |(name, text): (&Section, &Arc<Fragment>)| {
        let id = text.id as f64;
        SectionText { name: *name, id, text: (!known_ids.contains(&id)).then(|| text.source().to_owned()) }
    };
    profile.sections().iter().map(describe).collect()
}

#[napi(catch_unwind)]
pub fn state_guard_path(path: FilePath) -> FilePath {
    FilePath(crate::guard::path_for(&state::runtime_base(&path.0)))
}

/// Throws unless these name a section of a profile.
#[napi(catch_unwind)]
pub fn require_section(create_error: CreateError, profile: Shallow, section: Shallow) -> napi::Result<()> {
    run(create_error, || {
        state::require_profile_name(profile.0.as_str().map(JsString::from).as_ref())?;
        let invalid = || Error::invalid_state("Telegram runtime state section is invalid.");
        section.0.as_str().and_then(Section::named).map(drop).ok_or_else(invalid)
    })
}

/// The text of a well-formed state.
#[napi(catch_unwind)]
pub fn read_state(create_error: CreateError, path: FilePath) -> napi::Result<String> {
    run(create_error, || {
        let snapshot = StateFile::new(&path.0).read()?;
        snapshot.document()?;
        snapshot
            .contents
            .as_ref()
            .map_or_else(|| json::to_compact(&Envelope::default()), |file| Ok(file.text().into()))
    })
}

/// `reduce` returns the section's next value as JSON that is indented by two, or nothing to remove it.
#[napi(catch_unwind)]
pub fn mutate_section(
    create_error: CreateError,
    path: FilePath,
    profile: JsString,
    section: Section,
    publication: PublicationCallbacks,
    known_ids: Vec<f64>,
    reduce: Function<Vec<SectionText>, Option<String>>,
) -> napi::Result<()> {
    run(create_error, || {
        let reduce = |sections: &Profile| {
            let next = invoke(&reduce, texts_of(sections, &known_ids))?;
            Ok((next.map(|text| Fragment::from_stringified(&text, SECTION_DEPTH)).transpose()?, ()))
        };
        publication.lend(|publication| StateFile::new(&path.0).mutate(&profile, section, publication, reduce))
    })
}

#[napi(catch_unwind)]
pub fn reset_damaged_state(
    create_error: CreateError,
    path: FilePath,
    is_valid: Function<FnArgs<(JsString, Vec<SectionText>)>, bool>,
    fence: Function<(), Unknown>,
) -> napi::Result<bool> {
    run(create_error, || {
        StateFile::new(&path.0).reset_if_damaged(
            &|name, profile| invoke(&is_valid, (name.clone(), texts_of(profile, &[])).into()),
            &|| invoke(&fence, ()).map(drop),
        )
    })
}
