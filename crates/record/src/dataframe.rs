//! Values as a data frame writes them back. pandas gives each column one type: flags with gaps become
//! `1.0` and `0.0`, names that are all digits become numbers, and parsed dates become milliseconds.

use jiff::Timestamp;
use weighbridge_json::Scanner;

use crate::record::Mistyped;
use crate::{Field, Record, Text, Value};

/// Times from 1973 on. A smaller number is in another unit, or is no time at all.
const MIN_MILLISECONDS: u64 = 100_000_000_000;
/// Above this, a float has lost some of a name's digits.
const MAX_EXACT: u64 = 1 << 53;
const DAY_LENGTH: usize = "2026-03-01".len();

/// The flag that a number stands for.
pub(crate) fn flag(json: &str) -> Option<bool> {
    match json {
        "1" | "1.0" => Some(true),
        "0" | "0.0" => Some(false),
        _ => None,
    }
}

/// The text that the field `key` had before it was made into the number `json`.
fn former_text(key: &str, json: &str) -> Option<String> {
    let number: u64 = json.strip_suffix(".0").unwrap_or(json).parse().ok()?;
    let time = || {
        let milliseconds = (number >= MIN_MILLISECONDS).then_some(number)?;
        Timestamp::from_millisecond(milliseconds.try_into().ok()?).ok()
    };
    match key {
        "ts" => Some(format!("{:.3}", time()?)),
        "day" => Some(time()?.strftime("%F").to_string()),
        "id" | "session" | "subagent" | "label" if number <= MAX_EXACT => Some(number.to_string()),
        _ => None,
    }
}

/// Fills in the text fields that `line` has as numbers. Returns a member whose type is wrong even so.
#[cold]
pub(crate) fn read_numbers_as_text<'a>(line: &'a str, record: &mut Record<'a>) -> Option<Mistyped<'a>> {
    let mut mistyped = None;
    let mut spare = Record::default();
    weighbridge_json::members(line, |key, json| {
        let Ok(Some(fault)) = spare.read_member(&mut Scanner::new(json), key) else { return };
        let text = former_text(key, json).map(Text::from);
        match key {
            "ts" if text.is_some() => record.ts = text,
            "day" if text.is_some() => record.day = text,
            "id" if text.is_some() => record.id = text,
            "session" if text.is_some() => record.session = text,
            "subagent" if text.is_some() => record.subagent = text,
            _ => mistyped = Some(fault),
        }
    });
    mistyped
}

/// Cuts `2026-03-01T00:00:00.000` back to its day.
#[inline]
pub(crate) fn drop_midnight(day: &mut Option<Text>) {
    if let Some(day) = day
        && day.get(DAY_LENGTH..).is_some_and(|time| time.starts_with("T00:00:00"))
    {
        day.to_mut().truncate(DAY_LENGTH);
    }
}

/// A row's value under `key`, of the type that records have there, so that it joins their group.
pub(crate) fn value_in_row<'a>(key: &str, json: &'a str) -> Option<Value<'a>> {
    match Value::of_json(json)? {
        Value::Text(text) if key == "day" => {
            let mut day = Some(text);
            drop_midnight(&mut day);
            day.map(Value::Text)
        }
        Value::Number(_) if is_flag(key) => flag(json).map(Value::Flag),
        number @ Value::Number(_) => {
            Some(former_text(key, json).map_or(number, |text| Value::Text(text.into())))
        }
        other => Some(other),
    }
}

fn is_flag(key: &str) -> bool {
    let fault = Record::default().read_member(&mut Scanner::new("[]"), key);
    matches!(fault, Ok(Some(fault)) if fault.expected == bool::EXPECTED)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_that_cannot_be_undone_exactly_stays_wrong() {
        assert_eq!(["2", "0.5", "10"].map(flag), [None; 3]);
        assert_eq!(former_text("day", "20260301"), None);
        assert_eq!(former_text("id", "12345678901234567890.0"), None);
        assert_eq!(former_text("ts", "1788253220000").unwrap(), "2026-09-01T09:00:20.000Z");
    }
}
