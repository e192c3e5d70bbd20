//! Tables for a terminal, within 100 columns.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};
use weighbridge_cli::Output;
use weighbridge_cli::run::Result;
use weighbridge_cli::text::printable;

use super::line;
use crate::report::Report;
use crate::table::{Column, Fit, Table};

const WIDTH: usize = 100;
const GAP: &str = "  ";
/// What a cell on a line of its own starts with.
const OWN_LINE_START: &str = "  > ";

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

/// Those of `wanted` that fit, each with its width. The widest text is narrowed first.
fn fit<'t, 'a>(table: &Table, wanted: &[&'t Column<'a>]) -> Vec<(&'t Column<'a>, usize)> {
    let widest =
        |column: &Column| (0..table.rows).map(|row| column.cell(row).display().width()).max().unwrap_or(0);
    let sized =
        |column: &'t Column<'a>| (column, widest(column).max(printable(column.title).width()).min(WIDTH));
    let mut columns: Vec<_> = wanted.iter().copied().map(sized).collect();
    while columns.iter().map(|(_, width)| width + GAP.len()).sum::<usize>() > WIDTH + GAP.len() {
        let can_shrink = |(column, width): &&mut (&Column, usize)| {
            column.is_text && matches!(column.fit, Fit::AtLeast(narrowest) if *width > narrowest)
        };
        match columns.iter_mut().filter(can_shrink).max_by_key(|(_, width)| *width) {
            Some((_, width)) => *width -= 1,
            None => drop(columns.pop()),
        }
    }
    columns
}

/// As many of `characters` as fit in `room` columns.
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

/// Cuts out the middle: a path or a tool's name is told by both its ends.
fn shortened(text: &str, width: usize) -> String {
    let start = within(text.chars(), width / 4);
    let end = within(text.chars().rev(), width - width / 4 - 1);
    start.into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}

/// Prints prose under its row, unless there is none. Prose is told by its start, so the end is cut.
fn own_line(text: &str, output: &mut Output) -> Result<()> {
    let room = WIDTH - OWN_LINE_START.len();
    if text.is_empty() {
        return Ok(());
    }
    if text.width() <= room {
        return line(output, &format!("{OWN_LINE_START}{text}"));
    }
    let start: String = within(text.chars(), room - 1).into_iter().collect();
    line(output, &format!("{OWN_LINE_START}{start}…"))
}

fn grid(table: &Table, output: &mut Output) -> Result<()> {
    let (own_lines, wanted): (Vec<_>, Vec<_>) =
        table.for_people().into_iter().partition(|column| column.fit == Fit::OwnLine);
    let columns = fit(table, &wanted);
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
        if let Some(row) = row {
            own_lines.iter().try_for_each(|column| own_line(&column.cell(row).display(), output))?;
        }
    }
    let hidden: Vec<&str> = wanted[columns.len()..].iter().map(|column| column.title).collect();
    if hidden.is_empty() {
        return Ok(());
    }
    paragraph(output, &format!("No room for: {}. --format tsv has every column.", hidden.join(", ")), GAP)
}
