//! The one sentence that opens a report.

use weighbridge_record::{Saving, Usd, scenario};

use crate::table::{dollars, percent, share};
use crate::tables::savings::best_threshold;
use crate::tables::tools::share_of_results;
use crate::tally::{Count, Tally};

/// The net share of the bill from which a plugin, a worker model and the waiting are worth having.
const WORTHWHILE_PERCENT: f64 = 2.0;

pub fn answer(tally: &Tally) -> String {
    let total = &tally.total;
    if tally.is_empty() {
        return "There are no records in this period.".into();
    }
    let of_chars = |chars: u64| percent(share(chars as f64, total[Count::Chars] as f64).unwrap_or(0.0));
    let of_bill = |usd: Usd| percent(share(usd.dollars(), total.usd.dollars()).unwrap_or(0.0));
    let has_bill = total.usd > Usd::ZERO && crate::notes::drift(tally).is_none();
    if tally.intercepted.is_missing() {
        let stages = if tally.classified.is_missing() { "classify and intercept" } else { "intercept" };
        return format!(
            "{}; add {stages} to the pipe to see what shunt would save.",
            share_of_results(tally)
        );
    }
    let shunt = total.saving(scenario::SHUNT);
    let verdict = if tally.hookable.is_missing() {
        "shunt would save you nothing, because it hooks only Claude Code".into()
    } else if has_bill {
        on_the_bill(tally, &shunt, &of_bill)
    } else {
        let (reach, saved) = (of_chars(shunt.chars), of_chars(shunt.saved_chars));
        format!(
            "shunt would intercept {reach} of your context's characters and save {saved}, before costs that cannot be priced here"
        )
    };
    let habits = scenario::HABITS.map(|name| (name, total.saving(name)));
    let habit = match habits
        .into_iter()
        .max_by_key(|(_, saving)| (has_bill.then_some(saving.net_usd), saving.saved_chars))
    {
        Some((name, saving)) if has_bill && saving.net_usd > Usd::ZERO => {
            format!("{name}, at {} ({})", dollars(saving.net_usd), of_bill(saving.net_usd))
        }
        Some((name, saving)) if saving.saved_chars > 0 => {
            format!("{name}, at {} of characters", of_chars(saving.saved_chars))
        }
        _ => return format!("{verdict}; no saving without a plugin was found."),
    };
    format!("{verdict}; the largest saving that needs no plugin is {habit}.")
}

fn on_the_bill(tally: &Tally, shunt: &Saving, of_bill: &dyn Fn(Usd) -> String) -> String {
    let (bill, net) = (tally.total.usd, shunt.net_usd);
    let is_worthwhile = |net: Usd| share(net.dollars(), bill.dollars()) >= Some(WORTHWHILE_PERCENT);
    let better = best_threshold(tally).filter(|&(_, best)| is_worthwhile(best) && !is_worthwhile(net));
    let better = better
        .map(|(lines, best)| format!(", though a threshold of {lines} lines would net {}", dollars(best)))
        .unwrap_or_default();
    if shunt.calls == 0 {
        let is_running = tally.total[Count::BlockedCalls] > 0;
        let opening = if is_running {
            "shunt is already blocking reads and has no more to save"
        } else {
            "shunt is not worth it for you"
        };
        return format!("{opening}: it would intercept nothing in your {} bill{better}", dollars(bill));
    }
    let worth = match net {
        _ if is_worthwhile(net) => "is worth it",
        _ if net > Usd::ZERO => "is not worth the trouble",
        _ => "is not worth it",
    };
    let outcome = match net < Usd::ZERO {
        true => format!("lose {}", dollars(Usd::ZERO - net)),
        false => format!("save {} ({})", dollars(net), of_bill(net)),
    };
    format!(
        "shunt {worth} for you: it would reach {} of your {} bill and, after extra requests, its worker and files edited later, {outcome}{better}",
        of_bill(shunt.usd),
        dollars(bill)
    )
}
