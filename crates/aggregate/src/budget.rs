//! `--fail-if [FIELD=VALUE:]SUM>LIMIT`.

use std::str::FromStr;

use weighbridge_cli::run::{Result, Stop, warn};
use weighbridge_record::Stage;

use crate::groups;
use crate::table::share;
use crate::tables::savings;
use crate::tally::{Metric, Tally};

/// The scope that picks a row of the savings table instead of records.
const SCENARIO: &str = "scenario";

type Test = fn(&f64, &f64) -> bool;

#[derive(Clone)]
pub struct Budget {
    written: String,
    scope: Option<(String, String)>,
    quantity: Quantity,
    /// As a percentage of the whole.
    is_share: bool,
    holds: Test,
    limit: f64,
}

#[derive(Clone, Copy)]
enum Quantity {
    Sum(Metric),
    Gross,
    Net,
}

impl FromStr for Budget {
    type Err = String;

    fn from_str(written: &str) -> std::result::Result<Self, String> {
        let form = || {
            "expected a budget such as 'usd>200', 'tool=Read:usd_pct>30' or 'scenario=shunt:net_usd>10'"
                .to_owned()
        };
        let (subject, test) = written.split_at(written.rfind(['<', '>']).ok_or_else(form)?);
        let tests: [(&str, Test); 4] = [(">=", f64::ge), ("<=", f64::le), (">", f64::gt), ("<", f64::lt)];
        let (limit, holds) = tests
            .into_iter()
            .find_map(|(sign, holds)| Some((test.strip_prefix(sign)?.trim(), holds)))
            .ok_or_else(form)?;
        let (scope, name) =
            subject.rsplit_once(':').map_or((None, subject), |(scope, name)| (Some(scope), name));
        let scope = scope.map(|scope| scope.split_once('=').ok_or_else(form)).transpose()?;
        let scope = scope.map(|(field, value)| (field.trim().to_owned(), value.trim().to_owned()));
        let (name, is_scenario) = (name.trim(), scope.as_ref().is_some_and(|(field, _)| field == SCENARIO));
        let quantity = match name {
            "saved_usd" | "saved_pct" if is_scenario => Quantity::Gross,
            "net_usd" | "net_pct" if is_scenario => Quantity::Net,
            _ if is_scenario => return Err("a scenario has saved_usd, saved_pct, net_usd and net_pct".into()),
            _ => {
                Quantity::Sum(Metric::named(name.strip_suffix("_pct").unwrap_or(name)).ok_or_else(|| {
                    format!("`{name}` is not a sum; use one of {}, with _pct for a share", Metric::names())
                })?)
            }
        };
        let is_share = name.ends_with("_pct") || limit.ends_with('%');
        let limit = limit
            .trim_start_matches('$')
            .trim_end_matches('%')
            .parse()
            .ok()
            .filter(|limit: &f64| limit.is_finite());
        Ok(Budget {
            written: written.into(),
            scope,
            quantity,
            is_share,
            holds,
            limit: limit.ok_or_else(form)?,
        })
    }
}

impl Budget {
    /// The field that records must be grouped on.
    pub fn field(&self) -> Option<&str> {
        self.scope.as_ref().map(|(field, _)| field.as_str()).filter(|&field| field != SCENARIO)
    }

    fn measure(&self, tally: &Tally) -> std::result::Result<f64, String> {
        let value = self.scope.as_ref().map_or("", |(_, value)| value);
        let (part, whole) = match (self.quantity, self.field()) {
            (Quantity::Sum(metric), None) => (tally.total.get(metric), tally.total.get(metric)),
            (Quantity::Sum(metric), Some(field)) => {
                tally.lacks(field).map_or(Ok(()), Err)?;
                let groups = groups::by(&[field], tally, None);
                let group = groups.iter().find(|group| group.text(0).as_deref() == Some(value));
                let spelling = groups
                    .iter()
                    .filter_map(|group| group.text(0))
                    .find(|text| text.eq_ignore_ascii_case(value));
                if let Some(spelling) = spelling.filter(|_| group.is_none()) {
                    return Err(format!("the records spell it `{spelling}`"));
                }
                (group.map_or(0.0, |group| group.sums.get(metric)), tally.total.get(metric))
            }
            (quantity, _) => {
                tally.lacks_stage(Stage::Intercept, "a scenario").map_or(Ok(()), Err)?;
                if !tally.is_empty() && savings::rows(tally).iter().all(|row| row.name != value) {
                    warn(&format!("--fail-if {}: the savings table has no such scenario", self.written));
                }
                let saving = tally.total.saving(value);
                let usd = if matches!(quantity, Quantity::Net) { saving.net_usd } else { saving.saved_usd };
                (usd.dollars(), tally.total.usd.dollars())
            }
        };
        Ok(if self.is_share { share(part, whole).unwrap_or(0.0) } else { part })
    }
}

/// One sentence for each budget that was crossed.
pub fn crossed(budgets: &[Budget], tally: &Tally) -> Result<Vec<String>> {
    let mut crossed = Vec::new();
    for budget in budgets {
        let value = budget
            .measure(tally)
            .map_err(|cause| Stop::Failed(format!("--fail-if {}: {cause}", budget.written)))?;
        if (budget.holds)(&value, &budget.limit) {
            crossed.push(format!(
                "budget crossed: {} (it is {})",
                budget.written,
                (value * 1e4).round() / 1e4
            ));
        }
    }
    Ok(crossed)
}
