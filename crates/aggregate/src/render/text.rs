//! Tables for a terminal, within 100 columns.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};
use weighbridge_cli::Output;
use weighbridge_cli::run::Result;
use weighbridge_cli::text::printable;

use super::line;
use crate::report::Report;
use crate::table::{Column, Table};

const WIDTH: usize = 100;
const GAP: &str = "  ";
/// Sooner than cut text shorter than this, leave out the last columns.
const NARROWEST: usize = 12;

/// Prints `report` as plain text.
pub fn render(report: &Report, output: &mut Output) -> Result<()> {
    let scope: Vec<&String> = report.scope.iter().chain(report.alerts()).collect();
    if let Some(answer) = &report.answer {
        paragraph(output, answer, "")?;
        if !scope.is_empty() {
            line(output, "")?;
        }
    }
    scope.into_iter().try_for_each(|text| paragraph(output, text, ""))?;
    for table in report.filled_tables() {
        line(output, "")?;
        paragraph(output, &table.title, "")?;
        grid(table, output)?;
        notes(output, &table.notes)?;
    }
    notes(output, &report.notes)
}

fn paragraph(output: &mut Output, text: &str, indent: &str) -> Result<()> {
    let options = textwrap::Options::new(WIDTH)
        .subsequent_indent(indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    line(output, &textwrap::fill(&printable(text), options))
}

fn notes(output: &mut Output, notes: &[String]) -> Result<()> {
    if !notes.is_empty() {
        line(output, "")?;
    }
    notes.iter().try_for_each(|note| paragraph(output, note, GAP))
}

/// The columns that fit, each with its width. The widest text is narrowed first.
fn fit<'t, 'a>(table: &'t Table<'a>) -> Vec<(&'t Column<'a>, usize)> {
    let widest =
        |column: &Column| (0..table.rows).map(|row| column.cell(row).display().width()).max().unwrap_or(0);
    let sized =
        |column: &'t Column<'a>| (column, widest(column).max(printable(column.title).width()).min(WIDTH));
    let mut columns: Vec<_> = table.for_people().into_iter().map(sized).collect();
    while columns.iter().map(|(_, width)| width + GAP.len()).sum::<usize>() > WIDTH + GAP.len() {
        let can_shrink = |(column, width): &&mut (&Column, usize)| column.is_text && *width > NARROWEST;
        match columns.iter_mut().filter(can_shrink).max_by_key(|(_, width)| *width) {
            Some((_, width)) => *width -= 1,
            None => drop(columns.pop()),
        }
    }
    columns
}

/// Cuts out the middle: a path or a tool's name is told by both its ends.
fn shortened(text: &str, width: usize) -> String {
    fn within(characters: impl Iterator<Item = char>, room: usize) -> Vec<char> {
        let mut kept = Vec::new();
        let mut used = 0;
        for character in characters {
            used += character.width().unwrap_or(0);
            if used > room {
                break;
            }
            kept.push(character);
        }
        kept
    }
    let start = within(text.chars(), width / 4);
    let end = within(text.chars().rev(), width - width / 4 - 1);
    start.into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}

fn grid(table: &Table, output: &mut Output) -> Result<()> {
    let columns = fit(table);
    let spaces = " ".repeat(WIDTH);
    let mut text = String::new();
    // `None` is the row of headings.
    for row in [None].into_iter().chain((0..table.rows).map(Some)) {
        text.clear();
        for &(column, width) in &columns {
            let cell = row.map(|row| column.cell(row));
            let mut shown = cell.as_ref().map_or_else(|| printable(column.title), |cell| cell.display());
            if shown.width() > width {
                shown = shortened(&shown, width).into();
            }
            let padding = &spaces[..width.saturating_sub(shown.width())];
            text.extend(if column.is_text { [&shown, padding, GAP] } else { [padding, &shown, GAP] });
        }
        line(output, text.trim_end())?;
    }
    let hidden: Vec<&str> = table.for_people()[columns.len()..].iter().map(|column| column.title).collect();
    if hidden.is_empty() {
        return Ok(());
    }
    paragraph(output, &format!("No room for: {}. --format tsv has every column.", hidden.join(", ")), GAP)
}
