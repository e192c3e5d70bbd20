//! CSV and TSV. Several tables share one header, with each row's table in the first column.

use weighbridge_cli::Output;
use weighbridge_cli::run::{Result, Stop};
use weighbridge_cli::text::printable;
use weighbridge_record::{Field, Usd};

use crate::report::Report;
use crate::table::{Cell, Column};

/// These go last in the whole report's header. In their table's place they would move the columns that scripts
/// written for 0.1.0 count on.
const LATE_KEYS: [&str; 2] = ["evidence", "action"];

/// Appends a cell on one line, and with nothing that a spreadsheet would run.
fn push_field(out: &mut Vec<u8>, cell: &Cell) {
    match (cell, cell.number()) {
        (Cell::Text(text), _) => {
            let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
            if start.starts_with(['=', '+', '-', '@']) {
                out.push(b'\'');
            }
            out.extend_from_slice(printable(text).as_bytes());
        }
        (Cell::Flag(flag), _) => flag.write(out),
        (Cell::Count(count), _) => count.write(out),
        (_, Some(number)) => push_number(out, number),
        (_, None) => {}
    }
}

/// Appends what `to_string` gives. That is slow, and nearly every number is the nearest to a decimal of at most
/// fifteen digits and ten places, which is then its shortest spelling and is how dollars are written.
fn push_number(out: &mut Vec<u8>, number: f64) {
    let decimal = Usd::from_dollars(number);
    if number.abs() < 1e5 && decimal.dollars().to_bits() == number.to_bits() {
        decimal.write(out);
    } else {
        out.extend_from_slice(number.to_string().as_bytes());
    }
}

/// Prints lines of cells.
struct LineWriter<'o> {
    csv: csv::Writer<&'o mut Output>,
    line: csv::ByteRecord,
    field: Vec<u8>,
}

impl LineWriter<'_> {
    fn write<'c>(&mut self, cells: impl Iterator<Item = &'c Cell>) -> csv::Result<()> {
        self.line.clear();
        for cell in cells {
            self.field.clear();
            push_field(&mut self.field, cell);
            self.line.push_field(&self.field);
        }
        self.csv.write_byte_record(&self.line)
    }
}

fn write_tables(report: &Report, keys: &[&str], csv: csv::Writer<&mut Output>) -> csv::Result<()> {
    let mut writer = LineWriter { csv, line: csv::ByteRecord::new(), field: Vec::new() };
    let headings: Vec<Cell> = keys.iter().map(|&key| Cell::text(key)).collect();
    writer.write(headings.iter())?;
    for table in report.filled_tables() {
        let columns: Vec<&Column> = table.for_programs().collect();
        let places: Vec<Option<usize>> =
            keys.iter().map(|&key| columns.iter().position(|column| column.key == key)).collect();
        let name = Cell::text(table.name);
        table.each_row(&columns, |_, cells| {
            writer.write(places.iter().zip(keys).map(|(place, &key)| match place {
                Some(place) => &cells[*place],
                None if key == "table" => &name,
                None => &Cell::Empty,
            }))
        })?;
    }
    Ok(writer.csv.flush()?)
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
    write_tables(report, &keys, builder.from_writer(output)).map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => Stop::writing("the output", &error),
        other => Stop::Failed(format!("cannot write the table: {other:?}")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_spelled_as_to_string_spells_it() {
        let edges = [0.0, -0.0, 1e-10, 1e-11, 0.1 + 0.2, 99_999.999_999_999_9, 1e5, 1e21, f64::NAN];
        let decimals =
            (-500..500).flat_map(|step| [1e2, 1e6, 1e10].map(|scale| f64::from(step * 7919) / scale));
        for number in edges.into_iter().chain(decimals) {
            let mut out = Vec::new();
            push_number(&mut out, number);
            assert_eq!(out, number.to_string().as_bytes());
        }
    }
}
