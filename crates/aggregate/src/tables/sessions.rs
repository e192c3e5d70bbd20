//! `sessions`: the costliest sessions, each with its subagents.

use foldhash::{HashMap, HashSet};
use weighbridge_cli::text::plural;

use super::brief::{self, Clock};
use super::data::Data;
use super::ranking;
use super::spec::{Need, Sorting, Spec};
use crate::key::OTHER;
use crate::table::{Builder, Cell, Chart, Fit, Table};
use crate::tally::{Name, Request, Session, Spend, Tally};

/// Rows in the whole report, unless `--limit` says otherwise.
const ROWS_IN_REPORT: usize = 5;
/// Rows for people who asked for this table.
const ROWS_ALONE: usize = 20;
/// With this, the three columns of names fit beside the short id of a Codex session.
const NAME_FIT: Fit = Fit::AtLeast(6);

/// The table's entry in the list.
pub const SPEC: Spec = Spec {
    help: Some("The costliest sessions"),
    sorting: Sorting::ByRequests,
    ..Spec::new("sessions", &[Need::Requests], table)
};

struct Row<'a> {
    /// `None` in the row for all that a limit cut.
    session: Option<Session<'a>>,
    spend: Spend,
    compactions: u64,
}

impl<'a> Row<'a> {
    fn of(session: Session<'a>) -> Self {
        Row { spend: session.spend, compactions: session.compactions().len() as u64, session: Some(session) }
    }

    fn of_rest(rest: &[Session]) -> Self {
        Row {
            session: None,
            spend: Spend::of(rest.iter().flat_map(|session| session.requests.iter().copied())),
            compactions: rest.iter().map(|session| session.compactions().len() as u64).sum(),
        }
    }
}

/// A column that is empty in the row of the rest.
fn of_session<'a>(cell: impl Fn(&Session<'a>) -> Cell) -> impl Fn(&Row<'a>) -> Cell {
    move |row| row.session.as_ref().map_or(Cell::Empty, &cell)
}

/// Each session's title, by its id. There are none without `--show-text`.
pub fn titles(tally: &Tally) -> HashMap<&str, &str> {
    let titled = tally.contents.all.iter().filter(|content| content.title.is_some());
    titled.map(|content| (tally.requests.text(content.session), tally.requests.text(content.title))).collect()
}

/// The last part of a path, which is what people call a project.
pub fn folder_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}

/// A model's name without its maker's and its date: `claude-haiku-4-5-20251001` is `haiku-4-5`.
fn short_model(model: &str) -> &str {
    const DATE_LENGTH: usize = 8;
    let name = model.strip_prefix("claude-").unwrap_or(model);
    match name.rsplit_once('-') {
        Some((start, end)) if end.len() == DATE_LENGTH && end.parse::<u32>().is_ok() => start,
        _ => name,
    }
}

/// How many subagents made some of `requests`.
pub fn count_subagents(requests: &[&Request]) -> u64 {
    requests.iter().filter_map(|request| request.subagent).collect::<HashSet<Name>>().len() as u64
}

fn table<'a>(data: Data<'a>) -> Table<'a> {
    let settings = data.settings;
    let names = &data.now.requests;
    let mut sessions = Session::all(names);
    let count = sessions.len() as u64;
    ranking::sort(&mut sessions, &settings, |session| &session.spend);
    let limit = if settings.is_whole_report() {
        settings.limit.unwrap_or(ROWS_IN_REPORT)
    } else {
        ranking::limit(&settings, ROWS_ALONE)
    };
    let rest = sessions.split_off(limit.min(sessions.len()));
    let mut rows: Vec<Row> = sessions.into_iter().map(Row::of).collect();
    if !rest.is_empty() {
        rows.push(Row::of_rest(&rest));
    }

    let title = format!("The costliest of {}", plural(count, "session"));
    let mut table = Builder::<Row>::new(SPEC.name, if count == 1 { "The session" } else { &title }, rows);
    table.text("session", "", |row| Cell::text(row.session.as_ref().map_or(OTHER, |session| session.id)));
    table.text("", "session", |row| {
        Cell::text(row.session.as_ref().map_or(OTHER, |session| session.short_id))
    });
    table.fit(Fit::Whole);
    ranking::cost_columns(&mut table, Spend::of(names.all()).usd, |row| row.spend.usd);
    let project = |session: &Session<'a>| session.chief(|request| request.project);
    let model = |session: &Session<'a>| session.chief(|request| request.model);
    table.text("agent", "", of_session(|session| Cell::text(session.chief(|request| request.agent))));
    table.text("project", "", of_session(move |session| Cell::text(project(session))));
    table.text("", "project", of_session(move |session| Cell::text(folder_name(project(session)))));
    table.fit(NAME_FIT);
    table.text("branch", "branch", of_session(|session| Cell::text(session.chief(|request| request.branch))));
    table.fit(NAME_FIT);
    table.text("ts", "", of_session(|session| brief::timestamp(session.first().time)));
    table.text(
        "",
        "start",
        of_session(|session| Clock::of(session.first(), names).day(session.first().time)),
    );
    table.number("seconds", "", of_session(|session| Cell::Count(session.seconds())));
    table.number("", "span", of_session(|session| Cell::text(brief::duration(session.seconds()))));
    table.text("model", "", of_session(move |session| Cell::text(model(session))));
    table.text("", "model", of_session(move |session| Cell::text(short_model(model(session)))));
    table.fit(Fit::AtLeast(11));
    table.number("requests", "reqs", |row| Cell::Count(row.spend.requests));
    table.number("subagents", "", of_session(|session| Cell::Count(count_subagents(&session.requests))));
    ranking::peak_columns(&mut table, |row| &row.spend);
    table.number("compactions", "comp", |row| Cell::Count(row.compactions));
    table.number("misses", "miss", |row| Cell::Count(row.spend.misses));
    ranking::detail_columns(&mut table, |row| &row.spend);
    if settings.shows_text {
        let titles = titles(data.now);
        let title = move |session: &Session| Cell::text(titles.get(session.id).copied().unwrap_or_default());
        table.text("title", "title", of_session(title));
        table.fit(Fit::OwnLine);
    }
    table.note("Requests, peak context in tokens, compactions and cache misses include those of subagents.");
    table.note("`weighbridge --session ID` says why one cost what it did.");
    Table { chart: Some(Chart::SessionCurves), ..table.finish() }
}
