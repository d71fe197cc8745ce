use std::cell::Cell;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tempfile::TempDir;

use super::*;
use crate::error::StateCode;
use crate::faults::UNFENCED;
use crate::file::{Document, damaged};
use crate::json::{self, Fragment};
use crate::lease_entry::StoredLease;

fn section(text: &str) -> Option<Arc<Fragment>> {
    Some(Fragment::from_value(&json::parse(text).unwrap(), SECTION_DEPTH).unwrap())
}

fn code_of<T>(result: Result<T>) -> Option<StateCode> {
    if let Err(Error::State { code, .. }) = result { Some(code) } else { None }
}

struct Scratch {
    folder: TempDir,
    state: StateFile,
}

impl Scratch {
    fn holding(workspace: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let state = StateFile::new(&folder.path().join("state.json"));
        let scratch = Self { folder, state };
        scratch.put(section(workspace), UNFENCED).unwrap();
        scratch
    }

    fn put(&self, value: Option<Arc<Fragment>>, publication: Publication) -> Result<()> {
        self.state.mutate(&"default".into(), Section::Workspace, publication, |_| Ok((value, ())))
    }

    fn compact_text(&self) -> String {
        fs::read_to_string(self.state.path()).unwrap().split_whitespace().collect()
    }

    fn assert_holds_only(&self, workspace: &str) {
        let expected = format!(r#"{{"version":2,"profiles":{{"default":{{"workspace":{workspace}}}}}}}"#);
        assert_eq!(self.compact_text(), expected);
        assert_eq!(fs::read_dir(self.folder.path().join("runtime")).unwrap().count(), 0);
    }
}

const NO_PROFILES: &str = r#"{"version":2,"profiles":{}}"#;

#[test]
fn a_profile_goes_with_its_last_section() {
    let scratch = Scratch::holding("1");
    scratch.put(None, UNFENCED).unwrap();
    assert_eq!(scratch.compact_text(), NO_PROFILES);
}

#[test]
fn an_equal_value_in_another_key_order_is_not_written() {
    let scratch = Scratch::holding(r#"{"a":1,"b":2}"#);
    let publication = Publication { on_boundary: &|_| panic!("a write began"), ..UNFENCED };
    scratch.put(section(r#"{"b":2,"a":1}"#), publication).unwrap();
    scratch.assert_holds_only(r#"{"a":1,"b":2}"#);
}

#[test]
fn authority_lost_at_any_fence_leaves_a_whole_version_and_says_which() {
    use StateCode::{AuthorityChanged, PublicationUnknown};
    let mut outcomes = vec![(Some(AuthorityChanged), "1"); 3];
    outcomes.extend([(Some(PublicationUnknown), "1"), (Some(PublicationUnknown), "2"), (None, "2")]);
    for (fences_passed, (code, left)) in outcomes.into_iter().enumerate() {
        let (scratch, asked) = (Scratch::holding("1"), Cell::new(0));
        let lost = || Error::State { code: AuthorityChanged, message: String::new(), cause: None };
        let fence = || (asked.replace(asked.get() + 1) < fences_passed).then_some(()).ok_or_else(lost);
        assert_eq!(code_of(scratch.put(section("2"), Publication { fence: &fence, ..UNFENCED })), code);
        scratch.assert_holds_only(left);
    }
}

#[test]
fn a_panic_removes_the_staged_file() {
    let scratch = Scratch::holding("1");
    let publication = Publication { rename: &|_, _| panic!("in the rename"), ..UNFENCED };
    assert!(catch_unwind(AssertUnwindSafe(|| scratch.put(section("2"), publication))).is_err());
    scratch.assert_holds_only("1");
    scratch.put(section("3"), UNFENCED).unwrap();
    scratch.assert_holds_only("3");
}

#[test]
fn an_envelope_has_only_a_version_and_profiles_of_known_sections() {
    assert!(
        Envelope::parse(
            r#"{"profiles":{"a":{},"b":{"runtime":[0]}},"version":2e0}"#,
            Path::new(""),
            &Envelope::default()
        )
        .is_ok()
    );
    for text in [
        "{",
        r#"{"version":1,"profiles":{}}"#,
        r#"{"version":2,"profiles":{},"more":0}"#,
        r#"{"version":2,"profiles":{"":{}}}"#,
        r#"{"version":2,"profiles":{"a":{"more":0}}}"#,
    ] {
        assert_eq!(
            code_of(Envelope::parse(text, Path::new(""), &Envelope::default())),
            Some(StateCode::Invalid),
            "{text}"
        );
    }
}

#[test]
fn a_profile_name_is_measured_in_utf16_units() {
    let is_valid = |name: String| require_profile_name(Some(&name.into())).is_ok();
    assert!(is_valid("é".repeat(512)) && is_valid("😀".repeat(256)));
    assert!(!is_valid("😀".repeat(257)));
}

#[test]
fn a_transport_is_a_leader_or_a_journal_alone() {
    let is_valid = |text| StoredLease::parse_strictly(&json::parse(text).unwrap()).is_ok();
    assert!(is_valid(r#"{"pid":1,"leaderEpoch":-1}"#) && is_valid(r#"{"journalPath":"/j"}"#));
    assert!(!is_valid(r#"{"journalPath":"/j","cwd":"/"}"#) && !is_valid(r#"{"pid":1e999}"#));
}

#[test]
fn a_reset_keeps_the_bytes_that_it_replaces() {
    let scratch = Scratch::holding("1");
    let before = fs::read(scratch.state.path()).unwrap();
    assert!(!scratch.state.reset_if_damaged(&|_, _| Ok(true), UNFENCED.fence).unwrap());
    assert!(scratch.state.reset_if_damaged(&|_, _| Ok(false), UNFENCED.fence).unwrap());
    assert_eq!(scratch.compact_text(), NO_PROFILES);
    let copies = damaged::copies(&runtime_base(scratch.state.path())).unwrap();
    assert_eq!(copies.iter().map(|(_, path)| fs::read(path).unwrap()).collect::<Vec<_>>(), [before]);
}

#[test]
fn a_state_past_the_depth_limit_is_not_reset_because_it_may_be_whole() {
    let scratch = Scratch::holding("7");
    let deep = format!("{}{}", "[".repeat(2000), "]".repeat(2000));
    let in_a_section = scratch.compact_text().replace('7', &deep);
    for text in [in_a_section.replace("workspace", "unknown"), in_a_section, deep] {
        fs::write(scratch.state.path(), &text).unwrap();
        let reset = scratch.state.reset_if_damaged(&|_, _| Ok(true), UNFENCED.fence);
        assert!(matches!(reset, Err(Error::TooDeep { .. })));
        assert_eq!(scratch.compact_text(), text);
    }
}
