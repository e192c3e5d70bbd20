//! `cache`: how the bill was charged, where the cache was missed, and what large contexts cost. It comes in
//! four parts, each a table of its own.

pub mod classes;
pub mod context;
pub mod misses;
pub mod worst;

use weighbridge_cli::text::{grouped, plural};
use weighbridge_record::Usd;

use super::data::Data;
use super::spec::{Need, Spec};
use crate::numbers::dollars;
use crate::table::{Builder, Cell, Table};
use crate::tally::{Request, Requests};

/// The entry of a table that `--table cache` prints after its first.
const fn part(name: &'static str, build: fn(Data) -> Table) -> Spec {
    Spec { part_of: Some(classes::NAME), ..Spec::new(name, &[Need::Requests], build) }
}

/// How the bill was charged, with a line on the misses, unless the input has no requests.
pub fn short_table(data: Data) -> Option<Table> {
    classes::SPEC.check(data.now).ok()?;
    let spend = Some(data.now.requests.totals.spend).filter(|spend| spend.requests > 0)?;
    let extra = spend.miss_usd;
    let mut note =
        format!("{} of {} missed the cache", grouped(spend.misses), plural(spend.requests, "request"));
    if extra > Usd::ZERO {
        note += &format!(", for {} extra; `--table misses` says why", dollars(extra));
    }
    let title = "The cache, and how the bill was charged".into();
    Some(Table { title, notes: vec![note + "."], ..(classes::SPEC.build)(data) })
}

/// The cost of all the requests.
fn bill(requests: &Requests) -> Usd {
    requests.totals.spend.usd.unwrap_or_default()
}

/// The requests of the period of `--compare`, if it has them.
fn earlier_requests(data: Data<'_>) -> Option<&Requests> {
    data.before.filter(|before| classes::SPEC.check(before).is_ok()).map(|before| &before.requests)
}

/// Dollars from some requests.
#[derive(Clone, Copy, Default)]
struct Cost {
    usd: Usd,
    has_priced: bool,
    has_unpriced: bool,
}

impl Cost {
    /// Adds `usd`, which is some or all of what `request` cost.
    fn add(&mut self, request: &Request, usd: Usd) {
        self.usd += usd;
        self.has_priced |= request.usd.is_some();
        self.has_unpriced |= request.usd.is_none();
    }

    /// The dollars, unless none of the requests has a price. Those are not free.
    fn known(self) -> Option<Usd> {
        (self.has_priced || !self.has_unpriced).then_some(self.usd)
    }

    fn cell(self) -> Cell {
        self.known().map_or(Cell::Empty, Cell::Usd)
    }
}

/// A row's cost, and its cost in the period of `--compare`.
#[derive(Clone, Copy, Default)]
struct Costs {
    now: Cost,
    before: Cost,
}

/// What a table calls its dollars.
struct CostNames {
    key: &'static str,
    share_key: &'static str,
    before_key: &'static str,
    change_key: &'static str,
    title: &'static str,
}

/// For a table whose rows add up to the bill.
const WHOLE_COST: CostNames = CostNames {
    key: "usd",
    share_key: "usd_pct",
    before_key: "usd_before",
    change_key: "usd_change",
    title: "cost",
};

/// Adds the columns of a cost, its share of the bill, and its change if there is a period to compare with.
fn cost_columns<'a, T: Send + Sync + 'a>(
    data: Data,
    table: &mut Builder<'a, T>,
    names: &CostNames,
    of: fn(&T) -> Costs,
) {
    let bill = bill(&data.now.requests);
    table.number(names.key, names.title, move |row| of(row).now.cell());
    table.number(names.share_key, "of bill", move |row| {
        of(row).now.known().map_or(Cell::Empty, |usd| Cell::share_of_bill(usd, bill))
    });
    if earlier_requests(data).is_some() {
        table.number(names.before_key, "before", move |row| of(row).before.cell());
        table.number(names.change_key, "change", move |row| {
            match (of(row).now.known(), of(row).before.known()) {
                (Some(now), Some(before)) => Cell::Change(now - before),
                _ => Cell::Empty,
            }
        });
    }
}
