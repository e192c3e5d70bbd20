//! What tables are made from, and the columns that several of them share.

use weighbridge_record::{Saving, Usd};

use crate::groups::Group;
use crate::scenarios;
use crate::settings::Settings;
use crate::sums::{Count, Metric, Sums};
use crate::table::{Builder, Cell};
use crate::tally::Tally;

/// What the tables are made from.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    /// What was asked for.
    pub settings: Settings<'a>,
    /// The period that the report is of.
    pub now: &'a Tally,
    /// The period of `--compare`.
    pub before: Option<&'a Tally>,
}

impl<'a> Data<'a> {
    /// The sums of the whole period.
    pub fn total(self) -> &'a Sums {
        &self.now.total
    }

    /// Dollars, or characters where nothing has a price.
    pub fn measure(self) -> Metric {
        if self.total().usd > Usd::ZERO { Metric::Usd } else { Metric::Count(Count::Chars) }
    }

    /// The same, without an earlier period that cannot be grouped on `fields`.
    pub fn comparable_on(self, fields: &[&str]) -> Self {
        let is_comparable = |before: &&Tally| fields.iter().all(|field| before.can_group_on(field));
        Data { before: self.before.filter(is_comparable), ..self }
    }

    /// The dollar columns that every table of groups has.
    pub fn cost_columns<T: Send + Sync + 'a>(self, table: &mut Builder<'a, T>, group: fn(&T) -> &Group<'a>) {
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

    /// The columns of characters, and of tokens estimated from them.
    pub fn char_columns<T: Send + Sync + 'a>(self, table: &mut Builder<'a, T>, group: fn(&T) -> &Group<'a>) {
        let all = self.total()[Count::Chars];
        let chars = move |row: &T| group(row).sums[Count::Chars];
        table.number("chars", "characters", move |row| Cell::Count(chars(row)));
        table.number("chars_pct", "of chars", move |row| Cell::share(chars(row), all));
        if self.before.is_some() {
            table.number("chars_before", "", move |row| Cell::Count(group(row).count_before(Count::Chars)));
        }
        if let Some(ratio) = self.settings.chars_per_token {
            table.number("tokens_estimate", "est. tokens", move |row| {
                Cell::Count(group(row).sums.estimate_tokens(ratio) as u64)
            });
        }
    }

    /// The columns of a saving: its reach, gross and net, in dollars and in characters. `scenario` names a row's.
    pub fn saving_columns<T: Send + Sync + 'a>(
        self,
        table: &mut Builder<'a, T>,
        scenario: fn(&T) -> &str,
        of: fn(&T) -> &Saving<'static>,
    ) {
        let bill = move |row: &T| scenarios::bill_for(self.now, scenario(row));
        let chars = self.total()[Count::Chars];
        let usd = move |usd| if self.total().priced().is_some() { Cell::Usd(usd) } else { Cell::Empty };
        table.number("calls", "calls", move |row| Cell::Count(of(row).calls));
        // A figure that comes from the sweep of compaction windows is a net alone.
        let if_known = move |row: &T, cell: Cell| {
            let is_net_alone = of(row).usd == Usd::ZERO && of(row).calls == 0 && of(row).net_usd != Usd::ZERO;
            if is_net_alone { Cell::Empty } else { cell }
        };
        table.number("usd", "", move |row| if_known(row, usd(of(row).usd)));
        table.number("usd_pct", "reach", move |row| {
            if_known(row, Cell::share_of_bill(of(row).usd, bill(row)))
        });
        table.number("saved_usd", "gross", move |row| if_known(row, usd(of(row).saved_usd)));
        table.number("saved_pct", "of bill", move |row| {
            if_known(row, Cell::share_of_bill(of(row).saved_usd, bill(row)))
        });
        table.number("net_usd", "net", move |row| usd(of(row).net_usd));
        table.number("net_pct", "of bill", move |row| Cell::share_of_bill(of(row).net_usd, bill(row)));
        // The columns of a comparison need the room.
        let title = |title| if self.before.is_some() { "" } else { title };
        table.number("chars", "", move |row| Cell::Count(of(row).chars));
        table.number("chars_pct", title("char reach"), move |row| Cell::share(of(row).chars, chars));
        table.number("saved_chars", "", move |row| Cell::Count(of(row).saved_chars));
        table.number("saved_chars_pct", title("saved"), move |row| Cell::share(of(row).saved_chars, chars));
    }
}
