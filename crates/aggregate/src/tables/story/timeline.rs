//! `timeline`: how a session's context grew, with its compactions and cache misses.

use std::cmp::Reverse;

use indexmap::IndexMap;
use weighbridge_cli::text::{grouped, plural};
use weighbridge_record::{Miss, Usd};

use super::events::{self, Event};
use crate::misses;
use crate::numbers::dollars;
use crate::settings::Format;
use crate::table::{Builder, Cell, Chart, Table};
use crate::tables::brief::{self, Clock};
use crate::tables::{Data, Sorting, Spec, ranking};
use crate::tally::{Compaction, Request, Session, Spend};

/// Compactions and misses that get a row for people, unless `--limit` says otherwise.
const EVENTS: usize = 24;
/// A wait of this long is shown beside a miss of unknown cause. No cache is known to expire sooner.
const BREAK_SECONDS: u64 = 300;
/// The characters of the bar that stands for the largest context.
const BAR_WIDTH: u64 = 10;

/// The table's entry in the list.
pub const SPEC: Spec = Spec {
    headline: Some(super::headline),
    choice: Some(super::choice),
    // The story ends with the table of turns.
    sorting: Sorting::ByRequests,
    ..super::spec(super::NAME, "One session's story: its growth, compactions and cache misses", table)
};

/// An event, and the requests from it up to the next row's.
struct Row<'a> {
    event: Event,
    event_usd: Option<Usd>,
    request: &'a Request,
    /// The event is in another window than the one whose size is shown.
    is_of_subagent: bool,
    /// The main thread's first context in these requests, or else its latest before them.
    context_tokens: Option<u64>,
    spend: Spend,
}

impl Row<'_> {
    fn compaction(&self) -> Option<&Compaction> {
        match &self.event {
            Event::Compaction(compaction) => Some(compaction),
            _ => None,
        }
    }

    fn words(&self) -> String {
        let what = match &self.event {
            Event::Start => "start".into(),
            Event::Growth => "grew".into(),
            Event::End => "end".into(),
            Event::Compaction(compaction) => {
                let size = |word, tokens: Option<u64>| {
                    tokens.map(|tokens| format!(" {word} {}", brief::tokens(tokens))).unwrap_or_default()
                };
                format!(
                    "compacted{}{}",
                    size("from", compaction.before_tokens),
                    size("to", compaction.after_tokens)
                )
            }
            Event::Miss(miss) => match self.request.idle_seconds {
                Some(idle) if *miss == Miss::Expired || (*miss == Miss::Unknown && idle >= BREAK_SECONDS) => {
                    format!("miss: {}, idle {}", misses::cause(*miss), brief::duration(idle))
                }
                _ => format!("miss: {}", misses::cause(*miss)),
            },
        };
        if self.is_of_subagent { format!("subagent {what}") } else { what }
    }
}

fn rows<'a>(session: &Session<'a>, shown: impl DoubleEndedIterator<Item = (usize, Event)>) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    let mut end = session.requests.len();
    for (position, event) in shown.rev() {
        let stretch = &session.requests[position..end];
        let is_main = |request: &&&Request| session.is_in_main_thread(request);
        let main =
            stretch.iter().find(is_main).or_else(|| session.requests[..position].iter().rfind(is_main));
        rows.push(Row {
            event_usd: events::cost(session, position, &event),
            event,
            request: stretch[0],
            is_of_subagent: stretch[0].subagent.is_some() && stretch[0].subagent != session.stand_in,
            context_tokens: main.map(|request| request.context_tokens),
            spend: Spend::of(stretch.iter().copied()),
        });
        end = position;
    }
    rows.reverse();
    rows
}

/// One note for each cause of the session's misses, the costliest first.
fn notes_on_misses(session: &Session) -> Vec<String> {
    let mut by_cause: IndexMap<Miss, Vec<&Request>> = IndexMap::new();
    for request in &session.requests {
        if let Some(miss) = request.miss {
            by_cause.entry(miss).or_default().push(request);
        }
    }
    let mut causes: Vec<(Miss, Spend)> =
        by_cause.into_iter().map(|(miss, own)| (miss, Spend::of(own))).collect();
    causes.sort_by_key(|(_, spend)| Reverse(spend.miss_usd));
    let note = |(miss, spend): (Miss, Spend)| {
        let count =
            if spend.misses == 1 { "1 miss".into() } else { format!("{} misses", grouped(spend.misses)) };
        let cost = spend.usd.map(|_| format!(", {}", dollars(spend.miss_usd))).unwrap_or_default();
        format!(
            "{count}{cost}: {}. {}",
            misses::cause(miss),
            misses::remedy(miss, session.requests.iter().copied())
        )
    };
    causes.into_iter().map(note).collect()
}

fn table(data: Data) -> Table {
    let names = &data.now.requests;
    let limit = ranking::limit(&data.settings, EVENTS);
    let mut all_rows = Vec::new();
    let mut notes = vec![
        "Size is the main thread's. A row's requests run up to the next row; its event caused \"extra\"."
            .to_owned(),
    ];
    let mut peak = 1;
    if let Some(session) = super::subject(data) {
        if session.stand_in.is_some() {
            notes.push(
                "The main thread has no request here, so the costliest subagent stands in for it.".into(),
            );
        }
        let events = events::choose(&session, limit);
        if events.left_out > 0 {
            let count = plural(events.left_out as u64, "smaller event");
            notes.push(format!("Left out: {count}. --limit {} shows all.", limit + events.left_out));
        }
        notes.extend(notes_on_misses(&session));
        peak = session.main_thread().map(|request| request.context_tokens).fold(peak, u64::max);
        all_rows = rows(&session, events.shown.into_iter());
    }

    let count = |count: Option<u64>| count.map_or(Cell::Empty, Cell::Count);
    let mut table = Builder::<Row>::new(SPEC.name, "How the context grew", all_rows);
    table.text("ts", "", |row| brief::timestamp(row.request.time));
    table.text("", "when", |row| Clock::of(row.request, names).minute(row.request.time));
    table.number("context_tokens", "", move |row| count(row.context_tokens));
    table.number("", "size", |row| Cell::text(row.context_tokens.map(brief::tokens).unwrap_or_default()));
    // A page has the chart instead of these bars.
    let bars_title = if data.settings.format == Format::Html { "" } else { "context" };
    table.text("", bars_title, move |row| {
        let length = row.context_tokens.unwrap_or(0).saturating_mul(BAR_WIDTH).div_ceil(peak);
        Cell::text("█".repeat(length as usize))
    });
    table.text("event", "", |row| Cell::text(row.event.key()));
    table.text("", "event", |row| Cell::text(row.words()));
    table.number("event_usd", "extra", |row| row.event_usd.map_or(Cell::Empty, Cell::Usd));
    table.number("requests", "reqs", |row| Cell::Count(row.spend.requests));
    table.number("usd", "cost", |row| row.spend.usd.map_or(Cell::Empty, Cell::Usd));
    table.number("", "each", |row| {
        row.spend.usd.map_or(Cell::Empty, |usd| Cell::Usd(usd.scaled(1.0 / row.spend.requests as f64)))
    });
    table.text("miss", "", |row| Cell::text(row.request.miss.map_or("", Miss::name)));
    table.number("missed_tokens", "", move |row| count(row.request.miss.map(|_| row.request.missed_tokens)));
    table.number("idle_seconds", "", move |row| count(row.request.idle_seconds));
    table.number("before_tokens", "", move |row| {
        count(row.compaction().and_then(|event| event.before_tokens))
    });
    table.number("after_tokens", "", move |row| count(row.compaction().and_then(|event| event.after_tokens)));
    table.number("misses", "", |row| Cell::Count(row.spend.misses));
    ranking::detail_columns(&mut table, |row| &row.spend);
    table.text("session", "", |row| Cell::text(names.text(row.request.session)));
    table.text("subagent", "", |row| Cell::text(names.text(row.request.subagent)));
    notes.into_iter().for_each(|note| table.note(note));
    Table { chart: Some(Chart::Context), ..table.finish() }
}
