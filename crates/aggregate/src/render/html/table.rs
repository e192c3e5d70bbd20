//! A table as HTML. On a narrow screen the style sheet makes each row of a wide table a card, so that no
//! column is out of sight; each cell carries its heading for that.

use maud::{Markup, html};
use weighbridge_cli::text::printable;

use crate::table::{Cell, Column, Table};

/// A table of more columns than this does not fit a phone.
const MOST_NARROW_COLUMNS: usize = 3;
/// Longer text than this may be wrapped.
const LONG_TEXT: usize = 24;

/// The column that a card shows beside its name, and that bars are of: the net saving, the cost, or else the first of dollars.
pub fn leading_column(table: &Table, columns: &[&Column]) -> Option<usize> {
    let has_dollars = |column: &&Column| (0..table.rows).any(|row| matches!(column.cell(row), Cell::Usd(_)));
    let with_key = |key| columns.iter().position(|column| column.key == key);
    with_key("net_usd").or(with_key("usd")).or_else(|| columns.iter().position(has_dollars))
}

/// The rows of `table`, and its notes.
pub fn rows(table: &Table) -> Markup {
    let columns = table.for_people();
    let leading = leading_column(table, &columns);
    html! {
        div.scroll tabindex="0" {
            table.cards[columns.len() > MOST_NARROW_COLUMNS] {
                thead { tr { @for column in &columns { th.text[column.is_text] { (printable(column.title)) } } } }
                tbody {
                    @for row in 0..table.rows {
                        tr { @for (place, column) in columns.iter().enumerate() {
                            @let cell = column.cell(row);
                            @let shown = cell.display();
                            td.text[column.is_text].long[shown.len() > LONG_TEXT].lead[leading == Some(place)]
                                data-h=(printable(column.title)) { (shown) }
                        } }
                    }
                }
            }
        }
        @if !table.notes.is_empty() { ul.notes { @for note in &table.notes { li { (printable(note)) } } } }
    }
}
