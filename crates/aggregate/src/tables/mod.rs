//! One file for each table of the report.

pub mod by;
pub mod savings;
pub mod sizes;
pub mod tools;
pub mod top;

use weighbridge_record::Usd;

use crate::Options;
use crate::groups::Group;
use crate::table::{Builder, Cell};
use crate::tally::{Count, Metric, Sums, Tally};

/// Offenders of each sort, unless `--limit` says otherwise.
pub const TOP_ROWS: usize = 5;

/// What the tables are made from.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub options: &'a Options,
    pub now: &'a Tally,
    pub before: Option<&'a Tally>,
}

impl<'a> Data<'a> {
    pub fn total(self) -> &'a Sums {
        &self.now.total
    }

    /// Dollars, or characters where nothing has a price.
    pub fn measure(self) -> Metric {
        if self.total().usd > Usd::ZERO { Metric::Usd } else { Metric::Count(Count::Chars) }
    }

    /// The same, without an earlier period that cannot be grouped on `fields`.
    fn comparable_on(self, fields: &[&str]) -> Self {
        Data {
            before: self.before.filter(|before| fields.iter().all(|field| before.lacks(field).is_none())),
            ..self
        }
    }

    /// The dollar columns that every table of groups has.
    fn cost_columns<T: 'a>(self, table: &mut Builder<'a, T>, group: fn(&T) -> &Group<'a>) {
        let bill = self.total().usd;
        table.number("usd", "cost", move |row| group(row).sums.priced().map_or(Cell::Empty, Cell::Usd));
        table.number("usd_pct", "of bill", move |row| {
            group(row).sums.priced().map_or(Cell::Empty, |usd| Cell::share_of_bill(usd, bill))
        });
        if self.before.is_some() {
            table.number("usd_before", "before", move |row| {
                group(row).usd_before().map_or(Cell::Empty, Cell::Usd)
            });
            table.number("usd_change", "change", move |row| {
                group(row).usd_change().map_or(Cell::Empty, Cell::Change)
            });
        }
    }

    fn char_columns<T: 'a>(self, table: &mut Builder<'a, T>, group: fn(&T) -> &Group<'a>) {
        let (all, chars) = (self.total()[Count::Chars], move |row: &T| group(row).sums[Count::Chars]);
        table.number("chars", "characters", move |row| Cell::Count(chars(row)));
        table.number("chars_pct", "of chars", move |row| Cell::share(chars(row), all));
        if self.before.is_some() {
            table.number("chars_before", "", move |row| {
                Cell::Count(group(row).before.as_ref().map_or(0, |sums| sums[Count::Chars]))
            });
        }
        if let Some(ratio) = self.options.chars_per_token {
            table.number("tokens_estimate", "est. tokens", move |row| {
                Cell::Count((chars(row) as f64 / ratio).round() as u64)
            });
        }
    }
}
