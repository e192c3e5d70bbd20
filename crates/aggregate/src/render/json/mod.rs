//! One object per line. `--by` gives rows, which aggregate reads back; a table's lines say which table they
//! are from; and the whole report is a summary, its tables, and then rows.

mod extras;
mod rows;

use std::ops::Range;

use weighbridge_cli::Output;
use weighbridge_cli::run::{Result, Stop};
use weighbridge_cli::text::is_unsafe;
use weighbridge_record::{Json, ObjectWriter, Stage, Text};

use self::rows::{RowWriter, origin, row_sums};
use super::blocks::in_blocks;
use crate::advice;
use crate::report::Report;
use crate::settings::Layout;
use crate::sums::Count;
use crate::table::{Cell, Table};
use crate::tables::Data;

/// Prints `report` as JSON lines.
pub fn render(report: &Report, output: &mut Output) -> Result<()> {
    let data = report.data;
    if data.now.is_empty() && data.before.is_none() {
        return Ok(());
    }
    let mut lines = Vec::new();
    if data.settings.is_whole_report() {
        write_summary(report, &mut lines)
            .map_err(|error| Stop::Failed(format!("cannot write JSON: {error}")))?;
    }
    super::lines(output, &made_safe(lines))?;
    // The table of `--by` is printed as rows instead.
    if !matches!(data.settings.layout, Layout::By(_)) {
        for table in &report.tables {
            let lines_of_block = |rows: Range<usize>| {
                let mut lines = Vec::new();
                rows.for_each(|row| write_table_line(data, table, row, &mut lines));
                made_safe(lines)
            };
            in_blocks(table.rows, lines_of_block, |lines| super::lines(output, &lines))?;
        }
    }
    let Some(rows) = &report.rows else { return Ok(()) };
    let writer = RowWriter::new(data, rows);
    in_blocks(
        rows.groups.len(),
        |places| made_safe(writer.lines(places)),
        |lines| super::lines(output, &lines),
    )
}

/// JSON allows some characters that a terminal acts on. This escapes them.
fn made_safe(lines: Vec<u8>) -> Vec<u8> {
    if lines.iter().fold(0, |highest, &byte| byte.max(highest)) < 0x7f {
        return lines;
    }
    let mut safe = String::with_capacity(lines.len());
    for character in String::from_utf8_lossy(&lines).chars() {
        if is_unsafe(character) && character != '\n' {
            safe.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            safe.push(character);
        }
    }
    safe.into_bytes()
}

fn put_cell(object: &mut ObjectWriter, key: &str, cell: &Cell) {
    match (cell, cell.number()) {
        (Cell::Text(text), _) => object.put(key, &Text::from(text)),
        (Cell::Flag(flag), _) => object.put(key, flag),
        (Cell::Usd(usd) | Cell::Change(usd), _) => object.put(key, usd),
        (_, Some(number)) => object.put(key, &number),
        (_, None) => {}
    }
}

fn write_table_line(data: Data, table: &Table, row: usize, line: &mut Vec<u8>) {
    let mut object = ObjectWriter::open(line);
    object.put("table", &Text::from(table.name));
    if data.settings.is_whole_report() {
        object.put("report", &true);
    }
    for column in table.for_programs() {
        put_cell(&mut object, &column.key, &column.cell(row));
    }
    object.close_line();
}

/// Writes the first line of a whole report.
fn write_summary(report: &Report, line: &mut Vec<u8>) -> serde_json::Result<()> {
    let data = report.data;
    let total = data.total();
    let notes: Vec<Text> = report.alerts().chain(&report.notes).map(Text::from).collect();
    let mut object = ObjectWriter::open(line);
    object.put("table", &Text::from("summary"));
    object.put("report", &true);
    object.put("answer", &Text::from(report.answer.as_deref().unwrap_or_default()));
    origin(data, total, &[], data.now.billed_days()).put_in(&mut object);
    object.put_some("transcripts", (!data.now.has_rows).then(|| data.now.transcript_count()));
    row_sums(data.now, total).put_in(&mut object);
    object.put_some("result_chars_pct", Cell::share(total[Count::ResultChars], total[Count::Chars]).number());
    object.put_some("usd_before", data.before.map(|before| before.total.usd));
    object.put("notes", &notes);
    if data.now.has_run(Stage::Intercept) {
        object.put("advice", &Json(&serde_json::to_string(&advice::of(data.now))?));
    }
    object.close_line();
    Ok(())
}
