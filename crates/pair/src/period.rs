//! `--since`, `--until` and `--tz`.

use jiff::civil::{Date, DateTime};
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};
use weighbridge_cli::run::{Result, Stop};

use crate::Options;

/// Milliseconds since 1970.
pub type Time = i64;

pub const DAY: Time = 86_400_000;

pub fn parse_time(text: &str) -> Option<Time> {
    // Years that RFC 3339 cannot write are damage.
    let time = text.parse::<Timestamp>().ok()?.as_millisecond();
    (0..250_000_000_000_000).contains(&time).then_some(time)
}

pub fn timestamp(time: Time) -> Timestamp {
    Timestamp::from_millisecond(time).unwrap_or_default()
}

/// From `since` up to, but not including, `until`, so that adjacent periods add up.
pub struct Period {
    pub since: Option<Time>,
    until: Option<Time>,
    zone: TimeZone,
}

impl Period {
    pub fn new(options: &Options) -> Result<Self> {
        let zone = match &options.tz {
            None => TimeZone::system(),
            Some(name) => DateTimeParser::new().parse_time_zone(name).map_err(|_| {
                Stop::Usage(format!("--tz {name}: not a known time zone; try Europe/Madrid, UTC or +02:00"))
            })?,
        };
        let now = Timestamp::now().to_zoned_datetime(zone.clone());
        let bound = |flag: &str, text: &Option<String>| {
            let forms = "30d, 12h, 2w, today, 2026-09, 2026-09-01 or 2026-09-01T12:00:00Z";
            let parse = |text| {
                moment(text, &now).ok_or_else(|| Stop::Usage(format!("{flag} {text}: expected {forms}")))
            };
            text.as_deref().map(parse).transpose()
        };
        let (since, until) = (bound("--since", &options.since)?, bound("--until", &options.until)?);
        if since.zip(until).is_some_and(|(since, until)| since >= until) {
            let advice = "the period stops just before --until, so for one day give the day after";
            return Err(Stop::Usage(format!("--until must be later than --since: {advice}")));
        }
        Ok(Period { since, until, zone })
    }

    pub fn contains(&self, time: Time) -> bool {
        self.since.is_none_or(|since| time >= since) && self.until.is_none_or(|until| time < until)
    }

    /// Days since 1970, in the chosen zone.
    pub fn day(&self, time: Time) -> i32 {
        let offset = Time::from(self.zone.to_offset(timestamp(time)).seconds()) * 1000;
        (time + offset).div_euclid(DAY) as i32
    }
}

fn moment(text: &str, now: &ZonedDateTime) -> Option<Time> {
    let ago = |span: Option<Span>| now.checked_sub(span?).ok();
    let local = |time: DateTime| time.to_zoned_datetime(now.time_zone().clone()).ok();
    let amount = |unit| text.strip_suffix(unit)?.parse::<u32>().ok();
    let zoned = if let Ok(exact) = text.parse::<Timestamp>() {
        return Some(exact.as_millisecond());
    } else if let Some(hours) = amount('h') {
        ago(Span::new().try_hours(hours).ok())
    } else if let Some(days) = amount('d') {
        ago(Span::new().try_days(days).ok())
    } else if let Some(weeks) = amount('w') {
        ago(Span::new().try_weeks(weeks).ok())
    } else if text == "today" {
        local(now.date().into())
    } else if text == "yesterday" {
        local(now.date().yesterday().ok()?.into())
    } else {
        local(text.parse().or_else(|_| format!("{text}-01").parse::<Date>().map(DateTime::from)).ok()?)
    };
    Some(zoned?.timestamp().as_millisecond())
}
