//! `misses`: cache misses by cause, with what avoids each.

use std::cmp::Reverse;

use weighbridge_cli::text::grouped;
use weighbridge_record::{Miss, Usd, scenario};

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
    let all = grouped(requests.all().len() as u64);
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

/// What the scenario `cache-1h` says of these expiries.
fn longer_lifetime(data: Data) -> Option<String> {
    if data.now.is_partial() {
        return None;
    }
    let net = data.total().named().savings.get(scenario::CACHE_1H)?.net_usd;
    let verdict = if net > Usd::ZERO {
        format!("would have saved {}", dollars(net))
    } else {
        format!("would have cost {} more", dollars(Usd::ZERO - net))
    };
    Some(format!("Claude Code's promptCacheTtl of \"1h\" {verdict}, its dearer writes included."))
}

fn table(data: Data) -> Table {
    let requests = &data.now.requests;
    let mut rows = Vec::new();
    for request in requests.all() {
        let Some(miss) = request.miss else { continue };
        let row = row_of(&mut rows, miss);
        row.count += 1;
        row.tokens = row.tokens.saturating_add(request.missed_tokens);
        row.costs.now.add(request, request.miss_usd);
    }
    for request in earlier_requests(data).iter().flat_map(|earlier| earlier.all()) {
        let Some(miss) = request.miss else { continue };
        row_of(&mut rows, miss).costs.before.add(request, request.miss_usd);
    }
    rows.sort_by_key(|row| (Reverse(row.costs.now.usd), Reverse(row.tokens), row.miss.name()));

    let mut notes = vec![summary(&rows, requests)];
    for row in rows.iter().filter(|row| row.count > 0) {
        notes.push(format!("{}: {}", cause(row.miss), remedy(row.miss, requests.all())));
        if row.miss == Miss::Expired {
            notes.extend(longer_lifetime(data));
        }
    }
    let mut table = Builder::<Row>::new(SPEC.name, "Cache misses", rows);
    table.text("miss", "", |row| Cell::text(row.miss.name()));
    table.text("", "cause", |row| Cell::text(cause(row.miss)));
    table.number("misses", "misses", |row| Cell::Count(row.count));
    table.number("missed_tokens", "tokens missed", |row| Cell::Count(row.tokens));
    cost_columns(data, &mut table, &EXTRA_COST, |row| row.costs);
    table.text("remedy", "", |row| Cell::text(remedy(row.miss, requests.all())));
    table.if_empty("No request missed the cache.");
    notes.into_iter().for_each(|note| table.note(note));
    Table { chart: Some(Chart::Bars), ..table.finish() }
}
