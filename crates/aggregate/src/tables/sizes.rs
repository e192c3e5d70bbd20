//! `sizes`: how long results are.

use weighbridge_record::Stage;

use super::data::Data;
use super::spec::{Need, Spec};
use crate::table::{Builder, Cell, Chart, Table};
use crate::tally::{ResultSet, Results};

/// The table's entry in the list.
pub const SPEC: Spec = Spec::new("sizes", &[Need::Records, Need::Stage(Stage::Classify)], table);

/// Each section's name, and the results that are in it.
const SECTIONS: [(&str, &[ResultSet]); 3] = [
    ("Read", &[ResultSet::Read]),
    ("Bash", &[ResultSet::CatFamily, ResultSet::OtherShell]),
    ("Bash, cat family", &[ResultSet::CatFamily]),
];

/// A section's results that have at least `lines` lines.
struct Row {
    name: &'static str,
    lines: u64,
    /// Only in a section's first row, which is of all its results.
    median: Option<f64>,
    these: Results,
    all: Results,
    calls_before: u64,
}

fn table(data: Data) -> Table {
    let mut thresholds = vec![0];
    thresholds.extend(data.settings.thresholds);
    thresholds.sort_unstable();
    thresholds.dedup();
    let before = data.before.filter(|before| SPEC.check(before).is_ok());
    let mut rows = Vec::new();
    for (name, sets) in SECTIONS {
        let histogram = data.now.sizes.histogram(sets);
        let earlier = before.map(|before| before.sizes.histogram(sets)).unwrap_or_default();
        for &lines in &thresholds {
            rows.push(Row {
                name,
                lines,
                median: if lines == 0 { histogram.median() } else { None },
                these: histogram.at_least(lines),
                all: histogram.at_least(0),
                calls_before: earlier.at_least(lines).calls,
            });
        }
    }
    let mut table = Builder::<Row>::new(SPEC.name, "Result sizes", rows);
    table.text("results", "", |row| Cell::text(row.name));
    table.text("", "results of", |row| {
        Cell::text(if row.lines == 0 { row.name.into() } else { format!("  {} lines or more", row.lines) })
    });
    table.number("min_lines", "", |row| Cell::Count(row.lines));
    table.number("median_lines", "median lines", |row| row.median.map_or(Cell::Empty, Cell::Number));
    table.number("calls", "calls", |row| Cell::Count(row.these.calls));
    table.number("calls_pct", "of calls", |row| Cell::share(row.these.calls, row.all.calls));
    table.number("result_chars", "characters", |row| Cell::Count(row.these.chars));
    table.number("chars_pct", "of chars", |row| Cell::share(row.these.chars, row.all.chars));
    if before.is_some() {
        table.number("calls_before", "calls before", |row| Cell::Count(row.calls_before));
    }
    Table { chart: Some(Chart::ResultLengths), ..table.finish() }
}
