//! `sizes`: how long results are.

use std::sync::Arc;

use weighbridge_record::Stage;

use super::data::Data;
use super::spec::{Need, Spec};
use crate::table::{Builder, Cell, Chart, Table};
use crate::tally::{ResultSet, Results, Tally};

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

/// Each section's rows in turn, the same number for each.
fn rows(data: Data) -> Vec<Row> {
    let mut thresholds = vec![0];
    thresholds.extend(data.settings.thresholds);
    thresholds.sort_unstable();
    thresholds.dedup();
    let before = earlier(data);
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
    rows
}

/// The period of `--compare`, if its sizes are known.
fn earlier(data: Data<'_>) -> Option<&Tally> {
    data.before.filter(|before| SPEC.check(before).is_ok())
}

/// The same figures with the sections side by side, unless the input does not allow them or has no results.
pub fn short_table(data: Data) -> Option<Table> {
    /// A line of the table, which is of each section's row at this position.
    #[derive(Clone, Copy)]
    enum Line {
        Totals,
        Median,
        Share(usize),
    }
    const TITLES: [&str; SECTIONS.len()] = ["Read calls", "Bash calls", "cat family calls"];

    SPEC.check(data.now).ok()?;
    let rows = Arc::new(rows(data));
    rows.iter().find(|row| row.all.calls > 0)?;
    let each = rows.len() / SECTIONS.len();
    let lines: Vec<Line> =
        [Line::Totals, Line::Median].into_iter().chain((1..each).map(Line::Share)).collect();
    let title = "Result sizes (the cat family is the Bash calls that print a file, such as cat and head)";
    let mut table = Builder::<Line>::new(SPEC.name, title, lines);
    let first_section = rows.clone();
    table.text("", "results", move |line| match *line {
        Line::Totals => Cell::text("all"),
        Line::Median => Cell::text("median lines"),
        Line::Share(row) => Cell::text(format!("{} lines or more", first_section[row].lines)),
    });
    for (section, title) in TITLES.into_iter().enumerate() {
        let start = section * each;
        let calls = rows.clone();
        table.number("", title, move |line| match *line {
            Line::Totals => Cell::Count(calls[start].all.calls),
            Line::Median => calls[start].median.map_or(Cell::Empty, Cell::Number),
            Line::Share(row) => Cell::share(calls[start + row].these.calls, calls[start].all.calls),
        });
        let chars = rows.clone();
        table.number("", "characters", move |line| match *line {
            Line::Totals => Cell::Count(chars[start].all.chars),
            Line::Median => Cell::Empty,
            Line::Share(row) => Cell::share(chars[start + row].these.chars, chars[start].all.chars),
        });
    }
    Some(table.finish())
}

fn table(data: Data) -> Table {
    let mut table = Builder::<Row>::new(SPEC.name, "Result sizes", rows(data));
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
    if earlier(data).is_some() {
        table.number("calls_before", "calls before", |row| Cell::Count(row.calls_before));
    }
    Table { chart: Some(Chart::ResultLengths), ..table.finish() }
}
