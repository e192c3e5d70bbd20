//! What a report says of shunt itself: the verdict, the notes on its row, and the `sweep` table.

use weighbridge_cli::text::{grouped, plural};
use weighbridge_record::{Saving, Stage, Usd, scenario};
use weighbridge_shunt::claims;

use super::data::Data;
use super::spec::{Need, Spec};
use crate::notes::{drift, is_idle, share_without_usage};
use crate::numbers::{dollars, percent_of, share};
use crate::scenarios::Scenario;
use crate::sums::Count;
use crate::table::{Builder, Cell, Table};
use crate::tally::Tally;

/// The net share of the bill from which a plugin, a worker model and the waiting are worth having.
const WORTHWHILE_PERCENT: f64 = 2.0;
/// Fewer dollars than this are not worth them, whatever their share.
const WORTHWHILE_DOLLARS: f64 = 5.0;

/// The sweep's entry in the list of tables.
pub const SWEEP: Spec = Spec {
    help: Some("shunt's saving at other thresholds"),
    goes_with: Some("savings"),
    ..Spec::new("sweep", &[Need::Stage(Stage::Intercept)], sweep_table)
};

/// The threshold that the calls were judged by.
pub fn threshold(tally: &Tally) -> u64 {
    tally.min_lines.unwrap_or(claims::MIN_LINES)
}

/// What shunt is and needs, for someone who has not met it.
pub fn introduction(tally: &Tally) -> String {
    let lines = grouped(threshold(tally));
    format!(
        "Spotify's shunt plugin hands reads of files over {lines} lines to a cheaper model, its worker, and needs Spotify's Portal service."
    )
}

/// What shunt is, its verdict, and its measure in Angel Cruz's article if that reaches anything.
pub fn in_full(tally: &Tally) -> String {
    let article = tally.total.saving(scenario::ARTICLE);
    let of_all = |chars: u64| percent_of(chars as f64, tally.total[Count::Chars] as f64);
    let mut text = format!("{} {}.", introduction(tally), verdict(tally));
    if article.saved_chars > 0 && !is_of_other_agents(tally) {
        let reach = of_all(article.chars);
        let saved = of_all(article.saved_chars);
        text += &format!(
            " By the measure of Angel Cruz's article, which ignores cost, long reads are {reach} of all characters, and the claimed cut is {saved}."
        );
    }
    text
}

fn is_of_other_agents(tally: &Tally) -> bool {
    let calls = tally.total[Count::Calls];
    calls > 0 && tally.total[Count::OtherAgentCalls] == calls
}

/// The cut that every figure for shunt takes for granted: `a 90% cut`.
fn granted_cut(tally: &Tally) -> String {
    match tally.scenarios.get(scenario::SHUNT).filter(|text| text.claim.ends_with('%')) {
        Some(text) => format!("a {} cut", text.claim),
        None => "the cut that it claims".into(),
    }
}

/// Whether shunt is worth having, as a sentence with no full stop. Any saving comes with its premise.
pub fn verdict(tally: &Tally) -> String {
    if is_of_other_agents(tally) {
        return "shunt would save you nothing, because it hooks only Claude Code".into();
    }
    if is_idle(tally) {
        return "shunt would have had nothing to intercept".into();
    }
    let has_figure = tally.total.saving(scenario::SHUNT).calls > 0 || better_step(tally).is_some();
    if has_figure {
        format!("Granting it {}, {}", granted_cut(tally), outcome(tally))
    } else {
        outcome(tally)
    }
}

/// What shunt would do, as a clause. Where the calls have no price, it goes by characters.
fn outcome(tally: &Tally) -> String {
    let shunt = tally.total.saving(scenario::SHUNT);
    let has_bill = tally.total.usd > Usd::ZERO;
    if has_bill && share_without_usage(tally).is_none() {
        return if tally.is_partial() {
            figures_on_part(tally, &shunt)
        } else {
            verdict_on_bill(tally, &shunt)
        };
    }
    let all = tally.total[Count::Chars] as f64;
    let reach = percent_of(shunt.chars as f64, all);
    let saved = percent_of(shunt.saved_chars as f64, all);
    let caveat = match has_bill {
        true => "but its dollars leave out the calls with no usage",
        false => "before costs that cannot be priced here",
    };
    format!("shunt would intercept {reach} of your context's characters and save {saved}, {caveat}")
}

fn is_worthwhile(tally: &Tally, net: Usd) -> bool {
    net.dollars() >= WORTHWHILE_DOLLARS
        && share(net.dollars(), tally.total.usd.dollars()) >= Some(WORTHWHILE_PERCENT)
}

/// The best threshold, if shunt is worth having at that one and not at its own.
fn better_step(tally: &Tally) -> Option<Step> {
    let own_net = tally.total.saving(scenario::SHUNT).net_usd;
    best_step(tally)
        .filter(|best| is_worthwhile(tally, best.saving.net_usd) && !is_worthwhile(tally, own_net))
}

fn verdict_on_bill(tally: &Tally, shunt: &Saving) -> String {
    let bill = dollars(tally.total.usd);
    let net = shunt.net_usd;
    let better = better_step(tally).map_or(String::new(), |best| {
        format!(", though a threshold of {} lines would net {}", best.min_lines, dollars(best.saving.net_usd))
    });
    if shunt.calls == 0 {
        let opening = if tally.total[Count::BlockedCalls] > 0 {
            "shunt is already blocking reads and has no more to save"
        } else {
            "shunt is not worth it for you"
        };
        return format!("{opening}: it would intercept nothing in your {bill} bill{better}");
    }
    let worth = if is_worthwhile(tally, net) && drift(tally).is_some() {
        "may pay, though the split of this bill is uncertain,"
    } else if is_worthwhile(tally, net) {
        "is worth it"
    } else if net > Usd::ZERO {
        "is not worth the trouble"
    } else {
        "is not worth it"
    };
    format!("shunt {worth} for you: it would {}{better}", effect(tally, shunt, &format!("your {bill} bill")))
}

/// What shunt would reach of the input's cost, which is called `whole_name`, and what it would net.
fn effect(tally: &Tally, shunt: &Saving, whole_name: &str) -> String {
    let whole = tally.total.usd.dollars();
    let net = shunt.net_usd;
    let outcome = if net < Usd::ZERO {
        format!("lose {}", dollars(Usd::ZERO - net))
    } else {
        format!("save {} ({})", dollars(net), percent_of(net.dollars(), whole))
    };
    let reach = percent_of(shunt.usd.dollars(), whole);
    format!(
        "reach {reach} of {whole_name} and, after extra requests, its worker and files edited later, {outcome}"
    )
}

/// Whether it is worth having depends on the whole bill, so this gives only the figures.
fn figures_on_part(tally: &Tally, shunt: &Saving) -> String {
    let part = format!("the {} that a filter kept", dollars(tally.total.usd));
    let effect =
        if shunt.calls == 0 { format!("intercept nothing in {part}") } else { effect(tally, shunt, &part) };
    format!("shunt would {effect}, which is no verdict on your whole bill")
}

fn duration(seconds: u64) -> String {
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", (seconds + 30) / 60),
        _ => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

/// What the savings table says under itself about shunt's row.
pub fn notes(data: Data) -> Vec<String> {
    let total = data.total();
    let shunt = total.saving(scenario::SHUNT);
    let unknown = total.saving(scenario::SHUNT_UNKNOWN);
    let mut notes = Vec::new();
    let amount = |usd: Option<Usd>| dollars(usd.unwrap_or_default());
    if shunt.requests_usd.is_some() {
        let low = claims::RATE_LOW * 100.0;
        let high = claims::RATE_HIGH * 100.0;
        notes.push(format!(
            "shunt's net is its gross less {} on files edited later, {} of extra requests and {} for the worker. Over its claimed {low:.0} to {high:.0}% the net runs from {} to {}.",
            amount(shunt.edited_usd), amount(shunt.requests_usd), amount(shunt.worker_usd), amount(shunt.net_low_usd), amount(shunt.net_high_usd)
        ));
    }
    if shunt.calls > 0 {
        let least = duration(shunt.calls.saturating_mul(claims::WAIT_SECONDS_LOW));
        let most = duration(shunt.calls.saturating_mul(claims::WAIT_SECONDS_HIGH));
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
    if total.saving(scenario::ARTICLE_ANY_BASH).calls > 0 {
        notes.push("The article rows follow Angel Cruz's article on shunt, which counts characters.".into());
    }
    if total[Count::BlockedCalls] > 0 {
        let blocked = plural(total[Count::BlockedCalls], "call");
        notes.push(format!(
            "shunt, or a hook like it, already blocked {blocked}; those are in the bill and not in its row."
        ));
    }
    notes
}

/// Adds the time spent waiting, for the scenarios that delegate.
pub fn wait_columns(table: &mut Builder<Scenario>) {
    let wait = |seconds: u64| {
        move |row: &Scenario| match row.saving.requests_usd {
            Some(_) => Cell::Count(row.saving.calls.saturating_mul(seconds)),
            None => Cell::Empty,
        }
    };
    table.number("wait_low_seconds", "", wait(claims::WAIT_SECONDS_LOW));
    table.number("wait_high_seconds", "", wait(claims::WAIT_SECONDS_HIGH));
}

/// shunt's saving at one threshold.
struct Step {
    min_lines: u64,
    saving: Saving<'static>,
}

/// The sweep, from the lowest threshold up.
fn steps(tally: &Tally) -> Vec<Step> {
    let mut steps = Vec::new();
    for (threshold, saving) in &tally.total.named().sweep.0 {
        if let Ok(min_lines) = threshold.parse() {
            steps.push(Step { min_lines, saving: saving.clone() });
        }
    }
    steps.sort_by_key(|step| step.min_lines);
    steps
}

/// Of equal nets, the higher threshold wins: it costs less waiting.
fn best_step(tally: &Tally) -> Option<Step> {
    if tally.total.usd <= Usd::ZERO {
        return None;
    }
    steps(tally).into_iter().max_by_key(|step| step.saving.net_usd)
}

fn sweep_table(data: Data) -> Table {
    let best = best_step(data.now);
    let best_lines = best.as_ref().map(|best| best.min_lines);
    let is_best = move |step: &Step| best_lines == Some(step.min_lines);
    let mut table = Builder::<Step>::new(SWEEP.name, "shunt at other thresholds", steps(data.now));
    table.number("min_lines", "over lines", |step| Cell::Count(step.min_lines));
    data.saving_columns(&mut table, |_| scenario::SHUNT, |step| &step.saving);
    table.text("best", "", move |step| Cell::Flag(is_best(step)));
    let is_marked = move |step: &Step| is_best(step) && step.saving.net_usd > Usd::ZERO;
    table.text("", " ", move |step| Cell::text(if is_marked(step) { "best" } else { "" }));
    table.note(format!("Each row grants it {}, which was not measured.", granted_cut(data.now)));
    if best.is_some_and(|best| best.saving.net_usd <= Usd::ZERO) {
        table.note("Even the best of these saves nothing.");
    }
    table.finish()
}
