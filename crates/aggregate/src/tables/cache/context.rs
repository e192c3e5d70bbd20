//! `context`: the bill by the size of each request's prompt.

use weighbridge_cli::text::grouped;
use weighbridge_record::{Agent, Purpose, Usd};

use super::{Costs, WHOLE_COST, bill, cost_columns, earlier_requests, part};
use crate::numbers::{dollars, percent_of};
use crate::table::{Builder, Cell, Chart, Table};
use crate::tables::{Data, Spec};
use crate::tally::{LARGE_CONTEXT, Request};

/// The table's entry in the list.
pub const SPEC: Spec = part("context", table);

/// The largest prompt of each band but the last, in tokens.
const LIMITS: [u64; 4] = [50_000, 100_000, LARGE_CONTEXT, 400_000];

/// Prompts of more than `over` tokens, and at most `up_to`.
#[derive(Clone, Copy, PartialEq)]
struct Band {
    over: u64,
    up_to: Option<u64>,
}

impl Band {
    /// `None` for a side request: its record may stand for several, so it has no one size.
    fn of(request: &Request) -> Option<Band> {
        if request.purpose == Some(Purpose::Side) || request.context_tokens == 0 {
            return None;
        }
        let tokens = request.context_tokens;
        Some(Band {
            over: LIMITS.into_iter().rfind(|&limit| limit < tokens).unwrap_or(0),
            up_to: LIMITS.into_iter().find(|&limit| limit >= tokens),
        })
    }

    fn title(self) -> String {
        match self.up_to {
            Some(limit) if self.over == 0 => format!("up to {}", grouped(limit)),
            Some(limit) => format!("{} to {}", grouped(self.over), grouped(limit)),
            None => format!("over {}", grouped(self.over)),
        }
    }
}

struct Row {
    band: Option<Band>,
    requests: u64,
    priced_requests: u64,
    costs: Costs,
}

fn row_of<'r>(rows: &'r mut Vec<Row>, request: &Request) -> &'r mut Row {
    let band = Band::of(request);
    let position = rows.iter().position(|row| row.band == band).unwrap_or_else(|| {
        rows.push(Row { band, requests: 0, priced_requests: 0, costs: Costs::default() });
        rows.len() - 1
    });
    &mut rows[position]
}

/// What the large prompts come to, if there are any with a price. `setting` ends the advice.
fn large_prompts(rows: &[Row], all_requests: u64, bill: Usd, setting: &str) -> Option<String> {
    let large = || rows.iter().filter(|row| row.band.is_some_and(|band| band.over >= LARGE_CONTEXT));
    let usd: Usd = large().map(|row| row.costs.now.usd).sum();
    let requests: u64 = large().map(|row| row.requests).sum();
    (usd > Usd::ZERO).then(|| {
        format!(
            "Requests over {} tokens were {} of the requests and {} of the bill ({}). Start a new session for a new task, or compact sooner{setting}.",
            grouped(LARGE_CONTEXT),
            percent_of(requests as f64, all_requests as f64),
            percent_of(usd.dollars(), bill.dollars()),
            dollars(usd)
        )
    })
}

fn table(data: Data) -> Table {
    let requests = &data.now.requests;
    let mut rows = Vec::new();
    for request in requests.all() {
        let row = row_of(&mut rows, request);
        row.requests += 1;
        row.priced_requests += u64::from(request.usd.is_some());
        row.costs.now.add(request, request.usd.unwrap_or_default());
    }
    for request in earlier_requests(data).iter().flat_map(|earlier| earlier.all()) {
        row_of(&mut rows, request).costs.before.add(request, request.usd.unwrap_or_default());
    }
    rows.sort_by_key(|row| row.band.map_or(u64::MAX, |band| band.over));
    let all = requests.all().len() as u64;
    let is_claudes_and_large = |request: &Request| {
        request.context_tokens > LARGE_CONTEXT && requests.text(request.agent) == Agent::CLAUDE.name()
    };
    let has_setting = !data.now.is_partial() && requests.all().any(is_claudes_and_large);
    let setting = if has_setting { ": in Claude Code, set autoCompactWindow" } else { "" };
    let note = large_prompts(&rows, all, bill(requests), setting);

    let mut table = Builder::<Row>::new(SPEC.name, "The bill by context size", rows);
    table.text("context", "tokens of context", |row| {
        Cell::text(row.band.map_or("side requests".into(), Band::title))
    });
    table.number("over_tokens", "", |row| row.band.map_or(Cell::Empty, |band| Cell::Count(band.over)));
    table.number("up_to_tokens", "", |row| {
        row.band.and_then(|band| band.up_to).map_or(Cell::Empty, Cell::Count)
    });
    table.number("requests", "requests", |row| Cell::Count(row.requests));
    table.number("requests_pct", "of requests", move |row| Cell::share(row.requests, all));
    cost_columns(data, &mut table, &WHOLE_COST, |row| row.costs);
    table.number("usd_per_request", "per request", |row| {
        if row.band.is_none() || row.priced_requests == 0 {
            return Cell::Empty;
        }
        Cell::Usd(row.costs.now.usd.scaled(1.0 / row.priced_requests as f64))
    });
    if let Some(note) = note {
        table.note(note);
    }
    Table { chart: Some(Chart::Bars), ..table.finish() }
}
