//! `turns`: the costliest prompts, each with all the work that it set off.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use weighbridge_cli::text::{grouped, plural};
use weighbridge_record::Kind;

use crate::key::OTHER;
use crate::settings::Layout;
use crate::table::{Builder, Cell, Fit, Table};
use crate::tables::brief::{self, Clock};
use crate::tables::sessions::count_subagents;
use crate::tables::{Data, Sorting, Spec, ranking};
use crate::tally::{Content, Name, Request, Requests, Session, Spend, seconds_spanned};

/// Rows in a session's story, unless `--limit` says otherwise.
const ROWS_IN_STORY: usize = 8;
/// Rows for people who asked for this table.
const ROWS_ALONE: usize = 20;
/// The most characters that the list of a turn's tools takes, so that it is not cut in the middle.
const TOOLS_WIDTH: usize = 24;

/// The table's entry in the list.
pub const SPEC: Spec = Spec {
    sorting: Sorting::ByRequests,
    ..super::spec("turns", "The costliest prompts, with all the work that each set off", table)
};

/// The work that served one prompt, or that of a session which served none.
#[derive(Default)]
struct Turn<'a> {
    /// The prompt's id. "" for work that served none.
    id: &'a str,
    session: &'a str,
    short_id: &'a str,
    requests: Vec<&'a Request>,
    contents: Vec<&'a Content>,
    spend: Spend,
    /// It stands for all the turns that a limit cut.
    is_rest: bool,
}

impl<'a> Turn<'a> {
    fn of_rest(rest: Vec<Turn<'a>>) -> Self {
        let mut all = Turn { id: OTHER, is_rest: true, ..Turn::default() };
        for turn in rest {
            all.requests.extend(turn.requests);
            all.contents.extend(turn.contents);
        }
        all.spend = Spend::of(all.requests.iter().copied());
        all
    }

    fn calls(&self) -> impl Iterator<Item = &'a Content> {
        self.contents.iter().copied().filter(|content| content.kind == Some(Kind::Call))
    }

    /// `Bash 31, Read 12`: its most called tools, as many as fit.
    fn tools(&self, names: &Requests) -> String {
        let mut by_tool: BTreeMap<&str, u64> = BTreeMap::new();
        for call in self.calls() {
            *by_tool.entry(names.text(call.sort)).or_default() += 1;
        }
        let mut tools: Vec<(&str, u64)> = by_tool.into_iter().collect();
        tools.sort_by_key(|(_, calls)| Reverse(*calls));
        let mut list = String::new();
        for (tool, calls) in tools {
            let separator = if list.is_empty() { "" } else { ", " };
            let part = format!("{separator}{tool} {}", grouped(calls));
            if !list.is_empty() && list.len() + part.len() > TOOLS_WIDTH {
                break;
            }
            list += &part;
        }
        list
    }

    /// The first line of its prompt. What a subagent was told is not that.
    fn first_line(&self) -> Option<Name> {
        let mut own =
            self.contents.iter().filter(|content| content.subagent.is_none() && !self.id.is_empty());
        own.find_map(|content| content.first_line)
    }
}

/// Where a request or a content record belongs.
#[derive(PartialEq, Eq, Hash)]
struct TurnKey {
    session: Option<Name>,
    turn: Option<Name>,
}

/// The turns of `sessions`, the costliest first.
fn turns<'a>(data: Data<'a>, sessions: &[Session<'a>]) -> Vec<Turn<'a>> {
    let mut by_key: IndexMap<TurnKey, Turn> = IndexMap::new();
    for session in sessions {
        for &request in &session.requests {
            let new = || Turn {
                id: data.now.requests.text(request.turn),
                session: session.id,
                short_id: session.short_id,
                ..Turn::default()
            };
            let key = TurnKey { session: request.session, turn: request.turn };
            by_key.entry(key).or_insert_with(new).requests.push(request);
        }
    }
    for content in &data.now.contents.all {
        if let Some(turn) = by_key.get_mut(&TurnKey { session: content.session, turn: content.turn }) {
            turn.contents.push(content);
        }
    }
    let mut turns: Vec<Turn> = by_key.into_values().collect();
    for turn in &mut turns {
        turn.spend = Spend::of(turn.requests.iter().copied());
    }
    turns.sort_by_key(|turn| Reverse(turn.spend.rank()));
    turns
}

/// A column that is empty in the row of the rest.
fn of_turn<'a>(cell: impl Fn(&Turn<'a>) -> Cell) -> impl Fn(&Turn<'a>) -> Cell {
    move |turn| if turn.is_rest { Cell::Empty } else { cell(turn) }
}

fn table(data: Data) -> Table {
    let settings = data.settings;
    let names = &data.now.requests;
    let is_in_story = settings.layout == Layout::OneTable(super::NAME);
    let mut sessions = Session::all(names);
    if is_in_story {
        sessions.truncate(1);
    }
    let mut rows = turns(data, &sessions);
    let whole = Spend::of(sessions.iter().flat_map(|session| session.requests.iter().copied()));
    let prompts = rows.iter().filter(|turn| !turn.id.is_empty()).count() as u64;
    ranking::sort(&mut rows, &settings, |turn| &turn.spend);
    let limit = ranking::limit(&settings, if is_in_story { ROWS_IN_STORY } else { ROWS_ALONE });
    if rows.len() > limit {
        let rest = rows.split_off(limit);
        rows.push(Turn::of_rest(rest));
    }

    let title = format!("The costliest of {}", plural(prompts, "prompt"));
    let mut table =
        Builder::<Turn>::new(SPEC.name, if prompts > 1 { &title } else { "The work, by prompt" }, rows);
    table.text("turn", "", |turn| Cell::text(turn.id));
    table.text("ts", "", of_turn(|turn| brief::timestamp(turn.requests[0].time)));
    table.text("", "when", |turn| match turn.id {
        _ if turn.is_rest => Cell::text(OTHER),
        "" => Cell::text("no prompt"),
        _ => Clock::of(turn.requests[0], names).minute(turn.requests[0].time),
    });
    table.text("session", "", |turn| Cell::text(turn.session));
    if sessions.len() > 1 {
        table.text("", "session", |turn| Cell::text(turn.short_id));
        table.fit(Fit::Whole);
    }
    ranking::cost_columns(&mut table, whole.usd, |turn| turn.spend.usd);
    table.number("seconds", "", of_turn(|turn| Cell::Count(seconds_spanned(&turn.requests))));
    table.number("", "span", of_turn(|turn| Cell::text(brief::duration(seconds_spanned(&turn.requests)))));
    table.number("requests", "reqs", |turn| Cell::Count(turn.spend.requests));
    ranking::peak_columns(&mut table, |turn| &turn.spend);
    table.number("misses", "miss", |turn| Cell::Count(turn.spend.misses));
    table.number("subagents", "agents", |turn| Cell::Count(count_subagents(&turn.requests)));
    table.number("calls", "", |turn| Cell::Count(turn.calls().count() as u64));
    table.text("", "most called", |turn| Cell::text(turn.tools(names)));
    ranking::detail_columns(&mut table, |turn| &turn.spend);
    if settings.shows_text {
        table.text("prompt", "prompt", of_turn(|turn| Cell::text(names.text(turn.first_line()))));
        table.fit(Fit::OwnLine);
    }
    let hint = if settings.shows_text { "" } else { " --show-text adds its first line." };
    table.note(format!("A prompt's row includes the subagents (\"agents\") that it started.{hint}"));
    table.finish()
}
