//! `--fail-if [FIELD=VALUE:]SUM>LIMIT`.

mod readings;

use std::str::FromStr;

use weighbridge_cli::run::{self, Stop, warn};
use weighbridge_cli::text::plural;

use self::readings::{Reading, Readings};
use crate::numbers::share;
use crate::sums::Metric;
use crate::tally::{Tally, View};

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
    LowSaving(String),
    HighSaving(String),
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
            ("scenario", "net_low_usd" | "net_low_pct") => Ok(Subject::LowSaving(value)),
            ("scenario", "net_high_usd" | "net_high_pct") => Ok(Subject::HighSaving(value)),
            ("scenario", _) => {
                Err("a scenario has saved_usd, net_usd, net_low_usd and net_high_usd, each also as _pct"
                    .into())
            }
            (field, _) => {
                View::check_agreement(&[field], Some(sum.strip_suffix("_pct").unwrap_or(sum)))?;
                Ok(Subject::Group { field: field.into(), value, metric: metric()? })
            }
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

    /// The sum that is limited. A saving is in dollars.
    fn metric(&self) -> Metric {
        match &self.subject {
            Subject::Total(metric) | Subject::Group { metric, .. } => *metric,
            Subject::GrossSaving(_)
            | Subject::NetSaving(_)
            | Subject::LowSaving(_)
            | Subject::HighSaving(_) => Metric::Usd,
        }
    }

    /// The view that it is held against: that of its field or sum, or else the report's.
    fn view(&self, tally: &Tally) -> View {
        let of_content = View::of_metric(self.metric()).filter(|&view| view == View::Content);
        self.field().and_then(View::of_field).or(of_content).unwrap_or(tally.view)
    }

    fn readings(&self, tally: &Tally) -> run::Result<Readings> {
        let view = self.view(tally);
        tally.require_view(view, "it").map_err(Stop::Failed)?;
        match &self.subject {
            Subject::Total(metric) => {
                Ok(Readings { each: vec![Reading::of(&tally.total, *metric)], cut: 0.0 })
            }
            Subject::Group { field, value, metric } => {
                readings::of_groups(tally, view, field, value, *metric)
            }
            Subject::GrossSaving(name) => readings::of_scenarios(tally, name, |saving| saving.saved_usd),
            Subject::NetSaving(name) => readings::of_scenarios(tally, name, |saving| saving.net_usd),
            Subject::LowSaving(name) => readings::of_scenarios(tally, name, |saving| saving.low()),
            Subject::HighSaving(name) => readings::of_scenarios(tally, name, |saving| saving.high()),
        }
    }

    /// A sentence on why the budget does not pass, unless it does.
    fn failure(&self, tally: &Tally) -> run::Result<Option<String>> {
        let written = &self.written;
        let Readings { mut each, cut } = self.readings(tally)?;
        if each.is_empty() {
            warn(&format!("--fail-if {written}: nothing in the period matches, so it counts as 0"));
            each.push(Reading::default());
        }
        let whole = tally.total_in(self.view(tally)).get(self.metric());
        let value_of = |reading: &Reading, extra: f64| {
            let amount = reading.amount + extra;
            if self.is_share { share(amount, reading.whole.unwrap_or(whole)).unwrap_or(0.0) } else { amount }
        };
        let crosses = |reading: &Reading, extra| (self.is_crossed)(&value_of(reading, extra), &self.limit);

        let crossing: Vec<&Reading> = each.iter().filter(|reading| crosses(reading, 0.0)).collect();
        if let Some(largest) = crossing.iter().max_by(|a, b| a.amount.total_cmp(&b.amount)) {
            let name = largest.name.as_deref().unwrap_or("it");
            let rounded = (value_of(largest, 0.0) * 1e4).round() / 1e4;
            let others = match crossing.len() - 1 {
                0 => String::new(),
                count => format!(", and {count} more crossed it"),
            };
            return Ok(Some(format!("budget crossed: {written} ({name} is {rounded}{others})")));
        }
        let unpriced = match self.metric() {
            Metric::Count(_) => 0,
            _ if self.is_share => tally.total.unpriced_tokens(),
            _ => each.iter().fold(0, |sum, reading| reading.unpriced_tokens.saturating_add(sum)),
        };
        let lacks_requests = tally.has_rows_without_requests || !(tally.has_requests() || tally.is_empty());
        let doubt = if lacks_requests && View::of_metric(self.metric()) == Some(View::Requests) {
            "some of the input has no requests".into()
        } else if unpriced > 0 {
            format!("no price for {}; add it with --prices", plural(unpriced, "token"))
        } else if self.is_share
            && each.iter().any(|reading| reading.whole == Some(0.0) && reading.amount != 0.0)
        {
            "rows of a filtered bill do not keep what its requests cost".into()
        } else if each.iter().any(|reading| crosses(reading, cut)) {
            "an `other` row may hold enough to cross it; save the rows without --limit".into()
        } else {
            return Ok(None);
        };
        Ok(Some(format!("budget cannot be checked: {written} ({doubt})")))
    }
}

/// One sentence for each budget that was crossed, or that the input cannot show to be kept.
pub fn crossed(budgets: &[Budget], tally: &Tally) -> run::Result<Vec<String>> {
    let mut crossed = Vec::new();
    for budget in budgets {
        let with_budget = |cause| format!("--fail-if {}: {cause}", budget.written);
        crossed.extend(budget.failure(tally).map_err(|stop| match stop {
            Stop::Usage(cause) => Stop::Usage(with_budget(cause)),
            Stop::Failed(cause) => Stop::Failed(with_budget(cause)),
            other => other,
        })?);
    }
    Ok(crossed)
}
