//! Reads the options that name a moment, such as `--since` and `--split-at`, and `--tz`.

use jiff::civil::{Date, DateTime};
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};
use weighbridge_cli::run::{Result, Stop};

/// The present, in the zone that `--tz` names, or else the system's.
pub fn now_in(tz: Option<&str>) -> Result<ZonedDateTime> {
    let zone = match tz {
        None => TimeZone::system(),
        Some(name) => zone(name).ok_or_else(|| {
            Stop::Usage(format!("--tz {name}: not a known time zone; try Europe/Madrid, UTC or +02:00"))
        })?,
    };
    Ok(Timestamp::now().to_zoned_datetime(zone))
}

/// The zone that `--tz` names. POSIX reads `UTC+2` as two hours behind UTC, and people mean ahead.
fn zone(name: &str) -> Option<TimeZone> {
    let name = name.trim().replace('−', "-");
    let parse = |text: &str| DateTimeParser::new().parse_time_zone(text).ok();
    let Some(sign_at) = name.find(['+', '-']) else { return parse(&name) };
    let (base, offset) = name.split_at(sign_at);
    if matches!(base.trim_end().to_ascii_uppercase().as_str(), "" | "UTC" | "UT" | "GMT") {
        let (sign, digits) = offset.split_at(1);
        // The parser wants two digits for the hour.
        let has_short_hour = matches!(digits.split(':').next()?.len(), 1 | 3);
        return parse(&format!("{sign}{}{digits}", if has_short_hour { "0" } else { "" }));
    }
    // `CET+1` could be meant either way. A POSIX zone with its rules for summer time could not.
    if name.contains(',') { parse(&name) } else { TimeZone::get(&name).ok() }
}

/// The moment that the option `flag` gives, if it was given. Spans count back from `now`, and dates are in its zone.
pub fn bound(flag: &str, text: Option<&str>, now: &ZonedDateTime) -> Result<Option<Timestamp>> {
    let Some(text) = text else { return Ok(None) };
    let forms = "30d, 12h, 2w, today, 2026-09, 2026-09-01 or 2026-09-01T12:00:00Z";
    let moment = moment(text, now).ok_or_else(|| Stop::Usage(format!("{flag} {text}: expected {forms}")))?;
    Ok(Some(moment))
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

    fn minutes_ahead(name: &str) -> Option<i32> {
        zone(name).map(|zone| zone.to_offset(Timestamp::UNIX_EPOCH).seconds() / 60)
    }

    #[test]
    fn a_plus_after_utc_or_gmt_is_ahead() {
        for name in ["UTC+2", "GMT+2", "UTC+02:00", "utc+0200", "UTC +2", "+2", "+02:00", "Etc/GMT-2"] {
            assert_eq!(minutes_ahead(name), Some(120), "{name}");
        }
        assert_eq!(minutes_ahead("utc-5"), Some(-300));
        assert_eq!(minutes_ahead("GMT+5:30"), Some(330));
        assert_eq!(minutes_ahead("America/Port-au-Prince"), Some(-300));
    }

    #[test]
    fn an_offset_from_anything_else_is_refused() {
        for name in ["CET+1", "EST-5", "UTC+", "UTC+99", "UTC+5.5"] {
            assert_eq!(minutes_ahead(name), None, "{name}");
        }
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
