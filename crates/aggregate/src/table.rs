//! The one table model that every renderer prints.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use weighbridge_cli::text::{printable, push_grouped};
use weighbridge_record::Usd;

use crate::numbers::{push_dollars, push_percent, share};

/// How many rows of a long table are fetched together.
pub const BATCH: usize = 64;

/// One value. Its type says how it is shown to people and given to programs.
#[derive(Clone)]
pub enum Cell {
    Empty,
    Text(String),
    Count(u64),
    Number(f64),
    Percent(f64),
    Usd(Usd),
    /// Shown with its sign.
    Change(Usd),
    Flag(bool),
}

impl Cell {
    /// `part` as a percentage of `whole`; empty if that is zero.
    pub fn share(part: u64, whole: u64) -> Cell {
        share(part as f64, whole as f64).map_or(Cell::Empty, Cell::Percent)
    }

    /// `part` as a percentage of `bill`; empty if that is zero.
    pub fn share_of_bill(part: Usd, bill: Usd) -> Cell {
        share(part.dollars(), bill.dollars()).map_or(Cell::Empty, Cell::Percent)
    }

    /// Text, or an empty cell for "".
    pub fn text(text: impl Into<String>) -> Cell {
        let text = text.into();
        if text.is_empty() { Cell::Empty } else { Cell::Text(text) }
    }

    /// As people read it, on one line and with nothing that a terminal would act on.
    pub fn display(&self) -> Cow<'_, str> {
        if let Cell::Text(text) = self {
            return printable(text);
        }
        let mut text = String::new();
        self.push_display(&mut text);
        text.into()
    }

    /// Appends what [`Cell::display`] gives.
    pub fn push_display(&self, out: &mut String) {
        match self {
            Cell::Empty | Cell::Flag(false) => {}
            Cell::Flag(true) => out.push_str("yes"),
            Cell::Text(text) => out.push_str(&printable(text)),
            Cell::Count(count) => push_grouped(out, *count),
            Cell::Number(number) => out.push_str(&number.to_string()),
            Cell::Percent(share) => push_percent(out, *share),
            Cell::Change(usd) if *usd > Usd::ZERO => {
                out.push('+');
                push_dollars(out, *usd);
            }
            Cell::Usd(usd) | Cell::Change(usd) => push_dollars(out, *usd),
        }
    }

    /// The number that programs get.
    pub fn number(&self) -> Option<f64> {
        match self {
            Cell::Count(count) => Some(*count as f64),
            Cell::Number(number) => Some(*number),
            Cell::Percent(share) => Some((share * 1e6).round() / 1e6),
            Cell::Usd(usd) | Cell::Change(usd) => Some(usd.dollars()),
            Cell::Empty | Cell::Text(_) | Cell::Flag(_) => None,
        }
    }
}

/// How a column of text gives way in a terminal that has no room for it.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    /// It is shortened, down to this width. After that the table's last columns are left out.
    AtLeast(usize),
    /// It is never shortened, since people copy it.
    Whole,
    /// It is long prose, and goes on a line of its own under its row.
    OwnLine,
}

/// The fit of a column that asks for no other.
const USUAL_FIT: Fit = Fit::AtLeast(12);

/// A column, and how to make its cells.
pub struct Column<'a> {
    /// Its name for programs, or "" if it is only for people.
    pub key: Cow<'a, str>,
    /// Its heading for people, or "" if it is only for programs.
    pub title: &'a str,
    /// It holds text, which is set to the left and may be shortened.
    pub is_text: bool,
    /// How far, if it is text.
    pub fit: Fit,
    /// Makes a row's cell in place, which is quicker than to move it there.
    set_cell: SetCell<'a>,
}

/// Is given a row's number, and the cell to fill.
type SetCell<'a> = Box<dyn Fn(usize, &mut Cell) + Sync + 'a>;

/// Cells are made as they are printed, so a table of a million rows takes no memory of its own.
pub struct Table<'a> {
    /// Its name for programs.
    pub name: &'static str,
    /// Its heading for people.
    pub title: String,
    /// Every column, for people or for programs.
    pub columns: Vec<Column<'a>>,
    /// How many rows it has.
    pub rows: usize,
    /// What people should know about it.
    pub notes: Vec<String>,
    /// Why it has no rows, if it has none and that is not plain.
    pub why_empty: Option<String>,
    /// The picture that goes above it on a page.
    pub chart: Option<Chart>,
    /// It splits up the whole bill, so a page puts it beside the picture of the bill.
    pub is_overview: bool,
    /// Makes some rows quick to read, for a table that may be long.
    pub fetch: Option<Box<dyn Fn(Range<usize>) + Sync + 'a>>,
}

/// A picture that a table can ask for.
#[derive(Clone, Copy, PartialEq)]
pub enum Chart {
    /// Characters of results by their length.
    ResultLengths,
    /// Each saver's claim beside its net saving.
    Claims,
    /// The report's groups: along an axis if one of their fields is a time, or else as bars.
    Groups,
    /// The costliest session's context over time, and what each of its requests cost.
    Context,
    /// A small curve of the context of each of the costliest sessions.
    SessionCurves,
    /// A bar for each of the table's first rows, named by its first cell and as long as its cost.
    Bars,
}

impl Column<'_> {
    /// The cell in this row.
    pub fn cell(&self, row: usize) -> Cell {
        let mut cell = Cell::Empty;
        (self.set_cell)(row, &mut cell);
        cell
    }
}

impl<'a> Table<'a> {
    /// Calls `visit` with the number of each of `rows`, and its cells in `columns`.
    pub fn each_row(&self, rows: Range<usize>, columns: &[&Column], mut visit: impl FnMut(usize, &[Cell])) {
        let mut cells = vec![Cell::Empty; columns.len()];
        for row in rows.clone() {
            if row % BATCH == 0
                && let Some(fetch) = &self.fetch
            {
                fetch(row..rows.end.min(row + BATCH));
            }
            for (cell, column) in cells.iter_mut().zip(columns) {
                (column.set_cell)(row, cell);
            }
            visit(row, &cells);
        }
    }

    /// The columns that have a heading.
    pub fn for_people(&self) -> Vec<&Column<'a>> {
        self.columns.iter().filter(|column| !column.title.is_empty()).collect()
    }

    /// The columns that have a key.
    pub fn for_programs(&self) -> impl Iterator<Item = &Column<'a>> {
        self.columns.iter().filter(|column| !column.key.is_empty())
    }
}

/// Builds a table over a list of rows of any type, column by column.
pub struct Builder<'a, T> {
    rows: Arc<Vec<T>>,
    table: Table<'a>,
}

impl<'a, T: Send + Sync + 'a> Builder<'a, T> {
    /// Starts a table with no columns. `name` is for programs, and `title` for people.
    pub fn new(name: &'static str, title: &str, rows: impl Into<Arc<Vec<T>>>) -> Self {
        let rows = rows.into();
        let table = Table {
            name,
            title: title.into(),
            columns: Vec::new(),
            rows: rows.len(),
            notes: Vec::new(),
            why_empty: None,
            chart: None,
            is_overview: false,
            fetch: None,
        };
        Builder { rows, table }
    }

    /// Adds a note for people, under the table.
    pub fn note(&mut self, note: impl Into<String>) {
        self.table.notes.push(note.into());
    }

    /// Has `fetch` called on each of a batch of rows before their cells are made.
    pub fn fetch_with(&mut self, fetch: impl Fn(&T) + Sync + 'a) {
        let rows = self.rows.clone();
        self.table.fetch = Some(Box::new(move |batch| rows[batch].iter().for_each(&fetch)));
    }

    /// Sets the sentence that people get in place of the table if it has no rows.
    pub fn if_empty(&mut self, why: impl Into<String>) {
        self.table.why_empty = Some(why.into());
    }

    /// The table that was built.
    pub fn finish(self) -> Table<'a> {
        self.table
    }

    fn column(
        &mut self,
        key: Cow<'a, str>,
        title: &'a str,
        is_text: bool,
        cell: impl Fn(&T) -> Cell + Sync + 'a,
    ) {
        let rows = self.rows.clone();
        self.table.columns.push(Column {
            key,
            title,
            is_text,
            fit: USUAL_FIT,
            set_cell: Box::new(move |row, place| *place = cell(&rows[row])),
        });
    }

    /// Adds a column of text. See [`Column`] for `key` and `title`.
    pub fn text(
        &mut self,
        key: impl Into<Cow<'a, str>>,
        title: &'a str,
        cell: impl Fn(&T) -> Cell + Sync + 'a,
    ) {
        self.column(key.into(), title, true, cell);
    }

    /// Sets the fit of the column that was added last.
    pub fn fit(&mut self, fit: Fit) {
        if let Some(column) = self.table.columns.last_mut() {
            column.fit = fit;
        }
    }

    /// Adds a column of numbers.
    pub fn number(&mut self, key: &'a str, title: &'a str, cell: impl Fn(&T) -> Cell + Sync + 'a) {
        self.column(key.into(), title, false, cell);
    }
}
