//! The one sentence that opens a report.

use weighbridge_record::{Stage, Usd, scenario};

use crate::notes::drift;
use crate::numbers::{dollars, percent_of};
use crate::sums::{Count, Sums};
use crate::tables::{shunt, tools};
use crate::tally::Tally;

/// Whether shunt is worth having, and what would save most without it.
pub fn answer(tally: &Tally) -> String {
    if tally.is_empty() {
        return "There are no records in this period.".into();
    }
    if !tally.has_run(Stage::Intercept) {
        let stages = if tally.has_run(Stage::Classify) { "intercept" } else { "classify and intercept" };
        let results = tools::share_of_results(tally);
        return format!("{results}; add {stages} to the pipe to see what shunt would save.");
    }
    let has_bill = tally.total.usd > Usd::ZERO && drift(tally).is_none();
    let verdict = shunt::verdict(tally, has_bill);
    match best_habit(&tally.total, has_bill) {
        Some(habit) => format!("{verdict}; the largest saving that needs no plugin is {habit}."),
        None => format!("{verdict}; no saving without a plugin was found."),
    }
}

/// The change of habit that saves most: in dollars if there is a bill to trust, or else in characters.
fn best_habit(total: &Sums, has_bill: bool) -> Option<String> {
    let name = scenario::HABITS.into_iter().max_by_key(|name| {
        let saving = total.saving(name);
        let net = if has_bill { saving.net_usd } else { Usd::ZERO };
        (net, saving.saved_chars)
    })?;
    let saving = total.saving(name);
    if has_bill && saving.net_usd > Usd::ZERO {
        let of_bill = percent_of(saving.net_usd.dollars(), total.usd.dollars());
        return Some(format!("{name}, at {} ({of_bill})", dollars(saving.net_usd)));
    }
    let of_chars = percent_of(saving.saved_chars as f64, total[Count::Chars] as f64);
    (saving.saved_chars > 0).then(|| format!("{name}, at {of_chars} of characters"))
}
