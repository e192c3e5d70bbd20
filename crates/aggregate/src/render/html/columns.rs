//! Stacked columns along an axis of time: the arithmetic. `trend` draws them.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use jiff::civil::DateTime;

use super::calendar::{Period, local_time};
use super::series::{Series, add_to, billing_classes, cost_by_class};
use crate::tally::Requests;

/// Sums of dollars that differ by less than this differ only by rounding.
const ROUNDING: f64 = 0.00005;

/// One period's stack.
#[derive(Default)]
pub struct Column {
    /// Its amount in each layer.
    pub amounts: Vec<f64>,
    /// A plan's limit was hit in it.
    pub limit_hit: bool,
}

impl Column {
    /// Its whole height.
    pub fn total(&self) -> f64 {
        self.amounts.iter().sum()
    }
}

/// The columns of a chart. A period with nothing in it has none.
pub struct Columns {
    /// How long each is.
    pub period: Period,
    /// The layers, from the bottom up.
    pub series: Vec<Series>,
    /// The columns, by when they start.
    pub by_start: BTreeMap<DateTime, Column>,
}

impl Columns {
    /// A chart with no columns yet.
    pub fn new(period: Period, series: Vec<Series>) -> Self {
        Columns { period, series, by_start: BTreeMap::new() }
    }

    /// Adds `amount` to one layer of the column that holds `time`.
    pub fn add(&mut self, time: DateTime, layer: usize, amount: f64) {
        let column = self.by_start.entry(self.period.start(time)).or_default();
        column.amounts.resize(self.series.len(), 0.0);
        column.amounts[layer] += amount;
    }

    /// From the start of the first column to the end of the last.
    pub fn length(&self) -> SignedDuration {
        match (self.by_start.keys().next(), self.by_start.keys().next_back()) {
            (Some(&first), Some(&last)) => self.period.end(last).duration_since(first),
            _ => SignedDuration::ZERO,
        }
    }

    /// The start of every period from the first column to the last, empty ones included.
    pub fn starts(&self) -> impl Iterator<Item = DateTime> {
        let last = self.by_start.keys().next_back().copied();
        let next = move |&start: &DateTime| Some(self.period.end(start)).filter(|&end| Some(end) <= last);
        std::iter::successors(self.by_start.keys().next().copied(), next)
    }

    /// Joins columns into longer periods until `fits` is content, or they are years.
    pub fn joined_until(mut self, fits: impl Fn(&Columns) -> bool) -> Self {
        while let Some(longer) = self.period.longer().filter(|_| !fits(&self)) {
            let mut joined = Columns::new(longer, self.series.clone());
            for (&start, column) in &self.by_start {
                for (layer, &amount) in column.amounts.iter().enumerate() {
                    joined.add(start, layer, amount);
                }
            }
            self = joined;
        }
        self
    }

    /// The start of the column that holds `time`.
    fn holding(&self, time: DateTime) -> Option<DateTime> {
        let (&start, _) = self.by_start.range(..=time).next_back()?;
        (time < self.period.end(start)).then_some(start)
    }

    /// Marks the columns in which a limit was hit.
    pub fn mark_limits(&mut self, requests: &Requests) {
        for request in requests.all().filter(|request| request.limit_hit) {
            if let Some(start) = self.holding(local_time(request, requests)) {
                self.by_start.entry(start).or_default().limit_hit = true;
            }
        }
    }

    /// Splits columns of dollars by billing class. No column changes its height, so each agrees with the
    /// tables: what its requests do not explain, such as fees or rows, is a layer of its own.
    pub fn split_by_class(&mut self, requests: &Requests) {
        let mut by_class: BTreeMap<DateTime, [f64; 4]> = BTreeMap::new();
        for request in requests.all() {
            if let Some(start) = self.holding(local_time(request, requests)) {
                add_to(by_class.entry(start).or_default(), &cost_by_class(request));
            }
        }
        let mut splits: Vec<Vec<f64>> = Vec::new();
        for (start, column) in &self.by_start {
            splits.push(split(column.total(), by_class.get(start).copied().unwrap_or_default()));
        }
        if splits.iter().all(|amounts| amounts[..4].iter().all(|&amount| amount == 0.0)) {
            return;
        }
        self.series = billing_classes();
        self.series.push(Series::new("fees, or class unknown", "grey"));
        for (column, amounts) in self.by_start.values_mut().zip(splits) {
            column.amounts = amounts;
        }
    }

    /// Each layer's sum over all columns.
    pub fn totals(&self) -> Vec<f64> {
        let mut totals = vec![0.0; self.series.len()];
        for column in self.by_start.values() {
            add_to(&mut totals, &column.amounts);
        }
        totals
    }
}

/// `classes`, and then the rest of `total`. If they come to more than it, a filter has kept the requests and
/// dropped some of their content, and the classes of what is left are not known.
fn split(total: f64, classes: [f64; 4]) -> Vec<f64> {
    let rest = total - classes.iter().sum::<f64>();
    if rest < -ROUNDING {
        return vec![0.0, 0.0, 0.0, 0.0, total];
    }
    let mut amounts = classes.to_vec();
    amounts.push(if rest > ROUNDING { rest } else { 0.0 });
    amounts
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;
    use jiff::civil::date;

    use super::*;

    fn a_dollar_a_day(days: usize) -> Columns {
        let mut columns = Columns::new(Period::Day, vec![Series::new("cost", "blue")]);
        for day in date(2026, 1, 1).series(1.day()).take(days) {
            columns.add(day.into(), 0, 1.0);
        }
        columns
    }

    #[test]
    fn joining_columns_bounds_their_number_and_keeps_their_sum() {
        for (days, period) in [(100, Period::Day), (365, Period::Week), (2000, Period::Month)] {
            let columns = a_dollar_a_day(days).joined_until(|columns| columns.starts().count() <= 100);
            assert_eq!(columns.period, period);
            assert_eq!(columns.totals(), [days as f64]);
        }
    }

    #[test]
    fn a_split_keeps_the_height_of_its_column() {
        assert_eq!(split(10.0, [1.0, 2.0, 3.0, 4.0]), [1.0, 2.0, 3.0, 4.0, 0.0]);
        assert_eq!(split(12.0, [1.0, 2.0, 3.0, 4.0]), [1.0, 2.0, 3.0, 4.0, 2.0]);
        assert_eq!(split(5.0, [1.0, 2.0, 3.0, 4.0]), [0.0, 0.0, 0.0, 0.0, 5.0]);
    }

    #[test]
    fn a_time_after_a_block_ends_is_in_no_column() {
        let mut columns = Columns::new(Period::Block, vec![Series::new("cost", "blue")]);
        let at = |hour, minute| date(2026, 1, 1).at(hour, minute, 0, 0);
        columns.add(at(9, 0), 0, 1.0);
        assert_eq!(columns.holding(at(13, 59)), Some(at(9, 0)));
        assert_eq!(columns.holding(at(14, 0)), None);
    }
}
