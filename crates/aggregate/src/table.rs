//! The one table model that every renderer prints.

use std::borrow::Cow;

use weighbridge_cli::text::{grouped, printable};
use weighbridge_record::Usd;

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

/// `part` as a percentage of `whole`, if there is a whole.
pub fn share(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole * 100.0)
}

pub fn percent(share: f64) -> String {
    match share.abs() {
        0.0 => "0%".into(),
        ..0.0005 if share > 0.0 => "<0.001%".into(),
        ..1.0 => format!("{share:.3}%"),
        _ => format!("{share:.2}%"),
    }
}

/// Cents, or as many places as it takes to show that a small amount is not nothing.
pub fn dollars(usd: Usd) -> String {
    let (sign, amount) = (if usd < Usd::ZERO { "-" } else { "" }, usd.dollars().abs());
    if (0.00005..0.00995).contains(&amount) {
        return format!("{sign}${amount:.4}");
    }
    let cents = (amount * 100.0).round() as u64;
    format!("{sign}${}.{:02}", grouped(cents / 100), cents % 100)
}

impl Cell {
    pub fn share(part: u64, whole: u64) -> Cell {
        share(part as f64, whole as f64).map_or(Cell::Empty, Cell::Percent)
    }

    pub fn share_of_bill(part: Usd, bill: Usd) -> Cell {
        share(part.dollars(), bill.dollars()).map_or(Cell::Empty, Cell::Percent)
    }

    pub fn text(text: impl Into<String>) -> Cell {
        Some(text.into()).filter(|text| !text.is_empty()).map_or(Cell::Empty, Cell::Text)
    }

    /// As people read it, on one line and with nothing that a terminal would act on.
    pub fn display(&self) -> Cow<'_, str> {
        match self {
            Cell::Empty | Cell::Flag(false) => "".into(),
            Cell::Flag(true) => "yes".into(),
            Cell::Text(text) => printable(text),
            Cell::Count(count) => grouped(*count).into(),
            Cell::Number(number) => number.to_string().into(),
            Cell::Percent(share) => percent(*share).into(),
            Cell::Change(usd) if *usd > Usd::ZERO => format!("+{}", dollars(*usd)).into(),
            Cell::Usd(usd) | Cell::Change(usd) => dollars(*usd).into(),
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

pub struct Column<'a> {
    /// Its name for programs, or "" if it is only for people.
    pub key: Cow<'a, str>,
    /// Its heading for people, or "" if it is only for programs.
    pub title: &'a str,
    pub is_text: bool,
    cell: Box<dyn Fn(usize) -> Cell + 'a>,
}

/// Cells are made as they are printed, so a table of a million rows takes no memory of its own.
pub struct Table<'a> {
    pub name: &'static str,
    pub title: String,
    pub columns: Vec<Column<'a>>,
    pub rows: usize,
    pub notes: Vec<String>,
}

impl Column<'_> {
    pub fn cell(&self, row: usize) -> Cell {
        (self.cell)(row)
    }
}

impl<'a> Table<'a> {
    pub fn for_people(&self) -> Vec<&Column<'a>> {
        self.columns.iter().filter(|column| !column.title.is_empty()).collect()
    }

    pub fn for_programs(&self) -> impl Iterator<Item = &Column<'a>> {
        self.columns.iter().filter(|column| !column.key.is_empty())
    }
}

/// Builds a table over a list of rows of any type.
pub struct Builder<'a, T> {
    rows: std::rc::Rc<Vec<T>>,
    pub table: Table<'a>,
}

impl<'a, T: 'a> Builder<'a, T> {
    pub fn new(name: &'static str, title: &str, rows: impl Into<std::rc::Rc<Vec<T>>>) -> Self {
        let rows = rows.into();
        Builder {
            table: Table {
                name,
                title: title.into(),
                columns: Vec::new(),
                rows: rows.len(),
                notes: Vec::new(),
            },
            rows,
        }
    }

    fn column(&mut self, key: Cow<'a, str>, title: &'a str, is_text: bool, cell: impl Fn(&T) -> Cell + 'a) {
        let rows = self.rows.clone();
        self.table.columns.push(Column { key, title, is_text, cell: Box::new(move |row| cell(&rows[row])) });
    }

    pub fn text(&mut self, key: impl Into<Cow<'a, str>>, title: &'a str, cell: impl Fn(&T) -> Cell + 'a) {
        self.column(key.into(), title, true, cell);
    }

    pub fn number(&mut self, key: &'a str, title: &'a str, cell: impl Fn(&T) -> Cell + 'a) {
        self.column(key.into(), title, false, cell);
    }
}
