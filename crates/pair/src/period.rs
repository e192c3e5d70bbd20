//! Reads `--since`, `--until` and `--tz`.

use jiff::civil::{Date, DateTime};
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};
use weighbridge_cli::run::{Result, Stop};
use weighbridge_ledger::Period;
use weighbridge_transcripts::time::Time;

use crate::args::Options;

/// The period that the options ask for.
pub fn period(options: &Options) -> Result<Period> {
    let zone = match &options.tz {
        None => TimeZone::system(),
        Some(name) => DateTimeParser::new().parse_time_zone(name).map_err(|_| {
            Stop::Usage(format!("--tz {name}: not a known time zone; try Europe/Madrid, UTC or +02:00"))
        })?,
    };
    let now = Timestamp::now().to_zoned_datetime(zone.clone());
    let since = bound("--since", options.since.as_deref(), &now)?;
    let until = bound("--until", options.until.as_deref(), &now)?;
    if since.zip(until).is_some_and(|(since, until)| since >= until) {
        let advice = "the period stops just before --until, so for one day give the day after";
        return Err(Stop::Usage(format!("--until must be later than --since: {advice}")));
    }
    Ok(Period { since, until, zone })
}

fn bound(flag: &str, text: Option<&str>, now: &ZonedDateTime) -> Result<Option<Time>> {
    let Some(text) = text else { return Ok(None) };
    let forms = "30d, 12h, 2w, today, 2026-09, 2026-09-01 or 2026-09-01T12:00:00Z";
    let moment = moment(text, now).ok_or_else(|| Stop::Usage(format!("{flag} {text}: expected {forms}")))?;
    Ok(Some(moment.as_millisecond()))
}

fn moment(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    if let Ok(exact) = text.parse() {
        return Some(exact);
    }
    // Other units are refused, because `3m` could mean minutes or months.
    if text.ends_with(['h', 'd', 'w'])
        && let Ok(span) = text.parse::<Span>()
    {
        return Some(now.checked_sub(span.abs()).ok()?.timestamp());
    }
    let local: DateTime = match text {
        "today" => now.date().into(),
        "yesterday" => now.date().yesterday().ok()?.into(),
        _ => text.parse().or_else(|_| format!("{text}-01").parse::<Date>().map(DateTime::from)).ok()?,
    };
    Some(local.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<String> {
        let now = "2026-09-10T15:30:00+02:00[+02:00]".parse().unwrap();
        moment(text, &now).map(|moment| moment.to_string())
    }

    #[test]
    fn spans_count_back_from_now() {
        assert_eq!(read("12h").unwrap(), "2026-09-10T01:30:00Z");
        assert_eq!(read("3d").unwrap(), "2026-09-07T13:30:00Z");
        assert_eq!(read("1w").unwrap(), "2026-09-03T13:30:00Z");
    }

    #[test]
    fn dates_start_at_midnight_in_the_zone() {
        assert_eq!(read("yesterday").unwrap(), "2026-09-08T22:00:00Z");
        assert_eq!(read("2026-09").unwrap(), "2026-08-31T22:00:00Z");
    }

    #[test]
    fn a_span_that_could_be_minutes_or_months_is_refused() {
        assert_eq!(read("3m"), None);
    }
}
