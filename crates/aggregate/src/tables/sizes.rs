//! `sizes`: how long results are.

use std::collections::BTreeMap;

use super::Data;
use crate::table::{Builder, Cell, Table};
use crate::tally::{ResultSet, Tally};

/// Calls and characters by line count.
pub struct Histogram(BTreeMap<u64, (u64, u64)>);

impl Histogram {
    pub fn of(tally: &Tally, sets: &[ResultSet]) -> Self {
        let mut counts: BTreeMap<u64, (u64, u64)> = BTreeMap::new();
        for (&(_, lines), &(calls, chars)) in tally.sizes.iter().filter(|((set, _), _)| sets.contains(set)) {
            let sum = counts.entry(lines).or_default();
            *sum = (sum.0 + calls, sum.1.saturating_add(chars));
        }
        Histogram(counts)
    }

    pub fn at_least(&self, lines: u64) -> (u64, u64) {
        self.0.range(lines..).fold((0, 0), |sum, (_, part)| (sum.0 + part.0, sum.1.saturating_add(part.1)))
    }

    fn median(&self) -> Option<f64> {
        let nth = |mut rank: u64| {
            self.0.iter().find(|(_, (calls, _))| rank.checked_sub(*calls).map(|left| rank = left).is_none())
        };
        let calls = self.at_least(0).0;
        Some((*nth(calls.checked_sub(1)? / 2)?.0 as f64 + *nth(calls / 2)?.0 as f64) / 2.0)
    }
}

struct Row {
    name: &'static str,
    lines: u64,
    median: Option<f64>,
    these: (u64, u64),
    all: (u64, u64),
    before: Option<(u64, u64)>,
}

pub fn table(data: Data) -> Table {
    let mut thresholds = [&[0], &data.options.thresholds[..]].concat();
    thresholds.sort_unstable();
    thresholds.dedup();
    let before = data.before.filter(|before| !before.has_rows && !before.classified.is_missing());
    let mut rows = Vec::new();
    for (name, sets) in [
        ("Read", &[ResultSet::Read][..]),
        ("Bash", &[ResultSet::CatFamily, ResultSet::OtherShell]),
        ("Bash, cat family", &[ResultSet::CatFamily]),
    ] {
        let (now, before) = (Histogram::of(data.now, sets), before.map(|before| Histogram::of(before, sets)));
        for &lines in &thresholds {
            let (these, before) = (now.at_least(lines), before.as_ref().map(|before| before.at_least(lines)));
            rows.push(Row {
                name,
                lines,
                median: now.median().filter(|_| lines == 0),
                these,
                all: now.at_least(0),
                before,
            });
        }
    }
    let mut table = Builder::<Row>::new("sizes", "Result sizes", rows);
    table.text("results", "", |row| Cell::text(row.name));
    table.text("", "results of", |row| {
        Cell::text(if row.lines == 0 { row.name.into() } else { format!("  {} lines or more", row.lines) })
    });
    table.number("min_lines", "", |row| Cell::Count(row.lines));
    table.number("median_lines", "median lines", |row| row.median.map_or(Cell::Empty, Cell::Number));
    table.number("calls", "calls", |row| Cell::Count(row.these.0));
    table.number("calls_pct", "of calls", |row| Cell::share(row.these.0, row.all.0));
    table.number("result_chars", "characters", |row| Cell::Count(row.these.1));
    table.number("chars_pct", "of chars", |row| Cell::share(row.these.1, row.all.1));
    if before.is_some() {
        table.number("calls_before", "calls before", |row| Cell::Count(row.before.unwrap_or_default().0));
    }
    table.table
}
