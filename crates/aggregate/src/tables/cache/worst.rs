//! `worst-misses`: the costliest cache misses, and where to find each.

use std::cmp::Reverse;

use weighbridge_record::Miss;

use super::part;
use crate::misses::cause;
use crate::table::{Builder, Cell, Table};
use crate::tables::brief::{Clock, duration, timestamp};
use crate::tables::{Data, Spec};
use crate::tally::{Name, Request, Session};

/// The table's entry in the list.
pub const SPEC: Spec = part("worst-misses", table);

/// Misses to list, unless `--limit` says otherwise.
const ROWS: usize = 5;

struct Row<'a> {
    miss: Miss,
    request: &'a Request,
    /// As much of its session's id as `--session` needs.
    short_session: &'a str,
}

fn table(data: Data) -> Table {
    let requests = &data.now.requests;
    let mut rows = Vec::new();
    for session in Session::all(requests) {
        for &request in &session.requests {
            rows.extend(request.miss.map(|miss| Row { miss, request, short_session: session.short_id }));
        }
    }
    rows.sort_by_key(|row| Reverse((row.request.miss_usd, row.request.missed_tokens)));
    rows.truncate(data.settings.limit.unwrap_or(ROWS));

    let text =
        |name: fn(&Request) -> Option<Name>| move |row: &Row| Cell::text(requests.text(name(row.request)));
    let mut table = Builder::<Row>::new(SPEC.name, "The costliest misses", rows);
    table.text("", "when", |row| Clock::of(row.request, requests).minute(row.request.time));
    table.text("", "session", |row| Cell::text(row.short_session));
    table.text("miss", "", |row| Cell::text(row.miss.name()));
    table.text("", "cause", |row| Cell::text(cause(row.miss)));
    table.number("", "idle", |row| Cell::text(row.request.idle_seconds.map(duration).unwrap_or_default()));
    table.number("idle_seconds", "", |row| row.request.idle_seconds.map_or(Cell::Empty, Cell::Count));
    table.number("cache_ttl", "", |row| row.request.cache_ttl.map_or(Cell::Empty, Cell::Count));
    table.number("missed_tokens", "tokens missed", |row| Cell::Count(row.request.missed_tokens));
    table.number("miss_usd", "extra cost", |row| match row.request.usd {
        Some(_) => Cell::Usd(row.request.miss_usd),
        None => Cell::Empty,
    });
    table.text("model", "", text(|request| request.model));
    table.text("project", "", text(|request| request.project));
    table.text("session", "", text(|request| request.session));
    table.text("subagent", "", text(|request| request.subagent));
    table.text("ts", "", |row| timestamp(row.request.time));
    table.if_empty("No request missed the cache.");
    table.note("`weighbridge --session ID` shows what led to each.");
    table.finish()
}
