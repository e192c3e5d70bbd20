//! One object per line. `--by` gives rows, which aggregate reads back; a table's lines say which table they
//! are from; and the whole report is a summary, its tables, and then rows.

mod extras;

use weighbridge_cli::Output;
use weighbridge_cli::run::{Result, Stop};
use weighbridge_cli::text::is_unsafe;
use weighbridge_record::{
    Json, Named, ObjectWriter, Record, Row, RowBefore, RowOrigin, RowSums, RowValues, Saving, Stage, Text,
    VERSION,
};

use self::extras::Extras;
use crate::advice;
use crate::groups::{self, Group};
use crate::key::OTHER_JSON;
use crate::report::Report;
use crate::settings::Layout;
use crate::sums::{Count, Sums};
use crate::table::{BATCH, Cell, Table};
use crate::tables::Data;
use crate::tally::{Tally, View, row_key};

/// Prints `report` as JSON lines.
pub fn render(report: &Report, output: &mut Output) -> Result<()> {
    let data = report.data;
    if data.now.is_empty() && data.before.is_none() {
        return Ok(());
    }
    let failed = |error: serde_json::Error| Stop::Failed(format!("cannot write JSON: {error}"));
    let mut line = Vec::new();
    if data.settings.is_whole_report() {
        write_summary(report, &mut line).map_err(failed)?;
        print(&mut line, output)?;
    }
    // The table of `--by` is printed as rows instead.
    if !matches!(data.settings.layout, Layout::By(_)) {
        for table in &report.tables {
            for row in 0..table.rows {
                write_table_line(data, table, row, &mut line);
                print(&mut line, output)?;
            }
        }
    }
    if let Some(rows) = &report.rows {
        let mut extras = Extras::new(rows, data.now);
        let template = RowTemplate::new(data, &rows.fields);
        for (place, group) in rows.groups.iter().enumerate() {
            if place % BATCH == 0 {
                rows.groups[place..].iter().take(BATCH).for_each(groups::fetch);
                extras.fetch(BATCH);
            }
            let mut row = template.row(group);
            row.parts = extras.parts(place, group);
            row.marks = extras.marks(place, group).map(Text::from);
            row.write(&mut line);
            print(&mut line, output)?;
        }
    }
    Ok(())
}

/// Prints `line` and empties it. JSON allows some characters that a terminal acts on; those are escaped.
fn print(line: &mut Vec<u8>, output: &mut Output) -> Result<()> {
    if line.iter().fold(0, |highest, &byte| byte.max(highest)) < 0x7f {
        output.buffer.append(line);
        return super::line(output, "");
    }
    let mut safe = String::new();
    for character in String::from_utf8_lossy(line).chars() {
        if is_unsafe(character) {
            safe.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            safe.push(character);
        }
    }
    line.clear();
    super::line(output, &safe)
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
    object.close();
}

/// Leaves out what the line already has among the `fields` that it is grouped on.
fn origin<'a>(data: Data<'a>, sums: &Sums, fields: &[&str]) -> RowOrigin<'a> {
    RowOrigin {
        label: data.settings.label.filter(|_| !fields.contains(&"label")).map(Text::from),
        first_day: sums.days().map(|days| days.first.to_string().into()),
        last_day: sums.days().map(|days| days.last.to_string().into()),
        demo: data.now.is_demo && !fields.contains(&"demo"),
        undated: data.now.has_undated && !fields.contains(&"undated"),
    }
}

/// Leaves out the sums that nothing counted.
fn row_sums<'a>(tally: &Tally, sums: &'a Sums) -> RowSums<'a> {
    let mut row = sums.to_row();
    if !tally.has_run(Stage::Classify) || tally.view == View::Requests {
        row.lines = None;
    }
    if !tally.has_requests() {
        row.requests = None;
        row.miss_usd = None;
    }
    row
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
    origin(data, total, &[]).put_in(&mut object);
    object.put_some("transcripts", (!data.now.has_rows).then(|| data.now.transcript_count()));
    row_sums(data.now, total).put_in(&mut object);
    object.put_some("result_chars_pct", Cell::share(total[Count::ResultChars], total[Count::Chars]).number());
    object.put_some("usd_before", data.before.map(|before| before.total.usd));
    object.put("notes", &notes);
    if data.now.has_run(Stage::Intercept) {
        object.put("advice", &Json(&serde_json::to_string(&advice::of(data.now))?));
    }
    object.close();
    Ok(())
}

/// What all the rows of a report share.
struct RowTemplate<'a> {
    data: Data<'a>,
    fields: &'a [&'a str],
    /// The key of each of `fields`.
    keys: Vec<Text<'a>>,
}

impl<'a> RowTemplate<'a> {
    fn new(data: Data<'a>, fields: &'a [&'a str]) -> Self {
        RowTemplate { data, fields, keys: fields.iter().map(|field| row_key(field)).collect() }
    }

    /// The row for `group`, but for its parts and marks.
    fn row<'r>(&'r self, group: &'r Group) -> Row<'r> {
        let RowTemplate { data, fields, .. } = *self;
        let sums = &*group.sums;
        let mut values = RowValues::default();
        for ((field, key), json) in fields.iter().zip(&self.keys).zip(group.key.json()) {
            // "other" would be the wrong type for a field such as `eligible`.
            let is_mistyped = json == OTHER_JSON && !Record::takes_text(field);
            values.0.push((Text::Borrowed(key), Json(if is_mistyped { "null" } else { json })));
        }
        let is_compared = data.before.is_some() && !data.settings.is_whole_report();
        let savings = savings(data.now, sums);
        Row {
            v: VERSION,
            by: fields.iter().map(|&field| field.into()).collect(),
            values,
            other: group.key.is_rest(),
            of_requests: data.now.view == View::Requests,
            sums: row_sums(data.now, sums),
            tokens_estimate: data.settings.chars_per_token.map(|ratio| sums.estimate_tokens(ratio)),
            before: is_compared.then(|| RowBefore {
                usd_before: group.usd_before(),
                usd_change: group.usd_change(),
                calls_before: group.count_before(Count::Calls),
                chars_before: group.count_before(Count::Chars),
                billed_tokens_before: group.count_before(Count::BilledTokens),
            }),
            origin: origin(data, sums, fields),
            sweep: if savings.is_some() { sums.named().sweep.to_named() } else { None },
            savings,
            parts: None,
            worlds: sums.simulated().map(|simulated| simulated.worlds.clone()),
            last_seen: sums.simulated().and_then(|simulated| simulated.last_seen.to_row()),
            marks: None,
        }
    }
}

/// A row's savings, with their words. An empty set tells a later run that the calls went through intercept.
fn savings<'a>(tally: &'a Tally, sums: &'a Sums) -> Option<Named<'a, Saving<'a>>> {
    let Some(mut savings): Option<Named<'a, Saving<'a>>> = sums.named().savings.to_named() else {
        let is_intercepted = sums[Count::Calls] > 0 && tally.has_run(Stage::Intercept);
        return is_intercepted.then(|| Named(Vec::new()));
    };
    let unless_empty = |text: &'a str| (!text.is_empty()).then_some(Text::Borrowed(text));
    for (name, saving) in &mut savings.0 {
        if let Some(text) = tally.scenarios.get(name.as_ref()) {
            saving.claim = unless_empty(&text.claim);
            saving.assumes = unless_empty(&text.assumes);
            saving.action = unless_empty(&text.action);
            saving.evidence = text.evidence.map(Into::into);
        }
    }
    Some(savings)
}
