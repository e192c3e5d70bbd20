//! The stretch of time whose requests are charged.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use weighbridge_transcripts::time::{Time, timestamp};

/// From `since` up to, but not including, `until`, so that adjacent periods add up.
pub struct Period {
    /// Its first moment, if it has a start.
    pub since: Option<Time>,
    /// The first moment after it, if it has an end.
    pub until: Option<Time>,
    /// The zone in which its days begin and end.
    pub zone: TimeZone,
}

impl Period {
    /// Whether `time` is in the period.
    pub fn contains(&self, time: Time) -> bool {
        self.since.is_none_or(|since| time >= since) && self.until.is_none_or(|until| time < until)
    }

    /// The date at `time`, in the period's zone.
    pub fn day(&self, time: Time) -> Date {
        self.zone.to_datetime(timestamp(time)).date()
    }
}
