//! `__test__/faults/fuzz.test.mjs` compares with V8 itself. These need no Node.

use proptest::prelude::*;

use super::*;
use crate::error::Error;
use crate::faults::seeded;

fn rewritten(text: &str) -> String {
    super::to_compact(&Json::parse(text).unwrap()).unwrap()
}

#[test]
fn text_is_rewritten_as_javascript_would() {
    for (text, expected) in [
        (r#"{"b":1,"2":2,"01":3,"1":4,"4294967295":5}"#, r#"{"1":4,"2":2,"b":1,"01":3,"4294967295":5}"#),
        (r#"{"a":1,"b":2,"\u0061":3}"#, r#"{"a":3,"b":2}"#),
        (r#"{"n":[-0,1E21,1e20,0.0000001,1e999]}"#, r#"{"n":[0,1e+21,100000000000000000000,1e-7,null]}"#),
        (r#"{"s":"\uD83D\uDE00\uD83D\/\u0000\u000a"}"#, r#"{"s":"😀\ud83d/\u0000\n"}"#),
    ] {
        assert_eq!(rewritten(text), expected);
    }
}

#[test]
fn nesting_is_limited_wherever_fragments_begin() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    for outline in [0, 3, usize::MAX] {
        let deepest = Json::parse_outline(&nested(MAX_DEPTH), outline).unwrap();
        assert_eq!(Json::parse(&super::to_pretty(&deepest, 0).unwrap()).unwrap(), deepest);
        for depth in [MAX_DEPTH + 1, 100_000] {
            assert!(matches!(Json::parse_outline(&nested(depth), outline), Err(Error::TooDeep { .. })));
        }
    }
}

#[test]
fn numbers_and_white_space_follow_javascript() {
    let number = |text: &str| number_from_text(&text.into());
    assert_eq!(["", "\u{FEFF}7\n", "0x1F", "1e3", ".5"].map(number), [0.0, 7.0, 31.0, 1e3, 0.5].map(Some));
    assert_eq!(["\u{85}7", "0x", "0x+1", "-0x1", "inf", "nan", "1_0"].map(number), [None; 7]);
}

fn value() -> impl Strategy<Value = Json> {
    let text = || prop::collection::vec(prop_oneof![0..0x80_u16, 0xD7F0..0xE010_u16], 0..4);
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        (prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL).prop_map(Json::from),
        text().prop_map(|units| JsString::from_utf16(&units).into()),
    ];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        let object = prop::collection::vec((text(), inner.clone()), 0..4).prop_map(|members| {
            let mut object = Object::default();
            members.into_iter().for_each(|(key, value)| object.set(JsString::from_utf16(&key), value));
            Json::from(object)
        });
        prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Json::from), object]
    })
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn what_is_written_reads_back_whole_or_in_outline(value in value(), outline in 0..4_usize) {
        let text = super::to_pretty(&value, 0).unwrap();
        prop_assert_eq!(Json::parse(&text).unwrap(), value.clone());
        let compact = to_compact(&value).unwrap();
        prop_assert_eq!(super::to_pretty(&Json::parse_outline(&compact, outline).unwrap(), 0).unwrap(), text);
    }

    #[test]
    fn a_string_keeps_its_code_units(units in prop::collection::vec(any::<u16>(), 0..40)) {
        prop_assert_eq!(JsString::from_utf16(&units).to_utf16(), units);
    }

    #[test]
    fn an_edited_text_is_refused_or_read_as_serde_json_reads_it(
        value in value(),
        at in any::<prop::sample::Index>(),
        stray in r#"[\[\]{}",:\\0-9eE.+ -]{0,2}"#,
    ) {
        let mut characters: Vec<char> = super::to_compact(&value).unwrap().chars().collect();
        let at = at.index(characters.len());
        characters.splice(at..=at, stray.chars());
        let text = String::from_iter(characters);
        // serde_json's own values are stricter: they hold no lone surrogate and no infinity.
        match (Json::parse(&text), serde_json::from_str::<serde_json::Value>(&text)) {
            (Ok(ours), Ok(theirs)) => prop_assert_eq!(
                (
                    if let Json::Array(items) = &ours { Some(items.len()) } else { None },
                    ours.as_object().map(|it| it.iter().count())
                ),
                (theirs.as_array().map(Vec::len), theirs.as_object().map(|it| it.len()))
            ),
            (Ok(ours), Err(_)) => prop_assert!(Json::parse(&super::to_pretty(&ours, 0).unwrap()).is_ok()),
            (Err(error), theirs) => prop_assert!(matches!(error, Error::Syntax(_)) && theirs.is_err()),
        }
    }
}

#[derive(Debug, PartialEq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Sample {
    thread_name: JsString,
    count: Option<f64>,
    age: Lenient<f64>,
    #[serde(flatten)]
    unknown: Object,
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
