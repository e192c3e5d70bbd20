//! Times, sizes and shares in few characters, for tables with many columns.

use jiff::Timestamp;
use jiff::fmt::strtime;
use jiff::tz::Offset;
use weighbridge_record::Usd;

use crate::numbers::share;
use crate::table::Cell;
use crate::tally::{Name, Request, Requests};

/// `950`, `41k` or `1.2M` tokens.
pub fn tokens(count: u64) -> String {
    match count {
        ..1_000 => count.to_string(),
        1_000..999_500 => format!("{}k", (count + 500) / 1_000),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}

/// `45s`, `12m`, `3.5h`, `14h` or `6d`.
pub fn duration(seconds: u64) -> String {
    let minutes = seconds as f64 / 60.0;
    let hours = minutes / 60.0;
    if seconds < 60 {
        format!("{seconds}s")
    } else if minutes < 100.0 {
        format!("{minutes:.0}m")
    } else if hours < 9.95 {
        format!("{hours:.1}h")
    } else if hours < 48.0 {
        format!("{hours:.0}h")
    } else {
        format!("{:.0}d", hours / 24.0)
    }
}

/// `part` as a whole percentage of `whole`, or "" if either is not known. Only all is `100%`.
pub fn percent(part: Option<Usd>, whole: Option<Usd>) -> String {
    match part.zip(whole).and_then(|(part, whole)| share(part.dollars(), whole.dollars())) {
        None => String::new(),
        Some(share) if share > 0.0 && share < 0.5 => "<1%".into(),
        Some(share) if share < 100.0 => format!("{:.0}%", share.min(99.0)),
        Some(share) => format!("{share:.0}%"),
    }
}

/// The same share as a number, for programs.
pub fn share_cell(part: Option<Usd>, whole: Option<Usd>) -> Cell {
    part.zip(whole).map_or(Cell::Empty, |(part, whole)| Cell::share_of_bill(part, whole))
}

/// A time as records have it.
pub fn timestamp(time: Timestamp) -> Cell {
    Cell::Text(format!("{time:.3}"))
}

/// How a report writes times: in the zone that pair was given, as far as one request shows it.
#[derive(Clone, Copy)]
pub struct Clock {
    offset: Offset,
    /// The report's requests are not all of one year.
    shows_year: bool,
}

impl Clock {
    /// The clock by which `request` is dated. It is UTC if the record has no `hour`.
    pub fn of(request: &Request, requests: &Requests) -> Self {
        Clock::of_hour(request.hour, requests)
    }

    /// The clock that the `hour` of one of `requests` is written in.
    pub fn of_hour(hour: Option<Name>, requests: &Requests) -> Self {
        let hour = strtime::parse("%Y-%m-%dT%H:%M%:z", requests.text(hour));
        let offset = hour.ok().and_then(|hour| hour.offset()).unwrap_or(Offset::UTC);
        let year = |time: Option<Timestamp>| time.map(|time| offset.to_datetime(time).year());
        Clock { offset, shows_year: year(requests.totals.earliest) != year(requests.totals.latest) }
    }

    /// What it shows at `time`.
    pub fn shows(self, time: Timestamp) -> jiff::civil::DateTime {
        self.offset.to_datetime(time)
    }

    /// `Sep 01`, or `2026-09-01` in a report that spans years.
    pub fn day(self, time: Timestamp) -> Cell {
        let form = if self.shows_year { "%F" } else { "%b %d" };
        Cell::Text(self.shows(time).strftime(form).to_string())
    }

    /// The same with the time of day: `Sep 01 14:05`.
    pub fn minute(self, time: Timestamp) -> Cell {
        Cell::Text(format!("{} {}", self.day(time).display(), self.shows(time).strftime("%H:%M")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_durations_change_unit_before_they_need_a_fifth_character() {
        assert_eq!([999, 1_000, 999_499, 999_500].map(tokens), ["999", "1k", "999k", "1.0M"]);
        assert_eq!([59, 60, 6_000, 35_900, 172_800].map(duration), ["59s", "1m", "1.7h", "10h", "2d"]);
    }

    #[test]
    fn a_share_is_never_rounded_to_nothing_or_to_all() {
        let shown = [0, 1, 999, 1000].map(|part| percent(Some(Usd(part)), Some(Usd(1000))));
        assert_eq!(shown, ["0%", "<1%", "99%", "100%"]);
    }
}
