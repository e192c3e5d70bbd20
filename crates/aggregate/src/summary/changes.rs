//! The recommended changes in plain words.

use serde_json::{Map, Value};
use weighbridge_record::{Evidence, Stage, Usd, scenario};

use super::passage::{Passage, Style};
use crate::advice::{self, Advice, Change, Estimate, Together};
use crate::notes::{drift, is_idle};
use crate::numbers::{dollars, percent_of};
use crate::scenarios;
use crate::tables::brief;
use crate::tally::Tally;

/// More changes than this are seldom made, and push shunt's verdict off the first screen.
const CHANGES_SHOWN: usize = 3;
const SNIPPET_LINES: usize = 3;

/// A heading, and under it the changes, or why there are none.
pub fn passages(tally: &Tally) -> Vec<Passage> {
    let advice = advice::of(tally);
    if advice.changes.is_empty() {
        let mut passages = vec![Passage::new(Style::Heading, "What to change")];
        passages.extend(already_made(&advice));
        passages.push(Passage::new(Style::Plain, &why_none(tally, &advice)));
        return passages;
    }
    let bill = tally.total.usd;
    let shown = &advice.changes[..advice.changes.len().min(CHANGES_SHOWN)];
    let mut passages = vec![Passage::new(Style::Heading, &heading(&advice))];
    for (change, number) in shown.iter().zip(1..) {
        let saving = amount(change.saving, bill);
        let item = format!("{number}. {}: {saving}; {}", gist(&change.name), change.evidence.name());
        passages.push(Passage::new(Style::Item, &item));
        passages.push(Passage::new(Style::Detail, &change.instruction()));
    }
    if let Some(together) = &advice.together {
        let text =
            format!("{}, simulated together: {}.", members(together, shown), amount(together.saving, bill));
        passages.push(Passage::new(Style::Plain, &text));
    }
    passages.extend(advice.settings.iter().flat_map(|settings| snippet(settings)));
    passages.extend(already_made(&advice));
    passages.push(Passage::new(Style::Plain, &meanings(shown)));
    passages
}

/// A line for each setting that would have saved, and has been made since.
fn already_made(advice: &Advice) -> impl Iterator<Item = Passage> {
    advice.in_force().map(|setting| {
        Passage::new(Style::Plain, &format!("{}: seems done, as {}.", gist(&setting.name), setting.words))
    })
}

fn heading(advice: &Advice) -> String {
    match advice.changes.len() {
        1 => "What to change, and what it would have saved".into(),
        ..=CHANGES_SHOWN => {
            "What to change, and what each would have saved alone (they overlap: do not add them)".into()
        }
        count => {
            format!("What to change, and what each would have saved alone (`--table advice` has all {count})")
        }
    }
}

fn why_none(tally: &Tally, advice: &Advice) -> String {
    if !tally.has_run(Stage::Intercept) {
        let stages = if tally.has_run(Stage::Classify) { "intercept" } else { "classify and intercept" };
        return format!("Savings are not worked out yet: add {stages} to the pipe.");
    }
    if is_idle(tally) {
        return "No request was logged, so there is nothing to save.".into();
    }
    let reason = if tally.is_partial() {
        "No advice, since a filter kept only part of the bill: what saves on it may lose on the rest."
    } else if tally.total.usd <= Usd::ZERO {
        "Nothing here has a price, so no change can be weighed."
    } else if drift(tally).is_some() {
        "No advice, since the logs explain too little of this bill."
    } else if advice.in_force().next().is_some() {
        "No other setting or habit is sure to repay the trouble."
    } else {
        "No setting or habit is sure to repay the trouble."
    };
    format!("{reason} `--table savings` has the estimates.")
}

/// What a change comes to, for someone who has not met its name. A user's own rule goes by its name.
fn gist(name: &str) -> &str {
    match name {
        scenario::COMPACT_EARLIER => "Compact long sessions earlier",
        scenario::CACHE_1H => "Keep the cache for an hour",
        scenario::CACHE_5M => "Keep the cache for only five minutes",
        scenario::CACHE_1H_SUBAGENTS => "Keep subagents' cache for an hour",
        scenario::CACHE_5M_SUBAGENTS => "Keep subagents' cache for five minutes",
        scenario::COMPACT_BEFORE_BREAK => "Compact before a break",
        scenario::UNUSED_TOOLS => "Drop tools that you never use",
        scenario::HOT_FILES => "Shrink files that are read again and again",
        scenario::RTK => "Filter shell output with rtk",
        scenario::CAP_OUTPUT => "Cut long shell output",
        scenario::SCREENSHOTS => "Take fewer screenshots",
        scenario::REPEAT_READS => "Stop reading unchanged files again",
        _ => name,
    }
}

/// `$186.12 (19% of the bill; $161.00 to $190.40)`, without the range if it has no width.
fn amount(saving: Estimate, bill: Usd) -> String {
    let share = brief::percent(Some(saving.net), Some(bill));
    let low = dollars(saving.low);
    let high = dollars(saving.high);
    let range = if low == high { String::new() } else { format!("; {low} to {high}") };
    format!("{} ({share} of the bill{range})", dollars(saving.net))
}

/// `Changes 1 and 3`. One that is not shown goes by its name.
fn members(together: &Together, shown: &[Change]) -> String {
    let is_member = |change: &Change| together.names.contains(&change.name);
    let numbered = shown.iter().zip(1..).filter(|(change, _)| is_member(change));
    let mut members: Vec<String> = numbered.map(|(_, number): (_, u32)| number.to_string()).collect();
    members.extend(
        together.names.iter().filter(|name| shown.iter().all(|change| change.name != **name)).cloned(),
    );
    let last = members.pop().unwrap_or_default();
    format!("Changes {} and {last}", members.join(", "))
}

/// The lines for settings.json. Lists of tools and skills can be too long for the first screen; then only the
/// other settings are given.
fn snippet(settings: &str) -> Vec<Passage> {
    let with_lead =
        |lead: &str, code: &str| vec![Passage::new(Style::Plain, lead), Passage::new(Style::Code, code)];
    if Passage::has_room_for(settings, SNIPPET_LINES) {
        return with_lead(
            "Merge this into ~/.claude/settings.json, and later test it with `--split-at DATE`:",
            settings,
        );
    }
    let mut plain: Map<String, Value> = serde_json::from_str(settings).unwrap_or_default();
    plain.retain(|_, value| !value.is_object() && !value.is_array());
    if plain.is_empty() {
        return vec![Passage::new(
            Style::Plain,
            "`--table advice` has the lines for ~/.claude/settings.json.",
        )];
    }
    let code = Value::Object(plain).to_string();
    with_lead("Merge this into ~/.claude/settings.json (`--table advice` adds the tools and skills):", &code)
}

/// Explains each kind of evidence that `shown` rests on.
fn meanings(shown: &[Change]) -> String {
    let all = [
        (
            Evidence::Verified,
            "Verified: the method matched Claude Code's bill in a trial; the work's quality was not tested.",
        ),
        (Evidence::Replayed, "Replayed: measured with the saver's own program."),
        (Evidence::Modelled, "Modelled: estimated from your transcripts."),
        (Evidence::Claimed, "Claimed: the saver's own word."),
    ];
    let used = all.iter().filter(|(evidence, _)| shown.iter().any(|change| change.evidence == *evidence));
    used.map(|(_, meaning)| *meaning).collect::<Vec<_>>().join(" ")
}

/// A sentence on rtk, which people ask about as they do about shunt. There is none if it is among the changes
/// shown, or would touch nothing of an agent that it works with.
pub fn rtk(tally: &Tally) -> Option<String> {
    let advice = advice::of(tally);
    let is_shown = advice.changes.iter().take(CHANGES_SHOWN).any(|change| change.name == scenario::RTK);
    if is_shown || advice::obstacle(tally).is_some() {
        return None;
    }
    let rtk = scenarios::ranked(tally).into_iter().find(|saver| saver.name == scenario::RTK)?;
    let net = rtk.saving.net_usd;
    if net <= Usd::ZERO || rtk.action.is_none() {
        return None;
    }
    let basis = match rtk.evidence {
        Evidence::Replayed => "going by a replay",
        Evidence::Claimed => "granting it its claim",
        Evidence::Verified | Evidence::Modelled => "by your rule for it",
    };
    let share = percent_of(net.dollars(), tally.total.usd.dollars());
    Some(format!("rtk, which filters shell output, would save {} ({share}), {basis}.", dollars(net)))
}
