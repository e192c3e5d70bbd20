//! `savings`: each scenario's claim, reach, gross and net. And `sweep`: shunt at other thresholds.

use std::cmp::Reverse;

use weighbridge_cli::text::plural;
use weighbridge_record::{Saving, Usd, scenario};

use super::Data;
use crate::table::{Builder, Cell, Table, dollars};
use crate::tally::{Count, Tally};

/// What Spotify says one delegation takes.
const WAIT_SECONDS: [u64; 2] = [10, 30];

pub struct Row {
    pub name: String,
    pub claim: String,
    pub assumes: String,
    pub saving: Saving<'static>,
    pub is_comparison: bool,
}

/// The savers, best first, and then the comparisons.
pub fn rows(tally: &Tally) -> Vec<Row> {
    let is_known = |name: &&str| !(tally.classified.is_missing() && scenario::NEED_CLASSIFY.contains(name));
    let mut names: Vec<&str> =
        scenario::SAVERS.into_iter().chain(scenario::COMPARISONS).filter(is_known).collect();
    let own: Vec<&str> =
        tally.words.keys().map(String::as_str).filter(|name| !names.contains(name)).collect();
    names.extend(own);
    let row = |name: &str| {
        let (claim, assumes) = tally
            .words
            .get(name)
            .map(|words| (words.claim.clone(), words.assumes.clone()))
            .unwrap_or_default();
        Row {
            name: name.into(),
            claim,
            assumes,
            saving: tally.total.saving(name),
            is_comparison: scenario::COMPARISONS.contains(&name),
        }
    };
    let mut rows: Vec<Row> = names.into_iter().map(row).collect();
    rows.sort_by_key(|row| {
        (
            row.is_comparison,
            (!row.is_comparison).then_some(Reverse((row.saving.net_usd, row.saving.saved_chars))),
        )
    });
    rows
}

fn saving_columns<'a, T: 'a>(data: Data<'a>, table: &mut Builder<'a, T>, of: fn(&T) -> &Saving<'static>) {
    let (bill, chars) = (data.total().usd, data.total()[Count::Chars]);
    let usd = move |usd| if data.total().priced().is_some() { Cell::Usd(usd) } else { Cell::Empty };
    table.number("calls", "calls", move |row| Cell::Count(of(row).calls));
    table.number("usd", "", move |row| usd(of(row).usd));
    table.number("usd_pct", "reach", move |row| Cell::share_of_bill(of(row).usd, bill));
    table.number("saved_usd", "gross", move |row| usd(of(row).saved_usd));
    table.number("saved_pct", "of bill", move |row| Cell::share_of_bill(of(row).saved_usd, bill));
    table.number("net_usd", "net", move |row| usd(of(row).net_usd));
    table.number("net_pct", "of bill", move |row| Cell::share_of_bill(of(row).net_usd, bill));
    let title = |title| if data.before.is_some() { "" } else { title };
    table.number("chars", "", move |row| Cell::Count(of(row).chars));
    table.number("chars_pct", title("char reach"), move |row| Cell::share(of(row).chars, chars));
    table.number("saved_chars", "", move |row| Cell::Count(of(row).saved_chars));
    table.number("saved_chars_pct", title("saved"), move |row| Cell::share(of(row).saved_chars, chars));
}

fn duration(seconds: u64) -> String {
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", (seconds + 30) / 60),
        _ => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

fn shunt_notes(data: Data) -> Vec<String> {
    let (total, mut notes) = (data.total(), Vec::new());
    let (shunt, unknown) = (total.saving(scenario::SHUNT), total.saving(scenario::SHUNT_UNKNOWN));
    let amount = |usd: Option<Usd>| dollars(usd.unwrap_or_default());
    if shunt.requests_usd.is_some() {
        let [low, high] = scenario::SHUNT_CLAIMS.map(|rate| rate * 100.0);
        notes.push(format!(
            "shunt's net is its gross less {} on files edited later, {} of extra requests and {} for the worker. Over its claimed {low:.0} to {high:.0}% the net runs from {} to {}.",
            amount(shunt.edited_usd), amount(shunt.requests_usd), amount(shunt.worker_usd), amount(shunt.net_low_usd), amount(shunt.net_high_usd)
        ));
    }
    if shunt.calls > 0 {
        let [least, most] = WAIT_SECONDS.map(|seconds| duration(shunt.calls.saturating_mul(seconds)));
        notes.push(format!(
            "Its {} would add {least} to {most} of waiting.",
            plural(shunt.calls, "delegation")
        ));
    }
    if unknown.calls > 0 {
        notes.push(format!(
            "For {} the transcript does not show the file's length; the shunt-unknown row shows what blocking them all would add.",
            plural(unknown.calls, "read")
        ));
    }
    if total[Count::BlockedCalls] > 0 {
        let blocked = plural(total[Count::BlockedCalls], "call");
        notes.push(format!(
            "shunt, or a hook like it, already blocked {blocked}; those are in the bill and not in its row."
        ));
    }
    notes
}

pub fn table(data: Data) -> Table {
    let rows = rows(data.now);
    let mut notes = vec![
        "These are models of a past that did not happen. They overlap, so never add them up. Reach is the share of the bill, or of all characters, that a scenario touches.".into(),
    ];
    notes.extend(shunt_notes(data));
    notes.extend(
        rows.iter().filter(|row| !row.assumes.is_empty()).map(|row| format!("{}: {}", row.name, row.assumes)),
    );
    if data.now.classified.is_missing() {
        notes.push(format!("Put classify before intercept to see {}.", scenario::NEED_CLASSIFY.join(", ")));
    }
    let mut table = Builder::<Row>::new("savings", "What each saver would save", rows);
    table.text("scenario", "scenario", |row| Cell::text(&row.name));
    table.text("claim", "claim", |row| Cell::text(&row.claim));
    saving_columns(data, &mut table, |row| &row.saving);
    if let Some(before) = data.before.filter(|before| !before.intercepted.is_missing()) {
        table.number("net_usd_before", "net before", |row| Cell::Usd(before.total.saving(&row.name).net_usd));
    }
    let usd =
        |of: fn(&Saving) -> Option<Usd>| move |row: &Row| of(&row.saving).map_or(Cell::Empty, Cell::Usd);
    table.number("edited_usd", "", usd(|saving| saving.edited_usd));
    table.number("requests_usd", "", usd(|saving| saving.requests_usd));
    table.number("worker_usd", "", usd(|saving| saving.worker_usd));
    table.number("net_low_usd", "", usd(|saving| saving.net_low_usd));
    table.number("net_high_usd", "", usd(|saving| saving.net_high_usd));
    for (key, seconds) in ["wait_low_seconds", "wait_high_seconds"].into_iter().zip(WAIT_SECONDS) {
        let wait = move |row: &Row| row.saving.requests_usd.map(|_| row.saving.calls.saturating_mul(seconds));
        table.number(key, "", move |row| wait(row).map_or(Cell::Empty, Cell::Count));
    }
    table.text("assumes", "", |row| Cell::text(&row.assumes));
    Table { notes, ..table.table }
}

/// shunt's saving by threshold, in order.
pub fn thresholds(tally: &Tally) -> Vec<(u64, Saving<'static>)> {
    let sweep = tally
        .total
        .extras()
        .sweep
        .0
        .iter()
        .filter_map(|(lines, saving)| Some((lines.parse().ok()?, saving.clone())));
    let mut rows: Vec<(u64, Saving)> = sweep.collect();
    rows.sort_by_key(|row| row.0);
    rows
}

/// Of equal nets, the higher threshold costs less waiting.
pub fn best_threshold(tally: &Tally) -> Option<(u64, Usd)> {
    let best =
        thresholds(tally).into_iter().map(|(lines, saving)| (lines, saving.net_usd)).max_by_key(|row| row.1);
    best.filter(|_| tally.total.usd > Usd::ZERO)
}

pub fn sweep(data: Data) -> Table {
    let best = best_threshold(data.now);
    let mut table = Builder::<(u64, Saving)>::new("sweep", "shunt at other thresholds", thresholds(data.now));
    table.number("min_lines", "over lines", |row| Cell::Count(row.0));
    saving_columns(data, &mut table, |row| &row.1);
    let is_best = move |row: &(u64, Saving)| best.is_some_and(|best| best.0 == row.0);
    table.text("best", "", move |row| Cell::Flag(is_best(row)));
    table.text("", " ", move |row| Cell::text(if is_best(row) { "best" } else { "" }));
    if best.is_some_and(|(_, net)| net <= Usd::ZERO) {
        table.table.notes.push("Even the best of these saves nothing.".into());
    }
    table.table
}
