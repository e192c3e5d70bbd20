//! `advice`: the changes to make, and `compaction`: the sweep of windows behind one of them.

use weighbridge_cli::text::{grouped, plural};
use weighbridge_record::{Evidence, Stage, Usd, scenario};

use super::TABLES;
use super::data::Data;
use super::spec::{Need, Spec};
use crate::advice::window::{self, Window};
use crate::advice::{self, Advice, Change, Estimate};
use crate::numbers::dollars;
use crate::scenarios;
use crate::table::{Builder, Cell, Table};

const NEEDS: &[Need] = &[Need::Stage(Stage::Intercept)];

/// The entry of the recommended changes in the list.
pub const SPEC: Spec = Spec { headline: Some(headline), ..Spec::new("advice", NEEDS, changes) };
/// The entry of the sweep.
pub const COMPACTION: Spec = Spec { goes_with: Some(SPEC.name), ..Spec::new("compaction", NEEDS, sweep) };

/// The name of the row that stands for the recommended settings together.
const TOGETHER: &str = "together";

struct Row {
    name: String,
    saving: Estimate,
    evidence: Option<Evidence>,
    action: String,
    compactions: Option<u64>,
    /// The snippet for settings.json, if the row is of settings.
    settings: Option<String>,
}

fn headline(data: Data) -> String {
    let advice = advice::of(data.now);
    let done = advice.in_force().map(|setting| format!(" {} seems done: {}.", setting.name, setting.words));
    best_in_words(data, &advice) + &done.collect::<String>()
}

fn best_in_words(data: Data, advice: &Advice) -> String {
    let Some(best) = advice.changes.first() else {
        return format!("No change is recommended: {}.", advice::why_none(data.now));
    };
    let bill = dollars(data.total().usd);
    match &advice.together {
        Some(together) if together.saving.low > best.saving.low => {
            format!("The recommended settings together would have saved {} of {bill}.", together.saving)
        }
        _ => {
            let left = if advice.in_force().next().is_some() { " left to make" } else { "" };
            format!("The best change{left}, {}, would have saved {} of {bill}.", best.name, best.saving)
        }
    }
}

fn rows(advice: &Advice) -> Vec<Row> {
    let changes = advice.changes.iter().map(|change| Row {
        name: change.name.clone(),
        saving: change.saving,
        evidence: Some(change.evidence),
        action: change.action.clone(),
        compactions: change.compactions,
        settings: change.settings.clone(),
    });
    let together = advice.together.iter().map(|together| Row {
        name: TOGETHER.into(),
        saving: together.saving,
        evidence: None,
        action: format!("All of {}", together.names.join(", ")),
        compactions: None,
        settings: advice.settings.clone(),
    });
    changes.chain(together).collect()
}

fn meaning(evidence: Evidence) -> &'static str {
    match evidence {
        Evidence::Verified => {
            "the arithmetic matched Claude Code's bill on a fixed conversation, which says nothing about the quality of the work"
        }
        Evidence::Replayed => "results were put through the saver's own program",
        Evidence::Modelled => "worked out from your transcripts, on assumptions that --table savings lists",
        Evidence::Claimed => "the saver's own word",
    }
}

/// What to do, and where to find every name that the action leaves out.
fn instruction(change: &Change) -> String {
    let name = &change.name;
    let words = format!("{name}: {}", change.instruction());
    let has_table = TABLES.iter().any(|table| table.name == name);
    if has_table { format!("{words} See --table {name}.") } else { words }
}

fn notes(advice: &Advice) -> Vec<String> {
    // A column would cut these short.
    let mut notes: Vec<String> = advice.changes.iter().map(instruction).collect();
    if let Some(settings) = &advice.settings {
        notes.push(format!("Merge into ~/.claude/settings.json: {settings}"));
    }
    for setting in &advice.passed_over {
        notes.push(format!("{} is not recommended: {}.", setting.name, setting.words));
    }
    if advice.changes.len() > 1 {
        notes.push("Each figure is for that change alone. They overlap, so never add them up.".into());
    }
    if let Some(together) = &advice.together {
        notes.push(format!("Together is one simulation of {}.", together.names.join(" with ")));
    }
    for change in &advice.changes {
        let note = format!("{}: {}.", change.evidence.name(), meaning(change.evidence));
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    notes
}

fn estimate_columns<'a, T: Send + Sync + 'a>(table: &mut Builder<'a, T>, bill: Usd, of: fn(&T) -> Estimate) {
    table.number("net_usd", "saving", move |row| Cell::Usd(of(row).net));
    table.number("net_pct", "of bill", move |row| Cell::share_of_bill(of(row).net, bill));
    table.number("net_low_usd", "low end", move |row| Cell::Usd(of(row).low));
    table.number("net_high_usd", "high end", move |row| Cell::Usd(of(row).high));
}

fn changes(data: Data) -> Table {
    let advice = advice::of(data.now);
    let mut table = Builder::<Row>::new(SPEC.name, "What to change", rows(&advice));
    table.text("scenario", "change", |row| Cell::text(&row.name));
    estimate_columns(&mut table, data.total().usd, |row| row.saving);
    table.text("evidence", "evidence", |row| Cell::text(row.evidence.map_or("", Evidence::name)));
    table.text("action", "", |row| Cell::text(&row.action));
    table.number("compactions", "", |row| row.compactions.map_or(Cell::Empty, Cell::Count));
    table.text("settings", "", |row| row.settings.as_ref().map_or(Cell::Empty, Cell::text));
    let notes = [notes(&advice), scenarios::left_out(data.now)].concat();
    Table { notes, ..table.finish() }
}

fn why_no_window<'a>(data: Data, advice: &'a Advice) -> &'a str {
    match advice.passed_over.iter().find(|setting| setting.name == scenario::COMPACT_EARLIER) {
        Some(setting) => &setting.words,
        None => advice::obstacle(data.now).unwrap_or("none would clearly have saved more than a few dollars"),
    }
}

fn sweep(data: Data) -> Table {
    let worlds = data.total().simulated().map(|simulated| &simulated.worlds);
    let mut rows = worlds.map(window::sweep).unwrap_or_default();
    if rows.iter().all(|row| row.outcome.compactions == 0 && row.outcome.net_usd == Usd::ZERO) {
        rows.clear();
    }
    let advice = advice::of(data.now);
    let mut table = Builder::<Window>::new(COMPACTION.name, "Compacting earlier, by autoCompactWindow", rows);
    table.number("window", "window", |row| Cell::Count(row.tokens));
    let bill = scenarios::bill_for(data.now, scenario::COMPACT_EARLIER);
    estimate_columns(&mut table, bill, |row| Estimate::of(&row.saving()));
    table.number("compactions", "more compactions", |row| Cell::Count(row.outcome.compactions));
    let has_cramped = worlds.is_some_and(|worlds| !window::sweep(worlds).iter().all(Window::is_offered));
    table
        .number("too_small", if has_cramped { "too small" } else { "" }, |row| Cell::Flag(!row.is_offered()));
    let recommended = advice.window.map(|window| window.tokens);
    table.number("recommended", "recommended", move |row| Cell::Flag(recommended == Some(row.tokens)));
    table.if_empty(match worlds {
        Some(_) => "No request was large enough for any of the windows to compact it.",
        None => "It is for Claude Code's autoCompactWindow, and no priced request here is Claude Code's.",
    });
    if let Some(window) = advice.window {
        let is_pinned = worlds.is_some_and(|worlds| worlds.chosen_window.is_some());
        let reason = if is_pinned {
            "the window that --compact-window named"
        } else {
            "the largest window that gets four fifths of the best low end"
        };
        let more = plural(window.outcome.compactions, "more compaction");
        table.note(format!("{} is {reason}. It means {more}.", grouped(window.tokens)));
    } else {
        table.note(format!("No window is recommended: {}.", why_no_window(data, &advice)));
    }
    table.note("Each summary loses detail, and that cost is not counted.");
    table.finish()
}
