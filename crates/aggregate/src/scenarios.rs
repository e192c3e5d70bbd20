//! The scenarios of a period: the built-in ones, and any of the user's own.

use std::cmp::Reverse;

use weighbridge_record::catalog::{self, Adoption};
use weighbridge_record::{Agent, Agents, Evidence, Saving, Stage, Usd, scenario};

use crate::across::{Found, LeftOut, hot_files, unused_tools};
use crate::advice::Estimate;
use crate::advice::settings::{Removal, Setting};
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
    /// The scenario `name`, which would save `saving`. `window` is for an action that names one.
    fn new(tally: &Tally, name: &str, saving: Saving<'static>, window: u64) -> Self {
        let described = catalog::describe(name);
        let mut text = tally.scenarios.get(name).cloned().unwrap_or_default();
        if let Some(described) = described.filter(|_| text.assumes.is_empty()) {
            text.assumes = described.assumes.into();
        }
        let agents = saving.agents.unwrap_or_default();
        let evidence = match text.evidence_of(name) {
            // No other agent's client was put to the trial.
            Evidence::Verified if agents != Agents::only(Agent::CLAUDE) => Evidence::Modelled,
            evidence => evidence,
        };
        let action = match described {
            _ if !text.action.is_empty() => Some(text.action.clone()),
            Some(described) => action::for_agents(described.actions, agents, window),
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

/// The cost that the savings of the scenario `name` are a share of. A filter can leave the requests with another
/// total than the content's, and then a what-if on requests is a share of theirs. Rows do not keep that, so with
/// them it is zero, and there is no share.
pub fn bill_for(tally: &Tally, name: &str) -> Usd {
    let is_of_requests = tally.is_partial() && scenario::ON_REQUESTS.contains(&name);
    if !is_of_requests {
        tally.total.usd
    } else if tally.has_rows {
        Usd::ZERO
    } else {
        tally.request_cells.total.usd
    }
}

/// Finds a scenario that compares sessions with each other.
type Finder = fn(&Tally) -> Result<Option<Found>, LeftOut>;

const ACROSS_SESSIONS: [(&str, Finder); 2] =
    [(scenario::UNUSED_TOOLS, unused_tools::of), (scenario::HOT_FILES, hot_files::of)];

/// `compact-earlier`, at the window that the whole period points to. A record's own figure is for a fixed one.
fn compact_earlier(tally: &Tally) -> Option<Scenario> {
    let name = scenario::COMPACT_EARLIER;
    let window = window::chosen(&tally.total.simulated()?.worlds)?;
    let summed = tally.total.saving(name);
    let of_window = window.saving();
    // Only the records' sum has a reach and a gross saving, so it stands if it is of the same window.
    let is_same = Estimate::of(&summed) == Estimate::of(&of_window);
    let saving = if is_same { Saving { agents: of_window.agents, ..summed } } else { of_window };
    let scenario = Scenario::new(tally, name, saving, window.tokens);
    Some(Scenario { setting: Some(Setting::Window(window.tokens)), ..scenario })
}

fn across_sessions(tally: &Tally, name: &str, found: Found) -> Scenario {
    let removal = Removal { saving: Estimate::of(&found.saving), deny: found.deny, skills: found.skills };
    Scenario {
        evidence: found.evidence,
        action: Some(found.action),
        setting: (name == scenario::UNUSED_TOOLS).then_some(Setting::Removal(removal)),
        ..Scenario::new(tally, name, found.saving, 0)
    }
}

/// The scenarios that no sum of records gives, since they rest on a choice that takes the whole period to make.
fn derived(tally: &Tally) -> Vec<Scenario> {
    let mut scenarios = Vec::from_iter(compact_earlier(tally));
    for (name, find) in ACROSS_SESSIONS {
        // A user's rule with a built-in name replaces that scenario.
        if let Ok(Some(found)) = find(tally)
            && !tally.scenarios.contains_key(name)
        {
            scenarios.push(across_sessions(tally, name, found));
        }
    }
    scenarios
}

/// Why the input cannot tell what the scenario `name` would save, if it cannot. That is not a saving of nothing.
pub fn why_left_out(tally: &Tally, name: &str) -> Option<LeftOut> {
    if let Some((_, find)) = ACROSS_SESSIONS.into_iter().find(|(known, _)| *known == name) {
        return find(tally).err();
    }
    let lacks_requests = !tally.has_requests() && !tally.is_empty();
    (lacks_requests && scenario::ON_REQUESTS.contains(&name)).then(|| {
        "The what-ifs on compaction, the cache and the model are left out: they need request records, which 0.1.0 did not save".into()
    })
}

/// A sentence for each reason that some scenario is left out.
pub fn left_out(tally: &Tally) -> Vec<String> {
    let causes = catalog::CATALOG.iter().filter_map(|described| why_left_out(tally, described.name));
    let mut sentences: Vec<String> = Vec::new();
    for sentence in causes.map(|cause| format!("{cause}.")) {
        if !sentences.contains(&sentence) {
            sentences.push(sentence);
        }
    }
    sentences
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
    // Without a window there is nothing to do about it.
    names.retain(|&name| name != scenario::COMPACT_EARLIER);
    names.retain(|name| derived.iter().all(|scenario| scenario.name != *name));
    let summed = names.into_iter().map(|name| Scenario::new(tally, name, tally.total.saving(name), 0));
    let all = summed.chain(derived);
    let (comparisons, mut ranked): (Vec<_>, Vec<_>) = all.partition(|scenario| scenario.is_comparison);
    ranked.sort_by_key(|saver| Reverse((saver.saving.low(), saver.saving.net_usd, saver.saving.saved_chars)));
    ranked.extend(comparisons);
    ranked
}
