//! The scanner gives serde_json's answers.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;
use weighbridge_json::{Counts, Error, Result, Scanner, Spelling, Str, compact, quote, read_line};

fn text() -> impl Strategy<Value = String> {
    "[a-cnuA0-2 \"\\\\\n\t\r\u{1b}/é漢😀\u{2028}{}]{0,150}"
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        (-999..999).prop_map(|n| Value::from(f64::from(n) / 8.0)),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 5, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec(("[a-z]{0,5}", inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

fn rebuild(scanner: &mut Scanner) -> Result<Value> {
    match scanner.peek()? {
        b'{' => {
            let mut map = serde_json::Map::new();
            scanner.object(|s, key| rebuild(s).map(|value| drop(map.insert(key.into(), value))))?;
            Ok(map.into())
        }
        b'[' => {
            let mut list = Vec::new();
            scanner.array(|s| rebuild(s).map(|value| list.push(value)))?;
            Ok(list.into())
        }
        b'"' => Ok(scanner.string()?.unwrap().text().into()),
        _ => Ok(serde_json::from_str(scanner.raw()?).unwrap()),
    }
}

fn read(line: &[u8]) -> Result<Value> {
    rebuild(&mut read_line(line, Spelling::Canonical, &mut String::new()))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn valid_json_gives_the_same_value(value in value()) {
        prop_assert_eq!(read(value.to_string().as_bytes()), Ok(value.clone()));
        prop_assert_eq!(read(format!("{value:#}").as_bytes()), Ok(value.clone()));
        let spaced = format!("{value:#}").replace('\n', "");
        let plain = value.to_string();
        prop_assert_eq!(compact(&spaced), plain.as_str());
        prop_assert_eq!(compact(&plain), plain.as_str());
    }

    #[test]
    fn a_line_passes_untouched_exactly_when_serde_accepts_it(
        value in value(), at: prop::sample::Index, byte in prop::sample::select(&b"\"\\{}[]:,0-.eu \0\xff"[..])
    ) {
        let mut line = value.to_string().into_bytes();
        *at.get_mut(&mut line) = byte;
        let mut spare = String::new();
        let mut scanner = read_line(&line, Spelling::Original, &mut spare);
        let accepted = scanner.skip().is_ok() && scanner.peek().is_err();
        let verdict = |bytes| serde_json::from_slice::<Value>(bytes).map_or_else(|e| e.to_string().contains("out of range"), |_| true);
        prop_assert_eq!(accepted && scanner.text().as_bytes() == line, verdict(&line));
        prop_assert_eq!(accepted, verdict(scanner.text().as_bytes()));
    }

    #[test]
    fn every_prefix_of_an_object_is_cut(value in value(), at: prop::sample::Index) {
        let line = serde_json::json!({"a": value}).to_string().into_bytes();
        prop_assert_eq!(read_line(&line[..at.index(line.len())], Spelling::Canonical, &mut String::new()).skip(), Err(Error::Cut));
    }

    #[test]
    fn counts_are_those_of_the_decoded_text(text in text()) {
        let json = quote(&text);
        let counts = Counts::of_escaped(Str::of(&json).unwrap().escaped());
        prop_assert_eq!(counts.chars as usize, text.chars().count());
        prop_assert_eq!(counts.lines() as usize, text.split_terminator('\n').count());
        prop_assert_eq!(Str::of(&json).unwrap().lines(), counts.lines());
        prop_assert_eq!(counts.space_runs as usize, text.split(|c| c != ' ').filter(|run| !run.is_empty()).count());
        prop_assert_eq!(Counts::of_source(&json).chars as usize, json.chars().count());
    }
}

#[test]
fn a_lone_surrogate_or_a_bad_byte_costs_one_character() {
    assert_eq!(
        read(b"\"a\\ud83d b\xff \\ud83d\\ude00 \\ude00\""),
        Ok("a\u{fffd} b\u{fffd} 😀 \u{fffd}".into())
    );
}

#[test]
fn a_coded_newline_ends_a_line() {
    assert_eq!(Str::of(r#""a\u000ab\u00e9""#).unwrap().lines(), 2);
}

#[test]
fn nesting_past_the_limit_is_refused() {
    assert_eq!(Scanner::new(&"[".repeat(1_000_000)).skip(), Err(Error::TooDeep));
}
