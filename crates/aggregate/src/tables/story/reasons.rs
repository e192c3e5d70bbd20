//! `reasons`: a session's cost, split by what made its requests dear.

use std::cmp::Reverse;

use weighbridge_cli::text::plural;
use weighbridge_record::{Purpose, Usd};

use crate::numbers::dollars;
use crate::table::{Builder, Cell, Chart, Table};
use crate::tables::sessions::count_subagents;
use crate::tables::{Data, Spec, brief, ranking};
use crate::tally::{LARGE_CONTEXT, Request, Session, Spend};

/// The table's entry in the list.
pub const SPEC: Spec = Spec {
    choice: Some(super::choice),
    ..super::spec("reasons", "One session's cost, split by reason", table)
};

/// Why money was spent. Every dollar of a request has exactly one of these.
#[derive(Clone, Copy)]
enum Reason {
    Rereading,
    Misses,
    NewContent,
    Output,
    Other,
}

impl Reason {
    const ALL: [Reason; 5] =
        [Reason::Rereading, Reason::Misses, Reason::NewContent, Reason::Output, Reason::Other];

    fn key(self) -> &'static str {
        match self {
            Reason::Rereading => "rereading",
            Reason::Misses => "misses",
            Reason::NewContent => "new",
            Reason::Output => "output",
            Reason::Other => "other",
        }
    }

    fn words(self) -> &'static str {
        match self {
            Reason::Rereading => "reading the context again",
            Reason::Misses => "cache misses",
            Reason::NewContent => "taking in new content",
            Reason::Output => "the model's output",
            Reason::Other => "other requests and fees",
        }
    }

    /// This reason's part of what `request` cost.
    fn part_of(self, request: &Request) -> Usd {
        let parts = request.usd_by_class;
        let uncached = parts.cache_write + parts.input;
        let whole = request.usd.unwrap_or_default();
        match self {
            Reason::Other if !request.is_in_window() => whole,
            _ if !request.is_in_window() => Usd::ZERO,
            Reason::Rereading => parts.cache_read,
            Reason::Misses => request.miss_usd,
            Reason::NewContent => uncached - request.miss_usd,
            Reason::Output => parts.output,
            Reason::Other => whole - parts.cache_read - uncached - parts.output,
        }
    }

    /// The counts behind this reason's cost.
    fn evidence(self, session: &Session) -> String {
        let in_window = || session.requests.iter().filter(|request| request.is_in_window());
        let total =
            |of: fn(&Request) -> u64| in_window().map(|request| of(request)).fold(0, u64::saturating_add);
        match self {
            Reason::Rereading => {
                let count = in_window().count() as u64;
                let mean = brief::tokens(total(|request| request.context_tokens) / count.max(1));
                format!("{} carried {mean} tokens on average", plural(count, "request"))
            }
            Reason::Misses => {
                let missed = brief::tokens(total(|request| request.missed_tokens));
                format!("{} paid anew for {missed} tokens", plural(session.spend.misses, "request"))
            }
            Reason::NewContent => {
                let new = total(|request| {
                    let uncached = request.tokens.cache_write.saturating_add(request.tokens.input);
                    uncached.saturating_sub(request.missed_tokens)
                });
                format!("{} tokens of results, prompts and instructions", brief::tokens(new))
            }
            Reason::Output => {
                let output = brief::tokens(total(|request| request.tokens.output));
                format!("{output} tokens of calls, replies and thinking")
            }
            Reason::Other => {
                let has = |purpose| session.requests.iter().any(|request| request.purpose == Some(purpose));
                let sorts = [
                    has(Purpose::Compaction).then_some("summaries"),
                    has(Purpose::Advisor).then_some("an advisor"),
                    has(Purpose::Side).then_some("side requests, such as titles"),
                ];
                sorts.into_iter().flatten().collect::<Vec<_>>().join("; ")
            }
        }
    }
}

struct Row {
    reason: Reason,
    usd: Usd,
    evidence: String,
}

/// The reasons that cost anything, the costliest first.
fn rows(session: &Session) -> Vec<Row> {
    let mut rows = Vec::new();
    for reason in Reason::ALL {
        let usd = session.requests.iter().map(|request| reason.part_of(request)).sum();
        if usd != Usd::ZERO {
            rows.push(Row { reason, usd, evidence: reason.evidence(session) });
        }
    }
    rows.sort_by_key(|row| Reverse(row.usd));
    rows
}

/// A sentence on the costliest reason, if the session has a price.
pub fn chief(session: &Session) -> Option<String> {
    let row = rows(session).into_iter().next()?;
    let share = brief::percent(Some(row.usd), session.spend.usd);
    let evidence = if row.evidence.is_empty() { String::new() } else { format!(": {}", row.evidence) };
    Some(format!("The largest part, {share}, went on {}{evidence}.", row.reason.words()))
}

/// `$12.00 (40%)`: what the requests for which `is_counted` holds cost, if there are any.
fn cost_of(session: &Session, is_counted: fn(&Request) -> bool) -> Option<String> {
    let usd = Spend::of(session.requests.iter().copied().filter(|request| is_counted(request))).usd?;
    Some(format!("{} ({})", dollars(usd), brief::percent(Some(usd), session.spend.usd)))
}

fn table(data: Data) -> Table {
    let session = super::subject(data);
    let rows = session.as_ref().map(rows).unwrap_or_default();
    let mut table = Builder::<Row>::new(SPEC.name, "Why it cost that", rows);
    table.text("reason", "", |row| Cell::text(row.reason.key()));
    table.text("", "spent on", |row| Cell::text(row.reason.words()));
    ranking::cost_columns(&mut table, session.as_ref().and_then(|session| session.spend.usd), |row| {
        Some(row.usd)
    });
    table.text("", "because", |row| Cell::text(&row.evidence));
    let Some(session) = session else { return table.finish() };
    let id = session.id;
    table.text("session", "", move |_| Cell::text(id));
    if let Some(cost) = cost_of(&session, Request::has_large_context) {
        table.note(format!(
            "Requests with a context over {} tokens cost {cost}.",
            brief::tokens(LARGE_CONTEXT)
        ));
    }
    if let Some(cost) = cost_of(&session, |request| request.subagent.is_some()) {
        table.note(format!("{} cost {cost}.", plural(count_subagents(&session.requests), "subagent")));
    }
    Table { chart: Some(Chart::Bars), ..table.finish() }
}
