//! CSV and TSV. Several tables share one header, with each row's table in the first column.

use weighbridge_cli::Output;
use weighbridge_cli::run::{Result, Stop};
use weighbridge_cli::text::printable;

use crate::report::Report;
use crate::table::Cell;

/// These go last in the whole report's header. In their table's place they would move the columns that scripts
/// written for 0.1.0 count on.
const LATE_KEYS: [&str; 2] = ["evidence", "action"];

/// A cell on one line, and with nothing that a spreadsheet would run.
fn field(cell: &Cell) -> String {
    match cell {
        Cell::Text(text) => {
            let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
            let guard = if start.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
            format!("{guard}{}", printable(text))
        }
        Cell::Flag(flag) => flag.to_string(),
        Cell::Count(count) => count.to_string(),
        _ => cell.number().map(|number| number.to_string()).unwrap_or_default(),
    }
}

fn write_tables(report: &Report, keys: &[&str], writer: &mut csv::Writer<&mut Output>) -> csv::Result<()> {
    writer.write_record(keys.iter().map(|&key| field(&Cell::text(key))))?;
    for table in report.filled_tables() {
        let column_of = |key: &&str| table.for_programs().find(|column| column.key == *key);
        let columns: Vec<_> = keys.iter().map(column_of).collect();
        for row in 0..table.rows {
            let fields = columns.iter().zip(keys).map(|(column, &key)| match column {
                Some(column) => field(&column.cell(row)),
                None if key == "table" => table.name.into(),
                None => String::new(),
            });
            writer.write_record(fields)?;
        }
    }
    Ok(writer.flush()?)
}

/// Prints every table under one header, with `delimiter` between fields.
pub fn render(report: &Report, delimiter: u8, output: &mut Output) -> Result<()> {
    let has_several = report.data.settings.is_whole_report() || report.tables.len() > 1;
    let mut keys: Vec<&str> = if has_several { vec!["table"] } else { Vec::new() };
    for column in report.tables.iter().flat_map(|table| table.for_programs()) {
        if !keys.contains(&&*column.key) {
            keys.push(&column.key);
        }
    }
    if report.data.settings.is_whole_report() {
        keys.sort_by_key(|key| LATE_KEYS.contains(key));
    }
    // awk and cut know nothing of quotes.
    let quoting = if delimiter == b',' { csv::QuoteStyle::Necessary } else { csv::QuoteStyle::Never };
    let mut builder = csv::WriterBuilder::new();
    builder.delimiter(delimiter).quote_style(quoting);
    write_tables(report, &keys, &mut builder.from_writer(output)).map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => Stop::writing("the output", &error),
        other => Stop::Failed(format!("cannot write the table: {other:?}")),
    })
}
