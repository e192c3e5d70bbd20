//! What keeps the change in the bill under `--compare` from being a saving: a shorter period, or less work.

use weighbridge_cli::text::{grouped, plural};
use weighbridge_record::Usd;

use crate::numbers::signed_percent;
use crate::sums::Count;
use crate::tables::Data;
use crate::tally::Tally;

/// Workloads differ from this many percent.
const DIFFERENT_WORK: f64 = 5.0;

/// A warning for each way in which the two periods are unlike.
pub fn differences(data: Data) -> Vec<String> {
    let Some(before) = data.before.filter(|before| !before.is_empty() && !data.now.is_empty()) else {
        return Vec::new();
    };
    [lengths(before, data.now), workloads(before, data.now)].into_iter().flatten().collect()
}

fn change(before: f64, now: f64) -> f64 {
    (now / before - 1.0) * 100.0
}

/// `The bill changed by -48%, and cost per request by -16%.`, or nothing if a period has no cost.
fn cost_for_each(unit: &str, before: &Tally, count_before: u64, now: &Tally, count_now: u64) -> String {
    if before.total.usd <= Usd::ZERO || now.total.usd <= Usd::ZERO {
        return String::new();
    }
    let usd_before = before.total.usd.dollars();
    let usd_now = now.total.usd.dollars();
    format!(
        " The bill changed by {}, and cost per {unit} by {}.",
        signed_percent(change(usd_before, usd_now)),
        signed_percent(change(usd_before / count_before as f64, usd_now / count_now as f64))
    )
}

/// The days from the first with a cost to the last, both counted.
fn length(tally: &Tally) -> Option<u64> {
    let days = tally.billed_days().or(tally.total.days())?;
    Some(days.last.duration_since(days.first).as_hours().unsigned_abs() / 24 + 1)
}

fn lengths(before: &Tally, now: &Tally) -> Option<String> {
    let days_before = length(before)?;
    let days_now = length(now)?;
    (days_before != days_now).then(|| {
        format!(
            "The periods differ in length, from first cost to last: {} then, {} now.{}",
            plural(days_before, "day"),
            grouped(days_now),
            cost_for_each("day", before, days_before, now, days_now)
        )
    })
}

/// Work is counted in requests, or in calls if either period was saved without its requests.
fn workloads(before: &Tally, now: &Tally) -> Option<String> {
    let counts_requests =
        |tally: &Tally| tally.total[Count::Requests] > 0 && !tally.has_rows_without_requests;
    let has_requests = counts_requests(before) && counts_requests(now);
    let count = if has_requests { Count::Requests } else { Count::Calls };
    let unit = if has_requests { "request" } else { "call" };
    let work_before = before.total[count];
    let work_now = now.total[count];
    let moved = change(work_before as f64, work_now as f64);
    (work_before > 0 && work_now > 0 && moved.abs() >= DIFFERENT_WORK).then(|| {
        format!(
            "The workloads differ: {} then, {} now ({}).{} To test whether a change saved money, use --split-at.",
            plural(work_before, unit),
            grouped(work_now),
            signed_percent(moved),
            cost_for_each(unit, before, work_before, now, work_now)
        )
    })
}
