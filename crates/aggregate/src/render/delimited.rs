//! CSV and TSV. Several tables share one header, with each row's table in the first column.

use std::fmt::Write;

use weighbridge_cli::Output;
use weighbridge_cli::run::{Result, Stop};
use weighbridge_cli::text::printable;

use crate::report::Report;
use crate::table::Cell;

/// One line per row, and nothing that a spreadsheet would run.
fn write_text(text: &str, field: &mut String) -> std::fmt::Result {
    if text.trim_start_matches(|c: char| c.is_whitespace() || c == '"').starts_with(['=', '+', '-', '@']) {
        field.push('\'');
    }
    field.write_str(&printable(text))
}

pub fn render(report: &Report, delimiter: u8, output: &mut Output) -> Result<()> {
    let is_several = report.data.options.is_whole_report();
    let mut keys: Vec<&str> = if is_several { vec!["table"] } else { Vec::new() };
    for column in report.tables.iter().flat_map(|table| table.for_programs()) {
        if !keys.contains(&&*column.key) {
            keys.push(&column.key);
        }
    }
    // awk and cut know nothing of quotes.
    let quoting = if delimiter == b',' { csv::QuoteStyle::Necessary } else { csv::QuoteStyle::Never };
    let mut builder = csv::WriterBuilder::new();
    builder.delimiter(delimiter).quote_style(quoting);
    let (mut writer, mut field) = (builder.from_writer(output), String::new());
    let mut write_row = |cells: &mut dyn Iterator<Item = Cell>| -> csv::Result<()> {
        for cell in cells {
            field.clear();
            let _ = match &cell {
                Cell::Text(text) => write_text(text, &mut field),
                Cell::Flag(flag) => write!(field, "{flag}"),
                Cell::Count(count) => write!(field, "{count}"),
                _ => cell.number().map_or(Ok(()), |number| write!(field, "{number}")),
            };
            writer.write_field(&field)?;
        }
        writer.write_record(None::<&[u8]>)
    };
    let mut written = write_row(&mut keys.iter().map(|&key| Cell::text(key)));
    for table in report.tables.iter().filter(|_| !report.data.now.is_empty()) {
        let columns: Vec<_> =
            keys.iter().map(|key| table.for_programs().find(|column| column.key == *key)).collect();
        let filler = |at| if is_several && at == 0 { Cell::text(table.name) } else { Cell::Empty };
        written = written.and_then(|()| {
            (0..table.rows).try_for_each(|row| {
                write_row(
                    &mut columns
                        .iter()
                        .enumerate()
                        .map(|(at, column)| column.map_or_else(|| filler(at), |it| it.cell(row))),
                )
            })
        });
    }
    written.and_then(|()| Ok(writer.flush()?)).map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => Stop::writing("the output", &error),
        other => Stop::Failed(format!("cannot write the table: {other:?}")),
    })
}
