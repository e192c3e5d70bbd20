//! The default report for a terminal or Markdown: the bill, what to change, and a few short tables.

pub mod changes;
mod lists;
mod passage;
mod spending;

use weighbridge_record::Stage;

pub use self::passage::{Passage, Style};
use self::passage::{height, squeeze};
use crate::render::text::table_height;
use crate::report::Report;
use crate::table::Table;
use crate::tables::{Data, cache, shunt, sizes};
use crate::tally::View;

/// The most lines that it takes in a terminal, unless `--limit` or `--thresholds` asks for more rows.
const LINES: usize = 80;
/// The bill, the changes and shunt's verdict are on the first screen of the smallest usual terminal.
const HEAD_LINES: usize = 24;
/// Warnings get up to this many lines before lists give up any rows to them.
const WARNING_LINES: usize = 9;

/// The default report, cut to fit.
pub struct Summary<'a> {
    /// The bill, the changes, shunt's verdict and then the warnings.
    pub head: Vec<Passage>,
    /// Its tables, in order.
    pub tables: Vec<Table<'a>>,
    /// How to read it, and where the rest is.
    pub foot: Vec<Passage>,
}

impl<'a> Summary<'a> {
    /// The summary of `report`, which needs no tables of its own.
    pub fn of(report: &Report<'a>) -> Self {
        let data = report.data;
        let mut head = opening(report);
        squeeze(&mut head, HEAD_LINES);
        let mut warnings = Passage::block(report.alerts().cloned());
        squeeze(&mut warnings, WARNING_LINES);
        let pointer = "`--table all` has every table and warning in full, and `-o report.html` draws charts.";
        let foot = Passage::block(report.notes.iter().cloned().chain([pointer.into()]));

        let has_content = data.now.view == View::Content;
        let first: Vec<Table> = spending::table(data).filter(|_| has_content).into_iter().collect();
        let mut lists = lists::all(data);
        let mut last: Vec<Table> = cache::short_table(data).into_iter().collect();
        last.extend(sizes::short_table(data).filter(|_| has_content));
        if data.settings.limit.is_none() {
            let fixed = height(&head) + height(&foot) + height_of(&first) + height_of(&last);
            let room = LINES.saturating_sub(fixed);
            shorten(&mut lists, room.saturating_sub(height(&warnings)));
            squeeze(&mut warnings, room.saturating_sub(height_of(&lists)));
        }
        head.extend(warnings);
        Summary { head, tables: first.into_iter().chain(lists).chain(last).collect(), foot }
    }
}

/// The bill, the changes and shunt's verdict.
fn opening(report: &Report) -> Vec<Passage> {
    let Data { now, .. } = report.data;
    let mut passages: Vec<Passage> =
        report.scope.iter().map(|text| Passage::new(Style::Plain, text)).collect();
    passages.extend(changes::passages(now));
    if now.has_run(Stage::Intercept) && !now.content_cells.is_empty() {
        passages.extend(Passage::block([shunt::in_full(now)].into_iter().chain(changes::rtk(now))));
    }
    passages
}

fn height_of(tables: &[Table]) -> usize {
    tables.iter().map(table_height).sum()
}

/// Takes last rows off the longest of `lists` until they fit in `room` lines, or have one row each.
fn shorten(lists: &mut [Table], room: usize) {
    while height_of(lists) > room {
        match lists.iter_mut().filter(|list| list.rows > 1).max_by_key(|list| list.rows) {
            Some(longest) => longest.rows -= 1,
            None => return,
        }
    }
}
