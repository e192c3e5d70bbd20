//! `change`: whether cost, context and cache misses differ before and after `--split-at`.

mod measure;
mod range;
mod ratio;
mod same_model;
mod sums;
mod words;

use jiff::Timestamp;

use self::measure::{Finding, Measure};
use self::range::Range;
use self::sums::SplitSums;
use super::data::Data;
use super::spec::{Need, Spec};
use crate::numbers::signed_percent;
use crate::table::{Builder, Cell, Fit, Table};

/// The table's name in `--table`.
pub const NAME: &str = "change";

/// The table's entry in the list.
pub const SPEC: Spec = Spec {
    help: Some("Before and after --split-at"),
    is_in_whole_report: false,
    headline: Some(headline),
    choice: Some(|data| words::model_mix(&sums(data))),
    ..Spec::new(NAME, &[Need::Requests], table)
};

/// The options allow this table only with a split.
fn split(data: Data) -> Timestamp {
    data.settings.split_at.unwrap_or(Timestamp::MAX)
}

fn sums(data: Data<'_>) -> SplitSums<'_> {
    SplitSums::of(&data.now.requests, split(data))
}

fn findings(sums: &SplitSums) -> Vec<Finding> {
    Measure::ALL.into_iter().map(|measure| Finding::of(measure, sums)).collect()
}

fn headline(data: Data) -> String {
    let sums = sums(data);
    words::opening(&sums, &findings(&sums))
}

fn for_programs(value: Option<f64>) -> Cell {
    value.map_or(Cell::Empty, |value| Cell::Number((value * 1e9).round() / 1e9))
}

fn percent(value: Option<f64>) -> Cell {
    value.map_or(Cell::Empty, Cell::Percent)
}

fn in_words<T>(value: Option<T>, words: impl Fn(T) -> String) -> Cell {
    value.map_or(Cell::Empty, |value| Cell::Text(words(value)))
}

fn same_model_range(row: &Finding) -> Option<Range> {
    Some(row.same_model?.range)
}

fn table(data: Data) -> Table {
    let sums = sums(data);
    let findings = findings(&sums);
    let notes = words::notes(&sums, &findings);
    let title = format!("Before and after {:.0}", split(data));
    let mut table = Builder::<Finding>::new(NAME, &title, findings);

    table.text("", "measure", |row| Cell::text(row.measure.words()));
    table.fit(Fit::Whole);
    table.text("", "verdict", |row| Cell::text(row.verdict().words()));
    table.number("", "before", |row| in_words(row.values.before, |value| words::value(row.measure, value)));
    table.number("", "after", |row| in_words(row.values.after, |value| words::value(row.measure, value)));
    table.number("", "change", |row| in_words(row.change(), signed_percent));
    table.number("", "range", |row| in_words(row.range, words::range));
    table.number("", "same model", |row| in_words(same_model_range(row), words::range));

    table.text("measure", "", |row| Cell::text(row.measure.key()));
    table.number("before", "", |row| for_programs(row.values.before));
    table.number("after", "", |row| for_programs(row.values.after));
    table.number("change_pct", "", |row| percent(row.change()));
    table.number("change_low_pct", "", |row| percent(row.range.map(|range| range.low)));
    table.number("change_high_pct", "", |row| percent(row.range.map(|range| range.high)));
    table.number("same_model_pct", "", |row| percent(row.same_model.map(|same| same.change)));
    table.number("same_model_low_pct", "", |row| percent(same_model_range(row).map(|range| range.low)));
    table.number("same_model_high_pct", "", |row| percent(same_model_range(row).map(|range| range.high)));
    table.text("verdict", "", |row| Cell::text(row.verdict().words()));
    table.text("basis", "", |row| Cell::text(row.basis().unwrap_or_default()));
    let sessions_before = sums.count_sessions(|active| active.before);
    let sessions_after = sums.count_sessions(|active| active.after);
    let models_differ = words::model_mix(&sums).is_some();
    table.number("sessions_before", "", move |_| Cell::Count(sessions_before));
    table.number("sessions_after", "", move |_| Cell::Count(sessions_after));
    table.number("models_differ", "", move |_| Cell::Flag(models_differ));
    notes.into_iter().for_each(|note| table.note(note));
    table.finish()
}
