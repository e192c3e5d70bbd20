//! The scenarios of a period: the built-in ones, and any of the user's own.

use std::cmp::Reverse;

use weighbridge_record::{Saving, Stage, scenario};

use crate::tally::{ScenarioText, Tally};

/// One scenario, and what it would save.
pub struct Scenario {
    /// Its name, such as `cap-output`.
    pub name: String,
    /// Its claim and its assumptions.
    pub text: ScenarioText,
    /// What it reaches and saves.
    pub saving: Saving<'static>,
    /// It is another reading of a saver's reach, and is never ranked.
    pub is_comparison: bool,
}

/// The savers, best first, and then the comparisons.
pub fn ranked(tally: &Tally) -> Vec<Scenario> {
    let mut names: Vec<&str> = scenario::SAVERS.into_iter().chain(scenario::COMPARISONS).collect();
    if !tally.has_run(Stage::Classify) {
        names.retain(|name| !scenario::NEED_CLASSIFY.contains(name));
    }
    for name in tally.scenarios.keys() {
        if !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    let all = names.into_iter().map(|name| Scenario {
        name: name.into(),
        text: tally.scenarios.get(name).cloned().unwrap_or_default(),
        saving: tally.total.saving(name),
        is_comparison: scenario::COMPARISONS.contains(&name),
    });
    let (comparisons, mut ranked): (Vec<_>, Vec<_>) = all.partition(|scenario| scenario.is_comparison);
    ranked.sort_by_key(|saver| Reverse((saver.saving.net_usd, saver.saving.saved_chars)));
    ranked.extend(comparisons);
    ranked
}
