//! CSV and TSV. Several tables share one header, with each row's table in the first column.

use weighbridge_cli::Output;
use weighbridge_cli::run::Result;
use weighbridge_cli::text::printable;
use weighbridge_record::{Field, Usd};

use super::blocks::in_blocks;
use crate::report::Report;
use crate::table::{Cell, Column, Table};

/// These go last in the whole report's header. In their table's place they would move the columns that scripts
/// written for 0.1.0 count on.
const LATE_KEYS: [&str; 2] = ["evidence", "action"];

/// Appends a cell on one line, and with nothing that a spreadsheet would run.
fn push_field(out: &mut Vec<u8>, cell: &Cell) {
    match cell {
        Cell::Text(text) => {
            let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
            if start.starts_with(['=', '+', '-', '@']) {
                out.push(b'\'');
            }
            out.extend_from_slice(printable(text).as_bytes());
        }
        Cell::Flag(flag) => flag.write(out),
        Cell::Count(count) => count.write(out),
        _ => cell.number().into_iter().for_each(|number| push_number(out, number)),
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

/// Lines of cells that are being made.
struct Lines {
    csv: csv::Writer<Vec<u8>>,
    line: csv::ByteRecord,
    field: Vec<u8>,
}

impl Lines {
    fn new(delimiter: u8) -> Self {
        // awk and cut know nothing of quotes.
        let quoting = if delimiter == b',' { csv::QuoteStyle::Necessary } else { csv::QuoteStyle::Never };
        let csv = csv::WriterBuilder::new().delimiter(delimiter).quote_style(quoting).from_writer(Vec::new());
        Lines { csv, line: csv::ByteRecord::new(), field: Vec::new() }
    }

    fn add<'c>(&mut self, cells: impl Iterator<Item = &'c Cell>) {
        self.line.clear();
        for cell in cells {
            self.field.clear();
            push_field(&mut self.field, cell);
            self.line.push_field(&self.field);
        }
        self.csv
            .write_byte_record(&self.line)
            .expect("every line has a field for each key, and goes to memory");
    }

    fn into_bytes(self) -> Vec<u8> {
        self.csv.into_inner().expect("a vector takes any bytes")
    }
}

fn print_table(table: &Table, keys: &[&str], delimiter: u8, output: &mut Output) -> Result<()> {
    let columns: Vec<&Column> = table.for_programs().collect();
    let places: Vec<Option<usize>> =
        keys.iter().map(|&key| columns.iter().position(|column| column.key == key)).collect();
    let name = Cell::text(table.name);
    let lines_of_block = |rows| {
        let mut lines = Lines::new(delimiter);
        table.each_row(rows, &columns, |_, cells| {
            lines.add(places.iter().zip(keys).map(|(place, &key)| match place {
                Some(place) => &cells[*place],
                None if key == "table" => &name,
                None => &Cell::Empty,
            }));
        });
        lines.into_bytes()
    };
    in_blocks(table.rows, lines_of_block, |lines| super::lines(output, &lines))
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
    let mut header = Lines::new(delimiter);
    let titles: Vec<Cell> = keys.iter().map(|&key| Cell::text(key)).collect();
    header.add(titles.iter());
    super::lines(output, &header.into_bytes())?;
    report.filled_tables().try_for_each(|table| print_table(table, &keys, delimiter, output))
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
