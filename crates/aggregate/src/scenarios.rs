//! The scenarios of a period: the built-in ones, and any of the user's own.

use std::cmp::Reverse;

use weighbridge_record::catalog::{self, Adoption};
use weighbridge_record::{Agent, Agents, Evidence, Saving, Stage, scenario};

use crate::advice::settings::Setting;
use crate::advice::{action, window};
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
    /// What its figures rest on.
    pub evidence: Evidence,
    /// What to do, for the agents that it reaches. `None` if nothing is known for them.
    pub action: Option<String>,
    /// The setting of Claude Code that it stands for.
    pub setting: Option<Setting>,
}

impl Scenario {
    /// The scenario `name`, which would save `saving`. `blanks` are filled into its action.
    fn new(tally: &Tally, name: &str, saving: Saving<'static>, blanks: &action::Blanks) -> Self {
        let described = catalog::describe(name);
        let mut text = tally.scenarios.get(name).cloned().unwrap_or_default();
        if let Some(described) = described.filter(|_| text.assumes.is_empty()) {
            text.assumes = described.assumes.into();
        }
        let agents = saving.agents.unwrap_or_default();
        let evidence = match text.evidence_of(name) {
            // No other agent's client was put to the trial.
            Evidence::Verified if agents != Agents::only(Agent::Claude) => Evidence::Modelled,
            evidence => evidence,
        };
        let action = match described {
            _ if !text.action.is_empty() => Some(text.action.clone()),
            Some(described) => action::for_agents(described.actions, agents, blanks),
            None => None,
        };
        Scenario {
            name: name.into(),
            text,
            saving,
            is_comparison: described.is_some_and(|described| described.adoption == Adoption::Comparison),
            evidence,
            action,
            setting: Setting::lifetime_of(name),
        }
    }

    /// What adopting it takes. A user's own rule is taken for a habit.
    pub fn adoption(&self) -> Adoption {
        catalog::describe(&self.name).map_or(Adoption::Habit, |described| described.adoption)
    }
}

/// The scenarios that no one record can give, since they rest on a choice that takes the whole period to make.
fn derived(tally: &Tally) -> Vec<Scenario> {
    let mut scenarios = Vec::new();
    if let Some(window) = tally.total.simulated().and_then(|simulated| window::chosen(&simulated.worlds)) {
        let blanks = action::Blanks { window: window.tokens, ..action::Blanks::default() };
        let scenario = Scenario::new(tally, scenario::COMPACT_EARLIER, window.saving(), &blanks);
        scenarios.push(Scenario { setting: Some(Setting::Window(window.tokens)), ..scenario });
    }
    scenarios
}

/// The savers, best first by the low end of their net saving, and then the comparisons.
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
    let derived = derived(tally);
    names.retain(|name| derived.iter().all(|scenario| scenario.name != *name));
    let blanks = action::Blanks::default();
    let summed = names.into_iter().map(|name| Scenario::new(tally, name, tally.total.saving(name), &blanks));
    let all = summed.chain(derived);
    let (comparisons, mut ranked): (Vec<_>, Vec<_>) = all.partition(|scenario| scenario.is_comparison);
    ranked.sort_by_key(|saver| Reverse((saver.saving.low(), saver.saving.net_usd, saver.saving.saved_chars)));
    ranked.extend(comparisons);
    ranked
}
