//! One object per line. `--by` gives rows, which aggregate reads back; a table's lines say which table they
//! are from; and the whole report is a summary, its tables, and then rows.

use std::borrow::Cow;

use weighbridge_cli::Output;
use weighbridge_cli::run::Result;
use weighbridge_cli::text::is_unsafe;
use weighbridge_record::{Json, ObjectWriter, Record, Saving, Text, VERSION};

use crate::groups::Group;
use crate::report::Report;
use crate::table::{Cell, Table};
use crate::tables::Data;
use crate::tables::by::Rows;
use crate::tally::{Count, OTHER, Sums, row_key};

pub fn render(report: &Report, output: &mut Output) -> Result<()> {
    let Data { options, now, .. } = report.data;
    if now.is_empty() && report.data.before.is_none() {
        return Ok(());
    }
    if options.is_whole_report() {
        object(output, |object| summary(report, object))?;
    }
    for table in report.tables.iter().filter(|_| options.by.is_empty()) {
        (0..table.rows).try_for_each(|row| object(output, |object| view(report.data, table, row, object)))?;
    }
    for rows in report.rows.iter() {
        rows.groups
            .iter()
            .try_for_each(|group| object(output, |object| row(report.data, rows, group, object)))?;
    }
    Ok(())
}

fn object(output: &mut Output, write: impl FnOnce(&mut ObjectWriter)) -> Result<()> {
    let start = output.buffer.len();
    let mut object = ObjectWriter::open(&mut output.buffer);
    write(&mut object);
    object.close();
    // JSON allows some characters that a terminal acts on.
    if !output.buffer[start..].iter().all(|&byte| byte < 0x7f) {
        let line = output.buffer.split_off(start);
        let spell = |c: char| if is_unsafe(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
        output.buffer.extend(String::from_utf8_lossy(&line).chars().map(spell).collect::<String>().bytes());
    }
    super::line(output, "")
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

/// Whose sums these are, and of when.
fn put_origin(data: Data, sums: &Sums, taken: &[&str], object: &mut ObjectWriter) {
    if let Some(label) = data.options.label.as_ref().filter(|_| !taken.contains(&"label")) {
        object.put("label", &Text::from(label));
    }
    if let Some((first, last)) = sums.days {
        object.put("first_day", &Text::from(first.to_string()));
        object.put("last_day", &Text::from(last.to_string()));
    }
    if data.now.is_demo && !taken.contains(&"demo") {
        object.put("demo", &true);
    }
}

fn summary(report: &Report, object: &mut ObjectWriter) {
    let (now, total) = (report.data.now, report.data.total());
    object.put("table", &Text::from("summary"));
    object.put("report", &true);
    object.put("answer", &Text::from(report.answer.as_deref().unwrap_or_default()));
    put_origin(report.data, total, &[], object);
    if !now.has_rows {
        object.put("transcripts", &now.transcripts.iter().map(|set| set.len() as u64).sum::<u64>());
    }
    total.write(object, !now.classified.is_missing());
    put_cell(object, "result_chars_pct", &Cell::share(total[Count::ResultChars], total[Count::Chars]));
    if let Some(before) = report.data.before {
        object.put("usd_before", &before.total.usd);
    }
    object.put("notes", &report.alerts().chain(&report.notes).map(Text::from).collect::<Vec<_>>());
}

fn view(data: Data, table: &Table, row: usize, object: &mut ObjectWriter) {
    object.put("table", &Text::from(table.name));
    if data.options.is_whole_report() {
        object.put("report", &true);
    }
    table.for_programs().for_each(|column| put_cell(object, &column.key, &column.cell(row)));
}

fn row(data: Data, rows: &Rows, group: &Group, object: &mut ObjectWriter) {
    let (now, sums) = (data.now, &*group.sums);
    object.put("v", &VERSION);
    object.put("by", &rows.fields.iter().map(|&field| Cow::Borrowed(field)).collect::<Vec<_>>());
    for (field, json) in rows.fields.iter().zip(group.json()) {
        // "other" would be the wrong type for a field such as `eligible`.
        let is_mistyped = json == "\"other\"" && !Record::takes_text(field);
        object.put(&row_key(field), &Json(if is_mistyped { "null" } else { json }));
    }
    if group.is_rest() {
        object.put(OTHER, &true);
    }
    sums.write(object, !now.classified.is_missing());
    if let Some(ratio) = data.options.chars_per_token {
        object.put("tokens_estimate", &(sums[Count::Chars] as f64 / ratio).round());
    }
    if data.before.is_some() && !data.options.by.is_empty() {
        put_cell(object, "usd_before", &group.usd_before().map_or(Cell::Empty, Cell::Usd));
        put_cell(object, "usd_change", &group.usd_change().map_or(Cell::Empty, Cell::Usd));
        for (key, count) in [
            ("calls_before", Count::Calls),
            ("chars_before", Count::Chars),
            ("billed_tokens_before", Count::BilledTokens),
        ] {
            object.put(key, &group.before.as_ref().map_or(0, |before| before[count]));
        }
    }
    put_origin(data, sums, &rows.fields, object);
    if !sums.extras().savings.0.is_empty() || sums[Count::Calls] > 0 && !now.intercepted.is_missing() {
        let with_words = |name: &str, saving: &Saving<'static>| {
            let word = |text: &str| (!text.is_empty()).then(|| Text::from(text.to_owned()));
            let (claim, assumes) =
                now.words.get(name).map_or((None, None), |words| (word(&words.claim), word(&words.assumes)));
            Saving { claim, assumes, ..saving.clone() }
        };
        object.put("savings", &sums.extras().savings.named(with_words));
        if !sums.extras().sweep.0.is_empty() {
            object.put("sweep", &sums.extras().sweep.named(|_, saving| saving.clone()));
        }
    }
}
