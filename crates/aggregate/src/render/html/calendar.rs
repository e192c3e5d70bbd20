//! Spans of local time, for the axis of a chart.

use jiff::civil::{Date, DateTime, ISOWeekDate, Weekday};
use jiff::{SignedDuration, ToSpan};

use crate::tables::brief::Clock;
use crate::tally::{Request, Requests};

/// How long a column of a chart is.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Period {
    Hour,
    /// A plan's five hours, which may start at any hour.
    Block,
    Day,
    /// From Monday to Sunday.
    Week,
    Month,
    Year,
}

impl Period {
    /// The period of a field's values, if it is a field of time.
    pub fn of_field(field: &str) -> Option<Period> {
        let fields = [Period::Hour, Period::Block, Period::Day, Period::Week, Period::Month];
        fields.into_iter().find(|period| period.name() == field)
    }

    /// What it is called.
    pub fn name(self) -> &'static str {
        match self {
            Period::Hour => "hour",
            Period::Block => "block",
            Period::Day => "day",
            Period::Week => "week",
            Period::Month => "month",
            Period::Year => "year",
        }
    }

    /// The period to draw when there are too many of this one.
    pub fn longer(self) -> Option<Period> {
        match self {
            Period::Hour | Period::Block => Some(Period::Day),
            Period::Day => Some(Period::Week),
            Period::Week => Some(Period::Month),
            Period::Month => Some(Period::Year),
            Period::Year => None,
        }
    }

    /// When the period starts that a field's value names, such as `2026-W09`.
    pub fn parse(self, value: &str) -> Option<DateTime> {
        match self {
            Period::Hour | Period::Block | Period::Day => value.parse().ok(),
            Period::Week => {
                let (year, week) = value.split_once("-W")?;
                let monday = ISOWeekDate::new(year.parse().ok()?, week.parse().ok()?, Weekday::Monday);
                Some(monday.ok()?.date().into())
            }
            Period::Month => format!("{value}-01").parse().ok(),
            Period::Year => format!("{value}-01-01").parse().ok(),
        }
    }

    /// The start of the period that holds the start of another that is no longer.
    pub fn start(self, time: DateTime) -> DateTime {
        let day: Date = time.date();
        match self {
            Period::Hour | Period::Block => time,
            Period::Day => day.into(),
            Period::Week => day.saturating_sub(day.weekday().to_monday_zero_offset().days()).into(),
            Period::Month => day.first_of_month().into(),
            Period::Year => day.first_of_year().into(),
        }
    }

    /// The end of the period that begins at `start`.
    pub fn end(self, start: DateTime) -> DateTime {
        start.saturating_add(match self {
            Period::Hour => 1.hour(),
            Period::Block => 5.hours(),
            Period::Day => 1.day(),
            Period::Week => 1.week(),
            Period::Month => 1.month(),
            Period::Year => 1.year(),
        })
    }

    /// The period that begins at `start`, in words.
    pub fn describe(self, start: DateTime) -> String {
        let format = match self {
            Period::Hour | Period::Block => "%Y-%m-%d %H:%M",
            Period::Day => "%Y-%m-%d",
            Period::Week => "the week of %Y-%m-%d",
            Period::Month => "%Y-%m",
            Period::Year => "%Y",
        };
        start.strftime(format).to_string()
    }
}

/// `time` as a label on an axis that is `length` long. A line break parts the date from the clock.
pub fn axis_label(time: DateTime, period: Period, length: SignedDuration) -> String {
    let format = match period {
        Period::Hour | Period::Block if length < SignedDuration::from_hours(24 * 14) => "%H:%M\n%b %-d",
        Period::Hour | Period::Block | Period::Day | Period::Week => "%b %-d\n%Y",
        Period::Month => "%b\n%Y",
        Period::Year => "%Y",
    };
    time.strftime(format).to_string()
}

/// What the clock showed when `request` was made, in the time zone of its `hour`. Without one it is UTC.
pub fn local_time(request: &Request, requests: &Requests) -> DateTime {
    Clock::of(request, requests).shows(request.time)
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn each_field_of_time_is_read_as_its_local_start() {
        assert_eq!(Period::Hour.parse("2026-09-01T14:00+05:30"), Some(date(2026, 9, 1).at(14, 0, 0, 0)));
        assert_eq!(Period::Day.parse("2026-09-01"), Some(date(2026, 9, 1).into()));
        assert_eq!(Period::Week.parse("2026-W01"), Some(date(2025, 12, 29).into()));
        assert_eq!(Period::Month.parse("2026-09"), Some(date(2026, 9, 1).into()));
        assert_eq!(Period::Day.parse("other"), None);
    }

    #[test]
    fn a_sunday_belongs_to_the_week_that_it_ends() {
        assert_eq!(Period::Week.start(date(2026, 3, 1).into()), date(2026, 2, 23).into());
    }
}
