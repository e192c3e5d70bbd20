//! Reads days and times. The spelling that agents and pair use is tried first, because jiff's parser, which
//! knows every spelling, takes several times as long.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::Offset;

/// Reads a day written as `2026-03-01`.
#[inline]
pub fn parse_day(text: &str) -> Option<Date> {
    // jiff would also take the date out of a timestamp.
    let bytes = text.as_bytes().try_into().ok()?;
    usual_day(bytes).or_else(|| text.parse().ok())
}

/// Reads an RFC 3339 time.
pub fn parse_timestamp(text: &str) -> Option<Timestamp> {
    usual_timestamp(text.as_bytes()).or_else(|| text.parse().ok())
}

#[inline]
fn usual_day(bytes: &[u8; 10]) -> Option<Date> {
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = bytes else { return None };
    Date::new(number([y0, y1, y2, y3])?, number([m0, m1])? as i8, number([d0, d1])? as i8).ok()
}

/// Reads `2026-03-01T14:05:09.250Z`.
fn usual_timestamp(bytes: &[u8]) -> Option<Timestamp> {
    let (day, time) = bytes.split_first_chunk()?;
    let &[b'T', h0, h1, b':', m0, m1, b':', s0, s1, b'.', f0, f1, f2, b'Z'] = time else { return None };
    let nanoseconds = i32::from(number([f0, f1, f2])?) * 1_000_000;
    let time =
        Time::new(number([h0, h1])? as i8, number([m0, m1])? as i8, number([s0, s1])? as i8, nanoseconds);
    Offset::UTC.to_timestamp(usual_day(day)?.to_datetime(time.ok()?)).ok()
}

#[inline]
fn number<const N: usize>(digits: [u8; N]) -> Option<i16> {
    let add_digit = |number, digit: u8| digit.is_ascii_digit().then(|| number * 10 + i16::from(digit - b'0'));
    digits.into_iter().try_fold(0, add_digit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_one_changed_character_gives_what_jiff_gives() {
        let usual = "2024-02-29T23:59:50.250Z";
        for place in 0..usual.len() {
            for character in "0123456789 -:.+TZtz".chars() {
                let text = format!("{}{character}{}", &usual[..place], &usual[place + 1..]);
                assert_eq!(parse_timestamp(&text), text.parse().ok(), "{text}");
                assert_eq!(parse_day(&text[..10]), text[..10].parse().ok(), "{text}");
            }
        }
    }

    #[test]
    fn a_timestamp_is_no_day() {
        assert_eq!(parse_day("2026-03-01T00:00:00Z"), None);
    }
}
