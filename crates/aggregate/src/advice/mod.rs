//! Chooses, from the ranked scenarios, the changes that are worth making. docs/advice.md has the rules.

pub mod action;

use weighbridge_record::catalog::Adoption;
use weighbridge_record::{Evidence, Saving, Stage, Usd};

use crate::notes::drift;
use crate::scenarios::{self, Scenario};
use crate::tally::Tally;

/// A change that saves fewer dollars than this is not worth the trouble.
const LEAST_NET_DOLLARS: f64 = 3.0;
/// A low end is clearly above zero from this many dollars, and this share of the bill.
const LEAST_LOW_DOLLARS: f64 = 1.0;
const LEAST_LOW_SHARE: f64 = 0.005;

/// A net saving, and the ends of its range.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    /// The best guess.
    pub net: Usd,
    /// The low end.
    pub low: Usd,
    /// The high end.
    pub high: Usd,
}

impl Estimate {
    fn of(saving: &Saving) -> Self {
        Estimate { net: saving.net_usd, low: saving.low(), high: saving.high() }
    }

    /// Whether it is worth a change, on a bill of this size.
    fn is_worthwhile(self, bill: Usd) -> bool {
        let least_low = Usd::from_dollars(LEAST_LOW_DOLLARS).max(bill.scaled(LEAST_LOW_SHARE));
        self.net >= Usd::from_dollars(LEAST_NET_DOLLARS) && self.low >= least_low
    }
}

/// One recommended change.
pub struct Change {
    /// Its scenario.
    pub name: String,
    /// What to do, with no full stop.
    pub action: String,
    /// What it would save if it were the only change.
    pub saving: Estimate,
    /// What that figure rests on.
    pub evidence: Evidence,
}

/// What several changes would save if all were made.
pub struct Together {
    /// The scenarios that were simulated together. Habits cannot be, and are not among them.
    pub names: Vec<String>,
    /// What they would save.
    pub saving: Estimate,
}

/// What to change.
#[derive(Default)]
pub struct Advice {
    /// The recommended changes, best first by their low ends. They overlap, so never add them up.
    pub changes: Vec<Change>,
    /// The recommended settings together, if there are two or more.
    pub together: Option<Together>,
    /// Those settings as one line of JSON, for Claude Code's settings.json.
    pub settings: Option<String>,
}

/// The advice for a period.
pub fn of(tally: &Tally) -> Advice {
    // Where the usage and the content disagree, no saving in dollars can be trusted.
    if !tally.has_run(Stage::Intercept) || drift(tally).is_some() {
        return Advice::default();
    }
    let changes = scenarios::ranked(tally).into_iter().filter_map(|scenario| candidate(tally, scenario));
    Advice { changes: changes.collect(), together: None, settings: None }
}

/// The change that `scenario` stands for, if it could be recommended by itself.
fn candidate(tally: &Tally, scenario: Scenario) -> Option<Change> {
    let saving = Estimate::of(&scenario.saving);
    let is_safe = !matches!(scenario.adoption(), Adoption::TradesQuality | Adoption::Comparison);
    if !is_safe || scenario.evidence == Evidence::Claimed || !saving.is_worthwhile(tally.total.usd) {
        return None;
    }
    Some(Change { action: scenario.action?, name: scenario.name, saving, evidence: scenario.evidence })
}
