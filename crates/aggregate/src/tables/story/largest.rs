//! `largest`: the largest things that entered a session's context, and what keeping them there cost.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use weighbridge_record::{Kind, Usd};

use crate::table::{Builder, Cell, Table};
use crate::tables::brief::{self, Clock};
use crate::tables::{Data, Spec};
use crate::tally::{Content, Requests, Session};

/// Rows, unless `--limit` says otherwise.
const ROWS: usize = 8;
/// How many sorts of content the note names.
const SORTS: usize = 6;

/// The table's entry in the list.
pub const SPEC: Spec = Spec {
    choice: Some(super::choice),
    ..super::spec("largest", "The largest things that entered one session's context", table)
};

/// A sort of content in the reader's words. A call goes by its tool.
fn sort_in_words<'a>(content: &Content, names: &'a Requests) -> &'a str {
    match content.kind {
        Some(Kind::Baseline) => "system prompt and tools",
        Some(Kind::Injected) => "text added by the agent",
        Some(Kind::Earlier) => "earlier history",
        _ => names.text(content.sort),
    }
}

fn words(content: &Content, names: &Requests) -> String {
    let owner = if content.subagent.is_some() { "subagent: " } else { "" };
    let sort = sort_in_words(content, names);
    match (content.kind, names.text(content.detail)) {
        (_, "") => format!("{owner}{sort}"),
        (Some(Kind::Call), detail) => format!("{owner}{sort} {detail}"),
        (_, detail) => format!("{owner}{sort} ({detail})"),
    }
}

/// Names the sorts of content that cost most. Many small things often outweigh the largest.
fn note_on_sorts(data: Data, session: &Session) -> Option<String> {
    let mut by_sort: BTreeMap<&str, Usd> = BTreeMap::new();
    for content in super::contents_of(data, session) {
        *by_sort.entry(sort_in_words(content, &data.now.requests)).or_default() +=
            content.usd.unwrap_or_default();
    }
    let whole: Usd = by_sort.values().copied().sum();
    let mut sorts: Vec<(&str, Usd)> = by_sort.into_iter().filter(|(_, usd)| *usd > Usd::ZERO).collect();
    sorts.sort_by_key(|(_, usd)| Reverse(*usd));
    let part = |(sort, usd): &(&str, Usd)| format!("{sort} {}", brief::percent(Some(*usd), Some(whole)));
    let parts: Vec<String> = sorts.iter().take(SORTS).map(part).collect();
    (!parts.is_empty()).then(|| format!("The session's cost by content: {}.", parts.join(", ")))
}

/// The clock of the session's last request up to `content`, since a session can outlast a change of clocks.
fn clock_at(content: &Content, session: &Session, names: &Requests) -> Clock {
    let count = session.requests.partition_point(|request| request.time <= content.time);
    Clock::of(session.requests[count.saturating_sub(1)], names)
}

struct Row<'a> {
    content: &'a Content,
    clock: Clock,
}

fn rows<'a>(data: Data<'a>, session: &Session) -> Vec<Row<'a>> {
    let is_thing = |content: &&Content| content.tokens > 0 && content.kind != Some(Kind::Unlogged);
    let mut things: Vec<&Content> = super::contents_of(data, session).filter(is_thing).collect();
    things.sort_by_key(|content| Reverse((content.tokens, content.usd)));
    things.truncate(data.settings.limit.unwrap_or(ROWS));
    things
        .into_iter()
        .map(|content| Row { content, clock: clock_at(content, session, &data.now.requests) })
        .collect()
}

fn table(data: Data) -> Table {
    let names = &data.now.requests;
    let session = super::subject(data);
    let rows = session.as_ref().map(|session| rows(data, session)).unwrap_or_default();
    let mut table = Builder::<Row>::new(SPEC.name, "The largest things that entered", rows);
    table.text("ts", "", |row| brief::timestamp(row.content.time));
    table.text("", "when", |row| row.clock.minute(row.content.time));
    table.text("kind", "", |row| Cell::text(row.content.kind.map_or("", Kind::name)));
    table.text("name", "what", |row| Cell::text(words(row.content, names)));
    table.number("tokens", "tokens", |row| Cell::Count(row.content.tokens));
    table.number("rereads", "rereads", |row| Cell::Count(row.content.rereads));
    table.number("usd", "cost", |row| row.content.usd.map_or(Cell::Empty, Cell::Usd));
    table.text("turn", "", |row| Cell::text(names.text(row.content.turn)));
    table.text("session", "", |row| Cell::text(names.text(row.content.session)));
    table.text("subagent", "", |row| Cell::text(names.text(row.content.subagent)));
    if let Some(note) = session.and_then(|session| note_on_sorts(data, &session)) {
        table.note(note);
    }
    table.finish()
}
