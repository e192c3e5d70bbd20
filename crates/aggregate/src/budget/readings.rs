//! The amounts that a budget is held against.

use std::collections::BTreeMap;

use weighbridge_cli::run::{Result, Stop};
use weighbridge_ledger::plain_name;
use weighbridge_record::catalog::{self, Adoption};
use weighbridge_record::paths::names_project;
use weighbridge_record::session::names_session;
use weighbridge_record::{Saving, Stage, Usd, scenario};

use crate::sums::{Metric, Sums};
use crate::tally::{Tally, View};
use crate::{groups, scenarios};

/// The name that stands for each value in turn.
pub const ANY: &str = "*";

/// One amount to hold against a limit.
#[derive(Default)]
pub struct Reading {
    /// Whose it is, if the budget is for [`ANY`].
    pub name: Option<String>,
    /// The sum that is limited.
    pub amount: f64,
    /// Billed tokens among the same records that have no price.
    pub unpriced_tokens: u64,
    /// What the amount is a share of, if that is not the total of the budget's view.
    pub whole: Option<f64>,
}

impl Reading {
    /// One of `sums`, with no name.
    pub fn of(sums: &Sums, metric: Metric) -> Self {
        Reading { amount: sums.get(metric), unpriced_tokens: sums.unpriced_tokens(), ..Reading::default() }
    }
}

/// All the amounts of one budget.
#[derive(Default)]
pub struct Readings {
    /// Empty if the budget names nothing that the input has.
    pub each: Vec<Reading>,
    /// The amount in saved `other` rows, which may belong to any name.
    pub cut: f64,
}

/// Whether a `name` that a user gave stands for `value`. Projects and sessions go as in pair's filters.
fn names(field: &str, name: &str, value: &str) -> bool {
    match field {
        "project" => names_project(name, value),
        "session" => names_session(name, value),
        "model" => plain_name(name) == plain_name(value),
        _ => name == value,
    }
}

/// The sum of all the records whose `field` goes by `name`, or for [`ANY`] the sum of each value.
pub fn of_groups(tally: &Tally, view: View, field: &str, name: &str, metric: Metric) -> Result<Readings> {
    let stop = if tally.is_unknown_field(field) { Stop::Usage } else { Stop::Failed };
    tally.require_field(field).map_err(stop)?;
    let mut readings = Readings::default();
    let mut matches: BTreeMap<Option<String>, Sums> = BTreeMap::new();
    let mut other_spelling = None;
    let mut groups = groups::in_view(view, &[field], tally, None);
    if view == View::Content && View::of_field(field).is_none() {
        let requests_alone = groups::add_requests(&mut groups, &[field], tally);
        groups.extend(requests_alone);
    }
    for group in groups {
        let Some(value) = group.key.name() else { continue };
        if group.key.is_rest() {
            readings.cut += group.sums.get(metric);
        } else if name == ANY {
            let value = if field == "model" { plain_name(&value) } else { value.into_owned() };
            matches.entry(Some(value)).or_default().add(&group.sums);
        } else if names(field, name, &value) {
            matches.entry(None).or_default().add(&group.sums);
        } else if value.eq_ignore_ascii_case(name) {
            other_spelling = Some(value.into_owned());
        }
    }
    if let Some(spelling) = other_spelling.filter(|_| matches.is_empty()) {
        return Err(Stop::Failed(format!("the records spell it `{spelling}`")));
    }
    for (name, sums) in matches {
        readings.each.push(Reading { name, ..Reading::of(&sums, metric) });
    }
    Ok(readings)
}

/// One `part` of what the scenario `name` would save, or for [`ANY`] of what each saver would.
pub fn of_scenarios(tally: &Tally, name: &str, part: fn(&Saving) -> Usd) -> Result<Readings> {
    tally.require_stage(Stage::Intercept, "a scenario").map_err(Stop::Failed)?;
    if scenario::NEED_CLASSIFY.contains(&name) {
        tally.require_stage(Stage::Classify, name).map_err(Stop::Failed)?;
    }
    if let Some(cause) = scenarios::why_left_out(tally, name) {
        return Err(Stop::Failed(cause));
    }
    let known = scenarios::ranked(tally);
    let mut readings = Readings::default();
    for scenario in &known {
        let is_saver = !matches!(scenario.adoption(), Adoption::Comparison | Adoption::TradesQuality);
        if scenario.name == name || (name == ANY && is_saver) {
            readings.each.push(Reading {
                name: (name == ANY).then(|| scenario.name.clone()),
                amount: part(&scenario.saving).dollars(),
                unpriced_tokens: tally.total.unpriced_tokens(),
                whole: Some(scenarios::bill_for(tally, &scenario.name).dollars()),
            });
        }
    }
    // Only records tell of a user's own scenarios.
    if readings.each.is_empty() && !tally.is_empty() && catalog::describe(name).is_none() {
        let names: Vec<&str> = known.iter().map(|scenario| scenario.name.as_str()).collect();
        return Err(Stop::Usage(format!("no such scenario; the records have {}", names.join(", "))));
    }
    Ok(readings)
}
