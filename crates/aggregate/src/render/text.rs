//! Tables for a terminal, within 100 columns or its own width.

use std::io::IsTerminal;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};
use weighbridge_cli::run::Result;
use weighbridge_cli::text::printable;
use weighbridge_cli::{Output, OutputArgs};

use super::blocks::in_blocks;
use crate::report::Report;
use crate::summary::{Passage, Summary};
use crate::table::{Cell, Column, Fit, Table};

/// The most columns that a report fills. A summary is cut to fit at this width, so a narrower terminal gets the
/// same words on more lines.
pub const WIDTH: usize = 100;
const SPACES: &str = match str::from_utf8(&[b' '; WIDTH]) {
    Ok(spaces) => spaces,
    Err(_) => unreachable!(),
};
/// A terminal narrower than this has no room for a name beside its cost.
const LEAST_WIDTH: usize = 40;
/// In a narrow terminal the last columns go before the names in the first are cut to fewer characters than this.
const NAME_WIDTH: usize = 32;
const GAP: &str = "  ";
/// What a cell on a line of its own starts with.
const OWN_LINE_START: &str = "  > ";

/// The columns that text for `output` may fill. A pipe or a file gets the same text in any terminal.
pub fn width_for(output: &OutputArgs) -> usize {
    let is_stdout = output.output.as_ref().is_none_or(|path| path.as_os_str() == "-");
    if is_stdout && std::io::stdout().is_terminal() {
        textwrap::termwidth().clamp(LEAST_WIDTH, WIDTH)
    } else {
        WIDTH
    }
}

/// Where lines go: to the output, or to a count of them.
trait Lines {
    /// Takes whole lines, each with its newline.
    fn lines(&mut self, lines: &str) -> Result<()>;

    fn line(&mut self, text: &str) -> Result<()> {
        self.lines(&format!("{text}\n"))
    }

    /// The columns that a line may fill.
    fn width(&self) -> usize;
}

struct Screen<'o> {
    output: &'o mut Output,
    width: usize,
}

impl Lines for Screen<'_> {
    fn lines(&mut self, lines: &str) -> Result<()> {
        super::lines(self.output, lines.as_bytes())
    }

    fn width(&self) -> usize {
        self.width
    }
}

struct LineCount(usize);

impl Lines for LineCount {
    fn lines(&mut self, lines: &str) -> Result<()> {
        self.0 += lines.matches('\n').count();
        Ok(())
    }

    fn width(&self) -> usize {
        WIDTH
    }
}

/// Prints `report` as plain text.
pub fn render(report: &Report, output: &mut Output) -> Result<()> {
    let output = &mut Screen { output, width: report.data.settings.width };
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

fn print_summary(summary: &Summary, output: &mut Screen) -> Result<()> {
    let width = output.width;
    let lines = |passage: &Passage| passage.lines(width);
    summary.head.iter().flat_map(lines).try_for_each(|text| output.line(&text))?;
    summary.tables.iter().try_for_each(|table| summary_table(table, output))?;
    summary.foot.iter().flat_map(lines).try_for_each(|text| output.line(&text))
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

/// `text` in lines of `width` columns. The first starts with `first_indent`, and the others with `indent`.
pub fn wrapped(text: &str, width: usize, first_indent: &str, indent: &str) -> Vec<String> {
    let options = textwrap::Options::new(width)
        .initial_indent(first_indent)
        .subsequent_indent(indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&printable(text), options).into_iter().map(String::from).collect()
}

fn paragraph(output: &mut impl Lines, text: &str, indent: &str) -> Result<()> {
    wrapped(text, output.width(), "", indent).iter().try_for_each(|text| output.line(text))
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

/// The width of each of `columns` at its widest, or else that of a whole line.
fn widths(table: &Table, columns: &[&Column]) -> Vec<usize> {
    let widths_of_block = |rows| {
        let mut widths = vec![0; columns.len()];
        let mut shown = String::new();
        table.each_row(rows, columns, |_, cells| {
            widen(&mut widths, cells.iter().map(|cell| show(cell, &mut shown)))
        });
        widths
    };
    let mut widths = vec![0; columns.len()];
    widen(&mut widths, columns.iter().map(|column| printable(column.title).width()));
    // Nothing here can fail.
    let _ = in_blocks(table.rows, widths_of_block, |of_block| {
        widen(&mut widths, of_block.into_iter());
        Ok(())
    });
    widths
}

fn widen(widths: &mut [usize], wanted: impl Iterator<Item = usize>) {
    for (width, wanted) in widths.iter_mut().zip(wanted) {
        *width = wanted.clamp(*width, WIDTH);
    }
}

/// Those of `wanted` that fit in `room` columns, each with its width. The widest text is narrowed first.
fn fit<'t, 'a>(table: &Table, wanted: &[&'t Column<'a>], room: usize) -> Vec<(&'t Column<'a>, usize)> {
    let widths = widths(table, wanted).into_iter().map(|width| width.min(room));
    let mut columns: Vec<_> = wanted.iter().copied().zip(widths).collect();
    let least_for_names = if room < WIDTH { NAME_WIDTH.min(room / 2) } else { 0 };
    while columns.iter().map(|(_, width)| width + GAP.len()).sum::<usize>() > room + GAP.len() {
        let can_shrink = |(column, width): &&mut (&Column, usize)| {
            let is_short_name = std::ptr::eq(*column, wanted[0]) && *width <= least_for_names;
            column.is_text
                && !is_short_name
                && matches!(column.fit, Fit::AtLeast(narrowest) if *width > narrowest)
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

/// Lines of a table that are being laid out.
#[derive(Default)]
struct GridLines {
    text: String,
    /// Room for the text of one cell.
    shown: String,
}

impl GridLines {
    /// Adds the line that has each of `cells` in its column, at that column's width.
    fn add_row(&mut self, columns: &[(&Column, usize)], cells: &[Cell]) {
        let start = self.text.len();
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
        self.text.truncate(start + self.text[start..].trim_end().len());
        self.text.push('\n');
    }

    /// Adds prose under its row, unless there is none. Prose is told by its start, so the end is cut.
    fn add_own_line(&mut self, prose: &str, width: usize) {
        let room = width - OWN_LINE_START.len();
        if prose.is_empty() {
            return;
        }
        self.text.push_str(OWN_LINE_START);
        if prose.width() <= room {
            self.text.push_str(prose);
        } else {
            self.text.extend(within(prose.chars(), room - 1));
            self.text.push('…');
        }
        self.text.push('\n');
    }
}

fn grid(table: &Table, output: &mut impl Lines) -> Result<()> {
    let (own_lines, wanted): (Vec<_>, Vec<_>) =
        table.for_people().into_iter().partition(|column| column.fit == Fit::OwnLine);
    let width = output.width();
    let columns = fit(table, &wanted, width);
    let mut heading = GridLines::default();
    let titles: Vec<Cell> = wanted.iter().map(|column| Cell::text(column.title)).collect();
    heading.add_row(&columns, &titles);
    output.lines(&heading.text)?;
    let lines_of_block = |rows| {
        let mut lines = GridLines::default();
        table.each_row(rows, &wanted[..columns.len()], |row, cells| {
            lines.add_row(&columns, cells);
            own_lines.iter().for_each(|column| lines.add_own_line(&column.cell(row).display(), width));
        });
        lines.text
    };
    in_blocks(table.rows, lines_of_block, |lines| output.lines(&lines))?;
    let hidden: Vec<&str> = wanted[columns.len()..].iter().map(|column| column.title).collect();
    if hidden.is_empty() {
        return Ok(());
    }
    paragraph(output, &format!("No room for: {}. --format tsv has every column.", hidden.join(", ")), GAP)
}
