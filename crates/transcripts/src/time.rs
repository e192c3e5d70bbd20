//! Moments, as transcripts log them.

use jiff::Timestamp;
use weighbridge_record::time::parse_timestamp;

/// Milliseconds since 1970.
pub type Time = i64;

/// The length of a minute.
pub const MINUTE: Time = 60_000;
/// The length of an hour.
pub const HOUR: Time = 60 * MINUTE;
/// The length of a day.
pub const DAY: Time = 24 * HOUR;

/// Years that RFC 3339 cannot write are damage.
pub(crate) const END_OF_TIME: Time = 250_000_000_000_000;

/// Reads an RFC 3339 time.
pub fn parse_time(text: &str) -> Option<Time> {
    let time = parse_timestamp(text)?.as_millisecond();
    (0..END_OF_TIME).contains(&time).then_some(time)
}

/// The same moment, for jiff.
pub fn timestamp(time: Time) -> Timestamp {
    Timestamp::from_millisecond(time).unwrap_or_default()
}
