//! The one sentence that opens the savings table and the report in full.

use weighbridge_record::catalog::Adoption;
use weighbridge_record::{Evidence, Stage, Usd};

use crate::advice;
use crate::numbers::{dollars, percent_of};
use crate::scenarios::{self, Scenario};
use crate::sums::Count;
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
    let verdict = shunt::verdict(tally);
    if tally.is_partial() {
        return format!("{verdict}.");
    }
    match best_without_plugin(tally) {
        Some(best) => format!("{verdict}; {best}."),
        None => format!("{verdict}; no saving without a plugin was found."),
    }
}

/// The recommended setting or habit, or else the one that saves most, with the figure that its row in the
/// savings table has: dollars, or characters where it saves none.
fn best_without_plugin(tally: &Tally) -> Option<String> {
    let total = &tally.total;
    let mut candidates = scenarios::ranked(tally);
    candidates.retain(|row| matches!(row.adoption(), Adoption::Setting | Adoption::Habit));
    let largest = candidates.iter().max_by_key(|row| (row.saving.net_usd, row.saving.saved_chars))?;
    let changes = advice::of(tally).changes;
    let recommended = changes.iter().find_map(|change| candidates.iter().find(|row| row.name == change.name));
    let Scenario { name, saving, evidence, .. } = recommended.unwrap_or(largest);
    let which = if *name == largest.name { "largest" } else { "best" };
    let basis = if *evidence == Evidence::Claimed { " by its own claim" } else { "" };
    let amount = if saving.net_usd > Usd::ZERO {
        format!("{} ({})", dollars(saving.net_usd), percent_of(saving.net_usd.dollars(), total.usd.dollars()))
    } else if saving.saved_chars > 0 {
        format!("{} of characters", percent_of(saving.saved_chars as f64, total[Count::Chars] as f64))
    } else {
        return None;
    };
    Some(format!("the {which} saving that needs no plugin is {name}, at {amount}{basis}"))
}
