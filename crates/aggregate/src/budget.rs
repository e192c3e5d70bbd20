//! `--fail-if [FIELD=VALUE:]SUM>LIMIT`.

use std::str::FromStr;

use weighbridge_cli::run::{self, Stop, warn};
use weighbridge_record::Stage;

use crate::numbers::share;
use crate::sums::Metric;
use crate::tally::Tally;
use crate::{groups, scenarios};

const EXPECTED: &str =
    "expected a budget such as 'usd>200', 'tool=Read:usd_pct>30' or 'scenario=shunt:net_usd>10'";

type Comparison = fn(&f64, &f64) -> bool;

/// The longer signs come first, since the shorter ones begin them.
const SIGNS: [(&str, Comparison); 4] = [(">=", f64::ge), ("<=", f64::le), (">", f64::gt), ("<", f64::lt)];

/// A limit on a sum. `tool=Read:usd_pct>30` is crossed if Read calls cost over 30% of the bill.
#[derive(Clone)]
pub struct Budget {
    written: String,
    subject: Subject,
    /// The subject is taken as a percentage of the whole.
    is_share: bool,
    is_crossed: Comparison,
    limit: f64,
}

/// What a budget limits.
#[derive(Clone)]
enum Subject {
    Total(Metric),
    Group { field: String, value: String, metric: Metric },
    GrossSaving(String),
    NetSaving(String),
}

impl Subject {
    /// `scope` is what comes before the colon, and `sum` what comes after.
    fn parse(scope: Option<&str>, sum: &str) -> Result<Self, String> {
        let metric = || {
            Metric::named(sum.strip_suffix("_pct").unwrap_or(sum)).ok_or_else(|| {
                format!("`{sum}` is not a sum; use one of {}, with _pct for a share", Metric::names())
            })
        };
        let Some(scope) = scope else { return Ok(Subject::Total(metric()?)) };
        let (field, value) = scope.split_once('=').ok_or(EXPECTED)?;
        let value = value.trim().to_owned();
        match (field.trim(), sum) {
            ("scenario", "saved_usd" | "saved_pct") => Ok(Subject::GrossSaving(value)),
            ("scenario", "net_usd" | "net_pct") => Ok(Subject::NetSaving(value)),
            ("scenario", _) => Err("a scenario has saved_usd, saved_pct, net_usd and net_pct".into()),
            (field, _) => Ok(Subject::Group { field: field.into(), value, metric: metric()? }),
        }
    }
}

impl FromStr for Budget {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        // A value may itself hold a sign or a colon, so both are looked for from the end.
        let (subject, test) = written.split_at(written.rfind(['<', '>']).ok_or(EXPECTED)?);
        let (sign, is_crossed) =
            SIGNS.into_iter().find(|(sign, _)| test.starts_with(sign)).ok_or(EXPECTED)?;
        let (scope, sum) = match subject.rsplit_once(':') {
            Some((scope, sum)) => (Some(scope), sum.trim()),
            None => (None, subject.trim()),
        };
        let subject = Subject::parse(scope, sum)?;
        let limit = test[sign.len()..].trim();
        let is_share = sum.ends_with("_pct") || limit.ends_with('%');
        match limit.trim_start_matches('$').trim_end_matches('%').parse::<f64>() {
            Ok(limit) if limit.is_finite() => {
                Ok(Budget { written: written.into(), subject, is_share, is_crossed, limit })
            }
            _ => Err(EXPECTED.into()),
        }
    }
}

impl Budget {
    /// The field that records must be grouped on.
    pub fn field(&self) -> Option<&str> {
        match &self.subject {
            Subject::Group { field, .. } => Some(field),
            _ => None,
        }
    }

    /// The number to hold against the limit.
    fn measure(&self, tally: &Tally) -> Result<f64, String> {
        let total = &tally.total;
        let amount = match &self.subject {
            Subject::Total(metric) => total.get(*metric),
            Subject::Group { field, value, metric } => sum_of_group(tally, field, value, *metric)?,
            Subject::GrossSaving(name) => self.saving(tally, name)?.saved_usd.dollars(),
            Subject::NetSaving(name) => self.saving(tally, name)?.net_usd.dollars(),
        };
        let whole = match &self.subject {
            Subject::Total(metric) | Subject::Group { metric, .. } => total.get(*metric),
            Subject::GrossSaving(_) | Subject::NetSaving(_) => total.usd.dollars(),
        };
        Ok(if self.is_share { share(amount, whole).unwrap_or(0.0) } else { amount })
    }

    fn saving(&self, tally: &Tally, name: &str) -> Result<weighbridge_record::Saving<'static>, String> {
        tally.require_stage(Stage::Intercept, "a scenario")?;
        if !tally.is_empty() && scenarios::ranked(tally).iter().all(|scenario| scenario.name != name) {
            warn(&format!("--fail-if {}: the savings table has no such scenario", self.written));
        }
        Ok(tally.total.saving(name))
    }
}

/// One sum of the records whose `field` is `value`. A value in the wrong case is an error, not a zero.
fn sum_of_group(tally: &Tally, field: &str, value: &str, metric: Metric) -> Result<f64, String> {
    tally.require_field(field)?;
    let groups = groups::by(&[field], tally, None);
    if let Some(group) = groups.iter().find(|group| group.key.name().as_deref() == Some(value)) {
        return Ok(group.sums.get(metric));
    }
    let mut names = groups.iter().filter_map(|group| group.key.name());
    match names.find(|name| name.eq_ignore_ascii_case(value)) {
        Some(spelling) => Err(format!("the records spell it `{spelling}`")),
        None => Ok(0.0),
    }
}

/// One sentence for each budget that was crossed.
pub fn crossed(budgets: &[Budget], tally: &Tally) -> run::Result<Vec<String>> {
    let mut crossed = Vec::new();
    for budget in budgets {
        let written = &budget.written;
        let value =
            budget.measure(tally).map_err(|cause| Stop::Failed(format!("--fail-if {written}: {cause}")))?;
        if (budget.is_crossed)(&value, &budget.limit) {
            let rounded = (value * 1e4).round() / 1e4;
            crossed.push(format!("budget crossed: {written} (it is {rounded})"));
        }
    }
    Ok(crossed)
}
