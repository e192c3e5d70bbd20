//! Chooses, from the ranked scenarios, the changes that are worth making. docs/advice.md has the rules.

pub mod action;
pub mod passed_over;
pub mod settings;
pub mod window;

use std::fmt;

use serde::{Serialize, Serializer};
use weighbridge_record::catalog::Adoption;
use weighbridge_record::serde_field::write;
use weighbridge_record::{Evidence, Saving, Stage, Usd};

use self::passed_over::{PassedOver, Reason};
use self::settings::{Combination, Setting};
use self::window::Window;
use crate::notes::{drift, is_idle};
use crate::numbers::dollars;
use crate::scenarios::{self, Scenario};
use crate::sums::Simulated;
use crate::tally::Tally;

/// A change that saves fewer dollars than this is not worth the trouble.
const LEAST_NET_DOLLARS: f64 = 3.0;
/// A low end is clearly above zero from this many dollars, and this share of the bill.
const LEAST_LOW_DOLLARS: f64 = 1.0;
const LEAST_LOW_SHARE: f64 = 0.005;

/// A net saving, and the ends of its range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Estimate {
    /// The best guess.
    #[serde(rename = "net_usd", serialize_with = "write")]
    pub net: Usd,
    /// The low end.
    #[serde(rename = "net_low_usd", serialize_with = "write")]
    pub low: Usd,
    /// The high end.
    #[serde(rename = "net_high_usd", serialize_with = "write")]
    pub high: Usd,
}

impl Estimate {
    /// The net of `saving`.
    pub fn of(saving: &Saving) -> Self {
        Estimate { net: saving.net_usd, low: saving.low(), high: saving.high() }
    }

    /// What it has over `other`.
    fn beyond(self, other: Estimate) -> Self {
        Estimate { net: self.net - other.net, low: self.low - other.low, high: self.high - other.high }
    }

    /// Whether it is worth a change, on a bill of this size.
    fn is_worthwhile(self, bill: Usd) -> bool {
        let least_low = Usd::from_dollars(LEAST_LOW_DOLLARS).max(bill.scaled(LEAST_LOW_SHARE));
        self.net >= Usd::from_dollars(LEAST_NET_DOLLARS) && self.low >= least_low
    }
}

impl fmt::Display for Estimate {
    /// `$5.00 to $7.00`, or one amount if there is no range.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [low, high] = [self.low, self.high].map(dollars);
        if low == high { write!(formatter, "{low}") } else { write!(formatter, "{low} to {high}") }
    }
}

/// One recommended change.
#[derive(Serialize)]
pub struct Change {
    /// Its scenario.
    #[serde(rename = "scenario")]
    pub name: String,
    /// What to do, with no full stop.
    pub action: String,
    /// What it would save if it were the only change.
    #[serde(flatten)]
    pub saving: Estimate,
    /// What that figure rests on.
    #[serde(serialize_with = "write_evidence")]
    pub evidence: Evidence,
    /// How many more compactions it means, if it is a compaction window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compactions: Option<u64>,
    /// Its own part of [`Advice::settings`].
    #[serde(skip)]
    pub settings: Option<String>,
    /// A sentence that goes with the action.
    #[serde(skip)]
    pub remark: Option<String>,
}

impl Change {
    /// What to do, in whole sentences.
    pub fn instruction(&self) -> String {
        let action = self.action.trim_end_matches('.');
        match &self.remark {
            Some(remark) => format!("{action}. {remark}"),
            None => format!("{action}."),
        }
    }
}

fn write_evidence<S: Serializer>(evidence: &Evidence, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(evidence.name())
}

/// What several changes would save if all were made.
#[derive(Serialize)]
pub struct Together {
    /// The scenarios that were simulated together. Habits cannot be, and are not among them.
    #[serde(rename = "scenarios")]
    pub names: Vec<String>,
    /// What they would save.
    #[serde(flatten)]
    pub saving: Estimate,
}

/// What to change.
#[derive(Default, Serialize)]
pub struct Advice {
    /// The recommended changes, best first by their low ends. They overlap, so never add them up.
    pub changes: Vec<Change>,
    /// The recommended settings together, if there are two or more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub together: Option<Together>,
    /// The recommended settings as one line of JSON, for Claude Code's settings.json.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<String>,
    /// The compaction window, if one is recommended.
    #[serde(skip)]
    pub window: Option<Window>,
    /// The settings that pay by themselves and are not recommended.
    #[serde(skip)]
    pub passed_over: Vec<PassedOver>,
}

impl Advice {
    /// The settings whose saving is from before they were made.
    pub fn in_force(&self) -> impl Iterator<Item = &PassedOver> {
        self.passed_over.iter().filter(|setting| setting.reason == Reason::InForce)
    }
}

/// The advice for a period.
///
/// Changes are taken best first. A setting must still be worthwhile on top of those before it: a longer cache
/// that saves $20 alone may save nothing once earlier compaction has made each expiry cheap.
pub fn of(tally: &Tally) -> Advice {
    let mut advice = Advice::default();
    if obstacle(tally).is_some() {
        return advice;
    }
    let nothing_simulated = Simulated::default();
    let Simulated { worlds, last_seen } = tally.total.simulated().unwrap_or(&nothing_simulated);
    let mut combination = Combination::default();
    let mut together = Together { names: Vec::new(), saving: Estimate::default() };
    for scenario in scenarios::ranked(tally) {
        let Some(mut change) = candidate(&scenario, tally.total.usd) else { continue };
        if let Some(setting) = scenario.setting {
            if setting.is_in_force(last_seen) {
                advice.passed_over.push(PassedOver::in_force(scenario.name, &setting, last_seen));
                continue;
            }
            let adds_enough = |wider: &Combination| {
                wider.saving(worlds).beyond(together.saving).is_worthwhile(tally.total.usd)
            };
            let Some(wider) = combination.with(setting.clone()).filter(adds_enough) else {
                advice.passed_over.push(PassedOver::overtaken(scenario.name));
                continue;
            };
            if let Setting::Window(tokens) = setting {
                change.remark = window::remark_on(tokens, worlds, last_seen);
                advice.window = window::chosen(worlds);
                change.compactions = advice.window.map(|window| window.outcome.compactions);
            }
            change.settings = Combination::default().with(setting).and_then(|alone| alone.snippet());
            together.saving = wider.saving(worlds);
            combination = wider;
            together.names.push(scenario.name);
        }
        advice.changes.push(change);
    }
    advice.settings = combination.snippet();
    advice.together = (together.names.len() > 1).then_some(together);
    advice
}

/// Why the advice for `tally` has no change, as the end of a sentence.
pub fn why_none(tally: &Tally) -> &'static str {
    obstacle(tally).unwrap_or("none that is left to make would clearly have saved more than a few dollars")
}

/// What keeps any saving in dollars from being trusted, as the end of a sentence.
pub fn obstacle(tally: &Tally) -> Option<&'static str> {
    if !tally.has_run(Stage::Intercept) {
        Some("the records did not go through intercept")
    } else if tally.is_partial() {
        Some("a filter kept only part of the bill, and what saves on that part may lose on the rest")
    } else if is_idle(tally) {
        Some("no request was logged")
    } else if tally.total.usd <= Usd::ZERO {
        Some("nothing in the input has a price")
    } else {
        drift(tally).map(|_| "the logs do not show what each request cost")
    }
}

/// The change that `scenario` stands for, if it could be recommended by itself.
fn candidate(scenario: &Scenario, bill: Usd) -> Option<Change> {
    let saving = Estimate::of(&scenario.saving);
    let is_safe = !matches!(scenario.adoption(), Adoption::TradesQuality | Adoption::Comparison);
    if !is_safe || scenario.evidence == Evidence::Claimed || !saving.is_worthwhile(bill) {
        return None;
    }
    Some(Change {
        name: scenario.name.clone(),
        action: scenario.action.clone()?,
        saving,
        evidence: scenario.evidence,
        compactions: None,
        settings: None,
        remark: None,
    })
}
