//! What a picture's sizes stand for.

use weighbridge_cli::text::plural;
use weighbridge_record::Usd;

use super::axis::Unit;
use crate::numbers::{dollars, share};
use crate::sums::{Count, Metric, Sums};
use crate::tables::Data;

/// Dollars. Where nothing has a price it is characters, or billed tokens if there are no characters either.
#[derive(Clone, Copy)]
pub struct Measure {
    /// The sum that is drawn.
    pub metric: Metric,
    /// That sum over the whole period.
    pub whole: f64,
}

impl Measure {
    /// The measure of a report's period.
    pub fn of(data: Data) -> Self {
        let total = data.now.total_in(data.now.view);
        let metrics = [Metric::Usd, Metric::Count(Count::Chars)];
        let metric = metrics.into_iter().find(|&metric| total.get(metric) > 0.0);
        let metric = metric.unwrap_or(Metric::Count(Count::BilledTokens));
        Measure { metric, whole: total.get(metric) }
    }

    /// Whether it is dollars.
    pub fn is_cost(self) -> bool {
        self.metric == Metric::Usd
    }

    /// How much of it `sums` has.
    pub fn amount(self, sums: &Sums) -> f64 {
        sums.get(self.metric)
    }

    /// `amount` as a percentage of the whole.
    pub fn share(self, amount: f64) -> f64 {
        share(amount, self.whole).unwrap_or(0.0)
    }

    /// `amount` with its unit: `$1.50`, `20 characters`.
    pub fn name(self, amount: f64) -> String {
        match self.metric {
            Metric::Usd => dollars(Usd::from_dollars(amount)),
            Metric::Count(Count::BilledTokens) => plural(amount as u64, "token"),
            _ => plural(amount as u64, "character"),
        }
    }

    /// The unit of an axis of it.
    pub fn unit(self) -> Unit {
        if self.is_cost() { Unit::Dollars } else { Unit::Count }
    }

    /// Whichever of the two is in this measure.
    pub fn pick(self, usd: Usd, chars: u64) -> f64 {
        if self.is_cost() { usd.dollars() } else { chars as f64 }
    }

    /// What the whole is called.
    pub fn noun(self) -> &'static str {
        if self.is_cost() { "the bill" } else { "the context" }
    }

    /// What an amount is called, at the start of a sentence.
    pub fn title(self) -> &'static str {
        match self.metric {
            Metric::Usd => "Cost",
            Metric::Count(Count::BilledTokens) => "Billed tokens",
            _ => "Characters",
        }
    }
}
