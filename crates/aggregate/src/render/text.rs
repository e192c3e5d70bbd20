//! Tables for a terminal, within 100 columns.

use std::convert::Infallible;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};
use weighbridge_cli::Output;
use weighbridge_cli::run::Result;
use weighbridge_cli::text::printable;

use crate::report::Report;
use crate::summary::{Passage, Summary};
use crate::table::{Cell, Column, Fit, Table};

/// The columns of a terminal that a report may fill.
pub const WIDTH: usize = 100;
const SPACES: &str = match str::from_utf8(&[b' '; WIDTH]) {
    Ok(spaces) => spaces,
    Err(_) => unreachable!(),
};
const GAP: &str = "  ";
/// What a cell on a line of its own starts with.
const OWN_LINE_START: &str = "  > ";

/// Where lines go: to the output, or to a count of them.
trait Lines {
    fn line(&mut self, text: &str) -> Result<()>;
}

impl Lines for Output {
    fn line(&mut self, text: &str) -> Result<()> {
        super::line(self, text)
    }
}

struct LineCount(usize);

impl Lines for LineCount {
    fn line(&mut self, _: &str) -> Result<()> {
        self.0 += 1;
        Ok(())
    }
}

/// Prints `report` as plain text.
pub fn render(report: &Report, output: &mut Output) -> Result<()> {
    if let Some(summary) = report.summary() {
        return print_summary(&summary, output);
    }
    let scope: Vec<&String> = report.scope.iter().chain(report.alerts()).collect();
    if let Some(answer) = &report.answer {
        paragraph(output, answer, "")?;
        if !scope.is_empty() {
            output.line("")?;
        }
    }
    scope.into_iter().try_for_each(|text| paragraph(output, text, ""))?;
    for table in report.filled_tables() {
        output.line("")?;
        paragraph(output, &table.title, "")?;
        grid(table, output)?;
        notes(output, &table.notes)?;
    }
    notes(output, &report.notes)
}

fn print_summary(summary: &Summary, output: &mut Output) -> Result<()> {
    summary.head.iter().flat_map(Passage::lines).try_for_each(|text| output.line(&text))?;
    summary.tables.iter().try_for_each(|table| summary_table(table, output))?;
    summary.foot.iter().flat_map(Passage::lines).try_for_each(|text| output.line(&text))
}

fn summary_table(table: &Table, output: &mut impl Lines) -> Result<()> {
    output.line("")?;
    paragraph(output, &table.title, "")?;
    grid(table, output)?;
    table.notes.iter().try_for_each(|note| paragraph(output, note, GAP))
}

/// The lines that `table` takes in a summary.
pub fn table_height(table: &Table) -> usize {
    let mut count = LineCount(0);
    // Counting cannot fail.
    let _ = summary_table(table, &mut count);
    count.0
}

/// `text` in lines that fit. The first starts with `first_indent`, and the others with `indent`.
pub fn wrapped(text: &str, first_indent: &str, indent: &str) -> Vec<String> {
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(first_indent)
        .subsequent_indent(indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&printable(text), options).into_iter().map(String::from).collect()
}

fn paragraph(output: &mut impl Lines, text: &str, indent: &str) -> Result<()> {
    wrapped(text, "", indent).iter().try_for_each(|text| output.line(text))
}

fn notes(output: &mut impl Lines, notes: &[String]) -> Result<()> {
    if !notes.is_empty() {
        output.line("")?;
    }
    notes.iter().try_for_each(|note| paragraph(output, note, GAP))
}

/// Makes `shown` the text of `cell`, and returns its width.
fn show(cell: &Cell, shown: &mut String) -> usize {
    shown.clear();
    cell.push_display(shown);
    if matches!(cell, Cell::Text(text) if !text.is_ascii()) { shown.width() } else { shown.len() }
}

/// Those of `wanted` that fit, each with its width. The widest text is narrowed first.
fn fit<'t, 'a>(table: &Table, wanted: &[&'t Column<'a>]) -> Vec<(&'t Column<'a>, usize)> {
    let mut widths: Vec<usize> = wanted.iter().map(|column| printable(column.title).width()).collect();
    let mut shown = String::new();
    let Ok(()) = table.each_row::<Infallible>(wanted, |_, cells| {
        for (widest, cell) in widths.iter_mut().zip(cells) {
            *widest = show(cell, &mut shown).max(*widest);
        }
        Ok(())
    });
    let mut columns: Vec<_> =
        wanted.iter().copied().zip(widths.into_iter().map(|width| width.min(WIDTH))).collect();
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
fn own_line(text: &str, output: &mut impl Lines) -> Result<()> {
    let room = WIDTH - OWN_LINE_START.len();
    if text.is_empty() {
        return Ok(());
    }
    if text.width() <= room {
        return output.line(&format!("{OWN_LINE_START}{text}"));
    }
    let start: String = within(text.chars(), room - 1).into_iter().collect();
    output.line(&format!("{OWN_LINE_START}{start}…"))
}

/// Room to lay out one line after another.
#[derive(Default)]
struct GridLine {
    text: String,
    shown: String,
}

impl GridLine {
    /// The line that has each of `cells` in its column, at that column's width.
    fn of(&mut self, columns: &[(&Column, usize)], cells: &[Cell]) -> &str {
        self.text.clear();
        for (&(column, width), cell) in columns.iter().zip(cells) {
            let mut used = show(cell, &mut self.shown);
            if used > width {
                self.shown = shortened(&self.shown, width);
                used = self.shown.width();
            }
            let padding = &SPACES[..width.saturating_sub(used)];
            self.text.push_str(if column.is_text { &self.shown } else { padding });
            self.text.push_str(if column.is_text { padding } else { &self.shown });
            self.text.push_str(GAP);
        }
        self.text.trim_end()
    }
}

fn grid(table: &Table, output: &mut impl Lines) -> Result<()> {
    let (own_lines, wanted): (Vec<_>, Vec<_>) =
        table.for_people().into_iter().partition(|column| column.fit == Fit::OwnLine);
    let columns = fit(table, &wanted);
    let mut line = GridLine::default();
    let headings: Vec<Cell> = wanted.iter().map(|column| Cell::text(column.title)).collect();
    output.line(line.of(&columns, &headings))?;
    table.each_row(&wanted[..columns.len()], |row, cells| {
        output.line(line.of(&columns, cells))?;
        own_lines.iter().try_for_each(|column| own_line(&column.cell(row).display(), output))
    })?;
    let hidden: Vec<&str> = wanted[columns.len()..].iter().map(|column| column.title).collect();
    if hidden.is_empty() {
        return Ok(());
    }
    paragraph(output, &format!("No room for: {}. --format tsv has every column.", hidden.join(", ")), GAP)
}
