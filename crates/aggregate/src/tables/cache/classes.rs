//! `cache`: the bill split into cache reads, cache writes, fresh input, output and fees.

use weighbridge_record::Usd;

use super::{Cost, Costs, WHOLE_COST, cost_columns, earlier_requests};
use crate::numbers::percent_of;
use crate::table::{Builder, Cell, Chart, Table};
use crate::tables::{Data, Need, Spec};
use crate::tally::{ByClass, RequestTotals};

/// The table's name, which also asks for its other parts.
pub(super) const NAME: &str = "cache";

/// The table's entry in the list.
pub const SPEC: Spec = Spec {
    help: Some("Reads, writes and output; with misses, worst-misses and context"),
    ..Spec::new(NAME, &[Need::Requests], table)
};

/// A way in which money is charged.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    CacheRead,
    CacheWrite,
    Input,
    Output,
    /// What a request cost beyond its tokens.
    Fees,
}

impl Class {
    const ALL: [Class; 5] = [Class::CacheRead, Class::CacheWrite, Class::Input, Class::Output, Class::Fees];

    fn name(self) -> &'static str {
        match self {
            Class::CacheRead => "cache_read",
            Class::CacheWrite => "cache_write",
            Class::Input => "input",
            Class::Output => "output",
            Class::Fees => "fees",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Class::CacheRead => "cache reads",
            Class::CacheWrite => "cache writes",
            Class::Input => "fresh input",
            Class::Output => "output",
            Class::Fees => "fees",
        }
    }

    fn meaning(self) -> &'static str {
        match self {
            Class::CacheRead => "the context, sent again with every request",
            Class::CacheWrite => "new context, and old context after a miss",
            Class::Input => "context that is not read from the cache",
            Class::Output => "replies, thinking and tool calls",
            Class::Fees => "charges beyond tokens, such as searches",
        }
    }

    /// This class's value. Fees have none.
    fn pick<T: Copy>(self, values: &ByClass<T>) -> Option<T> {
        match self {
            Class::CacheRead => Some(values.cache_read),
            Class::CacheWrite => Some(values.cache_write),
            Class::Input => Some(values.input),
            Class::Output => Some(values.output),
            Class::Fees => None,
        }
    }

    fn cost(self, totals: &RequestTotals) -> Cost {
        let parts = &totals.usd_by_class;
        let whole = totals.spend.usd.unwrap_or_default();
        let fees = whole - parts.cache_read - parts.cache_write - parts.input - parts.output;
        Cost {
            usd: self.pick(parts).unwrap_or(fees),
            has_priced: totals.spend.usd.is_some(),
            has_unpriced: totals.has_unpriced,
        }
    }
}

struct Row {
    class: Class,
    tokens: u64,
    costs: Costs,
}

/// A high hit rate is usual, and people take it to mean that nothing is wrong. This says what it leaves.
fn hit_rate(rows: &[Row]) -> Option<String> {
    let reads = rows.iter().find(|row| row.class == Class::CacheRead && row.tokens > 0)?;
    let prompts: f64 =
        rows.iter().filter(|row| row.class != Class::Output).map(|row| row.tokens as f64).sum();
    Some(format!(
        "{} of prompt tokens were read from the cache. A read is cheap, but every request pays for its whole context again.",
        percent_of(reads.tokens as f64, prompts)
    ))
}

fn table(data: Data) -> Table {
    let totals = &data.now.requests.totals;
    let mut rows = Vec::new();
    for class in Class::ALL {
        let before = earlier_requests(data).map(|earlier| class.cost(&earlier.totals)).unwrap_or_default();
        let costs = Costs { now: class.cost(totals), before };
        if class != Class::Fees || costs.now.usd != Usd::ZERO || before.usd != Usd::ZERO {
            rows.push(Row { class, tokens: class.pick(&totals.tokens).unwrap_or(0), costs });
        }
    }
    let note = hit_rate(&rows);
    let mut table = Builder::<Row>::new(NAME, "How the bill was charged", rows);
    table.text("class", "", |row| Cell::text(row.class.name()));
    table.text("", "charged as", |row| Cell::text(row.class.title()));
    table.number("billed_tokens", "tokens", |row| match row.class {
        Class::Fees => Cell::Empty,
        _ => Cell::Count(row.tokens),
    });
    cost_columns(data, &mut table, &WHOLE_COST, |row| row.costs);
    if earlier_requests(data).is_none() {
        table.text("", "what it is", |row| Cell::text(row.class.meaning()));
    }
    if let Some(note) = note {
        table.note(note);
    }
    Table { chart: Some(Chart::Bars), ..table.finish() }
}
