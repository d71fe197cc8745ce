//! `__test__/faults/fuzz.test.mjs` compares with V8 itself. These need no Node.

use proptest::prelude::*;

use super::write::to_pretty;
use super::*;
use crate::error::Error;
use crate::faults::seeded;

fn members_of(text: &str) -> crate::error::Result<Members<std::sync::Arc<Fragment>>> {
    Outline::parse(text, 1)?.members.unwrap().try_map(|_, part| Ok(Fragment::from_file(part, 1)))
}

fn rewritten(text: &str) -> String {
    to_compact(&parse(text).unwrap()).unwrap()
}

#[test]
fn text_is_rewritten_as_javascript_would() {
    for (text, expected) in [
        (r#"{"b":1,"2":2,"01":3,"1":4,"4294967295":5}"#, r#"{"1":4,"2":2,"b":1,"01":3,"4294967295":5}"#),
        (r#"{"a":1,"b":2,"\u0061":3}"#, r#"{"a":3,"b":2}"#),
        (r#"{"n":[-0,1E21,1e20,0.0000001,1e999]}"#, r#"{"n":[0,1e+21,100000000000000000000,1e-7,null]}"#),
        (r#"{"s":"\uD83D\uDE00\uD83D\/\u0000\u000a"}"#, r#"{"s":"😀\ud83d/\u0000\n"}"#),
        (r#"[{"$serde_json::private::RawValue":"x"}]"#, r#"[{"$serde_json::private::RawValue":"x"}]"#),
        // The characters that stand in for surrogates are still themselves, spelled either way.
        (
            "[\"\u{10F800}\u{10FC00}\",\"\\udbfe\\udc00\\\\ud800\"]",
            "[\"\u{10F800}\u{10FC00}\",\"\u{10F800}\\\\ud800\"]",
        ),
    ] {
        assert_eq!(rewritten(text), expected);
    }
}

#[test]
fn nesting_is_counted_from_the_root_of_the_file() {
    let nested = |depth: usize| format!(r#"{{"a":{}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1));
    let deepest = nested(MAX_DEPTH);
    assert_eq!(rewritten(&deepest), deepest);
    assert!(to_file(&members_of(&deepest).unwrap()).is_ok());
    assert!(matches!(to_compact(&[parse(&deepest).unwrap()]), Err(Error::TooDeep { .. })));
    for text in [MAX_DEPTH + 1, 100_000].map(nested) {
        assert!(matches!(from_text::<Unknown>(&text), Err(Error::TooDeep { .. })));
        assert!(matches!(members_of(&text), Err(Error::TooDeep { .. })));
    }
}

#[test]
fn numbers_and_white_space_follow_javascript() {
    let number = number_from_text;
    assert_eq!(["", "\u{FEFF}7\n", "0x1F", "1e3", ".5"].map(number), [0.0, 7.0, 31.0, 1e3, 0.5].map(Some));
    assert_eq!(["\u{85}7", "0x", "0x+1", "-0x1", "inf", "nan", "1_0"].map(number), [None; 7]);
}

/// Dense in surrogates, and in the pairs that spell a stand-in.
fn units() -> impl Strategy<Value = Vec<u16>> {
    prop::collection::vec(prop_oneof![0..0x80_u16, 0xD7F0..0xE010_u16, 0xDBFD..0xDC02_u16], 0..4)
}

fn value() -> impl Strategy<Value = Value> {
    let text = || units().prop_map(|units| String::from(&*JsString::from_utf16(&units)));
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL).prop_map(|number| to_value(&number).unwrap()),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        let object = prop::collection::vec((text(), inner.clone()), 0..4).prop_map(Value::from_iter);
        prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::from), object]
    })
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn what_is_written_reads_back_whole_or_in_outline(value in value()) {
        let root = serde_json::json!({ "a": value });
        let read = from_text::<Value>(&to_pretty(&root, 0).unwrap()).unwrap();
        prop_assert_eq!(&read, &root);
        let compact = to_compact(&read).unwrap();
        let outline = members_of(&compact).unwrap();
        prop_assert_eq!(to_file(&outline).unwrap(), to_file(&parse(&compact).unwrap()).unwrap());
    }

    #[test]
    fn a_string_keeps_its_code_units(units in units()) {
        prop_assert_eq!(JsString::from_utf16(&units).to_utf16(), units);
    }

    #[test]
    fn an_edited_text_is_read_or_refused_as_a_syntax_error(
        value in value(),
        at in any::<prop::sample::Index>(),
        stray in r#"[\[\]{}",:\\0-9eE.+ -]{0,2}"#,
    ) {
        let mut characters: Vec<char> = to_compact(&value).unwrap().chars().collect();
        let at = at.index(characters.len());
        characters.splice(at..=at, stray.chars());
        let text = String::from_iter(characters);
        let is_valid = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
        match parse(&text) {
            Ok(_) => prop_assert!(is_valid),
            Err(error) => prop_assert!(matches!(error, Error::Syntax(_)) && !is_valid),
        }
    }
}

#[serde_with::apply(Lenient => #[serde(skip_serializing_if = "Option::is_none")])]
#[serde_with::skip_serializing_none]
#[derive(Debug, PartialEq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Sample {
    thread_name: JsString,
    count: Option<f64>,
    age: Lenient<f64>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[test]
fn a_struct_keeps_lone_surrogates_and_unknown_members() {
    let text = r#"{"threadName":"a","threadName":"\ud83d","age":"old","\udc00":{"b":[1e21,"\ud800",null]}}"#;
    let sample: Sample = from_text(text).unwrap();
    assert_eq!((sample.count, *sample.age), (None, None));
    assert_eq!(
        to_compact(&sample).unwrap(),
        r#"{"threadName":"\ud83d","\udc00":{"b":[1e+21,"\ud800",null]}}"#
    );
}

#[test]
fn a_wrong_shape_is_named_without_its_value() {
    let error = from_text::<Sample>(r#"{"threadName":"a","count":"secret"}"#).unwrap_err();
    assert_eq!(error.to_string(), "JSON has the wrong shape (count: expected a number)");
}
