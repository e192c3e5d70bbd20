//! Tells which of the saved charges fall in a period.
//!
//! Content is saved with its cost by day, and a request with its time. So a window's charges of one day are in
//! the period if all its requests of that day are, whatever the time zone. Say that a window made requests at
//! 09:00 and 10:00: a period from 08:30 has that day's charges, one from 10:30 has none, and for one from 09:30
//! the records cannot tell.

use foldhash::HashMap;
use jiff::civil::Date;
use weighbridge_cli::run::{Result, Stop};
use weighbridge_ledger::Period;
use weighbridge_record::{Charge, Record};
use weighbridge_transcripts::Key;
use weighbridge_transcripts::time::{Time, parse_time};

use crate::months::tag_of;
use crate::untracked::transcript_of;

/// Where a charge lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    /// In the period.
    Inside,
    /// Before it or after it.
    Outside,
}

/// The first and the last of some moments.
#[derive(Clone, Copy)]
struct Span {
    first: Time,
    last: Time,
}

impl Span {
    fn joined(self, other: Option<Span>) -> Span {
        let other = other.unwrap_or(self);
        Span { first: self.first.min(other.first), last: self.last.max(other.last) }
    }
}

/// When one window was active on one saved day.
#[derive(Clone, Copy, Default)]
struct Activity {
    requests: Option<Span>,
    content: Option<Span>,
}

/// Each window's activity on each saved day.
pub struct Days<'a> {
    period: &'a Period,
    activity: HashMap<Key, Activity>,
}

/// When `record` entered.
pub fn time_of(record: &Record) -> Option<Time> {
    record.ts.as_deref().and_then(parse_time)
}

/// The key of the window that `record` is from. One that was saved in several parts has a key for each.
pub fn window_of(record: &Record) -> Key {
    transcript_of(record).and(tag_of(record).unwrap_or_default())
}

/// The charges of content, including the one that is not written because it has the record's own day.
pub fn charges_of<'a>(record: &Record<'a>) -> Vec<Charge<'a>> {
    match (&record.charges, record.billed_tokens) {
        (Some(charges), _) => charges.clone(),
        (None, None) => Vec::new(),
        (None, Some(0)) if record.usd.unwrap_or_default() == Default::default() => Vec::new(),
        (None, Some(_)) => vec![record.only_charge()],
    }
}

impl<'a> Days<'a> {
    /// Knows of no activity yet.
    pub fn new(period: &'a Period) -> Self {
        Days { period, activity: HashMap::default() }
    }

    /// Whether anything can be outside the period.
    pub fn has_bounds(&self) -> bool {
        self.period.since.is_some() || self.period.until.is_some()
    }

    /// Takes note of when `record` entered.
    pub fn note(&mut self, record: &Record) {
        let Some(time) = time_of(record) else { return };
        let key = window_of(record).and(record.day.as_deref().unwrap_or_default());
        let activity = self.activity.entry(key).or_default();
        let span = if record.is_request() { &mut activity.requests } else { &mut activity.content };
        *span = Some(Span { first: time, last: time }.joined(*span));
    }

    /// Takes in what `other` has noted.
    pub fn add(&mut self, other: Days) {
        let join = |ours: Option<Span>, theirs: Option<Span>| ours.map(|span| span.joined(theirs)).or(theirs);
        for (key, theirs) in other.activity {
            let ours = self.activity.entry(key).or_default();
            ours.requests = join(ours.requests, theirs.requests);
            ours.content = join(ours.content, theirs.content);
        }
    }

    /// Where the charges of `record`'s window on `day` lie. Fails if they are on both sides of a bound.
    pub fn side_of(&self, record: &Record, day: Option<&str>) -> Result<Side> {
        let day = day.or(record.day.as_deref()).unwrap_or_default();
        self.side_in(window_of(record), day, record.session.as_deref().unwrap_or_default())
    }

    /// [`side_of`](Self::side_of) for the window with this key, which is of `session`.
    pub fn side_in(&self, window: Key, day: &str, session: &str) -> Result<Side> {
        if !self.has_bounds() {
            return Ok(Side::Inside);
        }
        if let Some(span) = self.span_of(window, day) {
            if self.period.contains(span.first) && self.period.contains(span.last) {
                return Ok(Side::Inside);
            }
            let is_before = self.period.since.is_some_and(|since| span.last < since);
            let is_after = self.period.until.is_some_and(|until| span.first >= until);
            if is_before || is_after {
                return Ok(Side::Outside);
            }
        }
        Err(Stop::Usage(format!(
            "the period cuts through {day} in session {session}, whose costs the archive has only by day; give \
             --since and --until as dates, such as {day}, with the --tz that the archive was made in"
        )))
    }

    /// The earliest that `record`'s window can have been charged on `day`.
    pub fn start_of(&self, record: &Record, day: &str) -> Option<Time> {
        self.span_of(window_of(record), day).map(|span| span.first)
    }

    fn span_of(&self, window: Key, day: &str) -> Option<Span> {
        let activity = self.activity.get(&window.and(day)).copied().unwrap_or_default();
        // 0.1.0 saved no requests, so they may be anywhere in the day. Its content shows a day of another zone.
        activity.requests.or_else(|| Some(self.whole_day(day)?.joined(activity.content)))
    }

    fn whole_day(&self, day: &str) -> Option<Span> {
        let start = |date: Date| {
            let midnight = jiff::civil::DateTime::from(date).to_zoned_datetime(self.period.zone.clone());
            midnight.ok().map(|moment| moment.timestamp().as_millisecond())
        };
        let date: Date = day.parse().ok()?;
        Some(Span { first: start(date)?, last: start(date.tomorrow().ok()?)? - 1 })
    }
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;
    use weighbridge_record::Kind;

    use super::*;

    /// Where a day with requests at 09:00 and 10:00 lies, for a period from this time of day.
    fn side_from(clock: &str) -> Option<Side> {
        let at = |clock: &str| format!("2026-09-01T{clock}:00Z");
        let request = |clock: &str| {
            let mut record = Record::default();
            record.kind = Some(Kind::Request.into());
            record.ts = Some(at(clock).into());
            record.day = Some("2026-09-01".into());
            record
        };
        let period = Period { since: parse_time(&at(clock)), until: None, zone: TimeZone::UTC };
        let mut days = Days::new(&period);
        days.note(&request("09:00"));
        days.note(&request("10:00"));
        days.side_of(&request("09:00"), None).ok()
    }

    #[test]
    fn a_days_charges_are_placed_only_if_all_its_requests_are_on_one_side_of_the_bound() {
        assert_eq!(side_from("08:30"), Some(Side::Inside));
        assert_eq!(side_from("10:30"), Some(Side::Outside));
        assert_eq!(side_from("09:30"), None);
    }
}
