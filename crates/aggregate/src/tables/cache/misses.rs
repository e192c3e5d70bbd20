//! `misses`: cache misses by cause, with what avoids each.

use std::cmp::Reverse;

use weighbridge_cli::text::grouped;
use weighbridge_record::{Miss, Usd};

use super::{CostNames, Costs, bill, cost_columns, earlier_requests, part};
use crate::misses::{cause, remedy};
use crate::numbers::{dollars, percent_of};
use crate::table::{Builder, Cell, Chart, Table};
use crate::tables::{Data, Spec};
use crate::tally::Requests;

/// The table's entry in the list.
pub const SPEC: Spec = part("misses", table);

const EXTRA_COST: CostNames = CostNames {
    key: "miss_usd",
    share_key: "miss_pct",
    before_key: "miss_usd_before",
    change_key: "miss_usd_change",
    title: "extra cost",
};

struct Row {
    miss: Miss,
    count: u64,
    tokens: u64,
    costs: Costs,
}

fn row_of(rows: &mut Vec<Row>, miss: Miss) -> &mut Row {
    let position = rows.iter().position(|row| row.miss == miss).unwrap_or_else(|| {
        rows.push(Row { miss, count: 0, tokens: 0, costs: Costs::default() });
        rows.len() - 1
    });
    &mut rows[position]
}

fn summary(rows: &[Row], requests: &Requests) -> String {
    let count: u64 = rows.iter().map(|row| row.count).sum();
    let extra: Usd = rows.iter().map(|row| row.costs.now.usd).sum();
    let all = grouped(requests.all.len() as u64);
    let missed = format!("{} of {all} requests missed the cache", grouped(count));
    if extra <= Usd::ZERO {
        return format!("{missed}.");
    }
    let share = percent_of(extra.dollars(), bill(requests).dollars());
    format!(
        "{missed}, and paid {} more than reading it would have cost: {share} of the bill.",
        dollars(extra)
    )
}

/// Sets the expiries that a cache of an hour would have avoided against its price, for Claude Code's main
/// threads. A write for an hour costs 2x input, where one for five minutes costs 1.25x.
fn longer_lifetime(requests: &Requests) -> Option<String> {
    const HOUR: u64 = 3600;
    const SURCHARGE: f64 = 2.0 / 1.25 - 1.0;
    let mut avoided = Usd::ZERO;
    let mut other_writes = Usd::ZERO;
    for request in &requests.all {
        let is_short_lived = request.cache_ttl.is_some_and(|seconds| seconds < HOUR);
        if !is_short_lived || request.subagent.is_some() || requests.text(request.agent) != "claude" {
            continue;
        }
        let mut writes = request.usd_by_class.cache_write;
        if request.miss == Some(Miss::Expired) && request.idle_seconds.is_some_and(|idle| idle <= HOUR) {
            avoided += request.miss_usd;
            let written = request.tokens.cache_write;
            writes =
                writes.scaled(written.saturating_sub(request.missed_tokens) as f64 / written.max(1) as f64);
        }
        other_writes += writes;
    }
    let added = other_writes.scaled(SURCHARGE);
    let verdict = if avoided > added { "would have paid" } else { "would not have paid" };
    (avoided > Usd::ZERO).then(|| {
        format!(
            "Claude Code's promptCacheTtl of \"1h\" {verdict}: it avoids {} of expiries, and adds {} to other writes.",
            dollars(avoided),
            dollars(added)
        )
    })
}

fn table(data: Data) -> Table {
    let requests = &data.now.requests;
    let mut rows = Vec::new();
    for request in &requests.all {
        let Some(miss) = request.miss else { continue };
        let row = row_of(&mut rows, miss);
        row.count += 1;
        row.tokens = row.tokens.saturating_add(request.missed_tokens);
        row.costs.now.add(request, request.miss_usd);
    }
    for request in earlier_requests(data).iter().flat_map(|earlier| &earlier.all) {
        let Some(miss) = request.miss else { continue };
        row_of(&mut rows, miss).costs.before.add(request, request.miss_usd);
    }
    rows.sort_by_key(|row| (Reverse(row.costs.now.usd), Reverse(row.tokens), row.miss.name()));

    let mut notes = vec![summary(&rows, requests)];
    for row in rows.iter().filter(|row| row.count > 0) {
        notes.push(format!("{}: {}", cause(row.miss), remedy(row.miss)));
        if row.miss == Miss::Expired {
            notes.extend(longer_lifetime(requests));
        }
    }
    let mut table = Builder::<Row>::new(SPEC.name, "Cache misses", rows);
    table.text("miss", "", |row| Cell::text(row.miss.name()));
    table.text("", "cause", |row| Cell::text(cause(row.miss)));
    table.number("misses", "misses", |row| Cell::Count(row.count));
    table.number("missed_tokens", "tokens missed", |row| Cell::Count(row.tokens));
    cost_columns(data, &mut table, &EXTRA_COST, |row| row.costs);
    table.text("remedy", "", |row| Cell::text(remedy(row.miss)));
    notes.into_iter().for_each(|note| table.note(note));
    Table { chart: Some(Chart::Bars), ..table.finish() }
}
