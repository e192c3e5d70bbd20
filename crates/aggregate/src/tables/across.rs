//! `unused-tools` and `hot-files`: the tools and the files behind the scenarios that compare sessions.

use super::data::Data;
use super::spec::{Need, Spec};
use crate::across::LeftOut;
use crate::across::hot_files::{self, HOT_SESSIONS, HotFile, KEPT_TOKENS};
use crate::across::unused_tools::{self, Unused};
use crate::table::{Builder, Cell, Table};
use crate::tally::parts::{TELLING_SESSIONS, sort_name};
use weighbridge_cli::text::grouped;
use weighbridge_record::Stage;

/// The entry of `unused-tools` in the list.
pub const UNUSED: Spec = Spec {
    help: Some("Tools, MCP servers and skills that were paid for and never used"),
    ..Spec::new("unused-tools", &[], unused_table)
};

/// The entry of `hot-files` in the list.
pub const HOT_FILES: Spec = Spec {
    help: Some("Files that session after session reads and does not change"),
    ..Spec::new("hot-files", &[Need::Stage(Stage::Classify)], hot_files_table)
};

/// People see this many rows, unless `--limit` says otherwise. Programs get them all.
const ROWS: usize = 15;

/// A table of the first rows of `found`, with a note on whatever it lacks.
fn start<'a, T: Send + Sync + 'a>(
    data: Data<'a>,
    spec: &Spec,
    title: &str,
    found: Result<Vec<T>, LeftOut>,
) -> Builder<'a, T> {
    let limit = data.settings.limit.or(data.settings.format.is_for_people().then_some(ROWS));
    let mut note = found.as_ref().err().map(|cause| format!("{cause}."));
    let mut rows = found.unwrap_or_default();
    if let Some(limit) = limit.filter(|&limit| limit < rows.len()) {
        note = Some(format!("There are {} more; --limit shows them.", grouped((rows.len() - limit) as u64)));
        rows.truncate(limit);
    }
    let mut table = Builder::<T>::new(spec.name, title, rows);
    table.if_empty(note.as_deref().unwrap_or("Nothing of the sort was found."));
    note.into_iter().for_each(|note| table.note(note));
    table
}

fn unused_table(data: Data) -> Table {
    let bill = data.total().usd;
    let mut table: Builder<Unused> =
        start(data, &UNUSED, "Paid for and never used", unused_tools::all(data.now));
    table.text("what", "what", |row| Cell::text(sort_name(row.part.sort).unwrap_or_default()));
    table.text("name", "name", |row| Cell::text(row.part.name));
    table.number("usd", "cost", |row| Cell::Usd(row.part.standing.usd));
    table.number("usd_pct", "of bill", move |row| Cell::share_of_bill(row.part.standing.usd, bill));
    table.number("net_low_usd", "", |row| Cell::Usd(row.low_usd()));
    table.number("advised", "", |row| Cell::Flag(row.is_advised()));
    table.text("action", "", |row| Cell::text(row.action()));
    table.text("", "turn off with", |row| {
        Cell::text(if row.is_advised() { row.setting() } else { "too few sessions".into() })
    });
    table.note(format!(
        "Removal is advised after {TELLING_SESSIONS} sessions without a use. Tools that the agent needs, deferred tools, which cost nothing, and the skills of a plugin that is in use are not listed."
    ));
    table.finish()
}

fn hot_files_table(data: Data) -> Table {
    let title = "Files that session after session reads";
    let usd = move |usd| if data.total().priced().is_some() { Cell::Usd(usd) } else { Cell::Empty };
    let mut table: Builder<HotFile> = start(data, &HOT_FILES, title, hot_files::all(data.now));
    table.text("file", "file", |row| Cell::text(row.path));
    table.number("sessions", "sessions", |row| Cell::Count(row.sessions));
    table.number("sessions_edited", "edited in", |row| Cell::Count(row.sessions_edited));
    table.number("calls", "", |row| Cell::Count(row.saving.calls));
    table.number("tokens", "tokens", |row| Cell::Count(row.tokens));
    table.number("usd", "cost", move |row| usd(row.saving.usd));
    table.number("net_low_usd", "low", move |row| usd(row.saving.low()));
    table.number("net_usd", "net", move |row| usd(row.saving.net_usd));
    table.number("net_high_usd", "high", move |row| usd(row.saving.high()));
    table.note(format!(
        "A file is listed if {HOT_SESSIONS} sessions or more each read over {kept} tokens of it and did not edit it. Sessions, tokens (each) and cost are theirs: one that edits a file had to read it. At the high end each reads only {kept} tokens, once the file is split. Net assumes half of that saving, and low a quarter, on whole reads alone.",
        kept = grouped(KEPT_TOKENS)
    ));
    table.finish()
}
