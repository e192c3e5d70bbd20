//! A measure that is one sum over another, such as dollars over requests, on each side of the split.

use super::range::{Range, Sides, variance};

/// The two sums of a measure.
#[derive(Clone, Copy, Default)]
pub struct Ratio {
    /// What is measured, such as dollars.
    pub amount: f64,
    /// What it is spread over, such as requests.
    pub count: f64,
}

impl Ratio {
    /// Adds to both sums.
    pub fn add(&mut self, amount: f64, count: f64) {
        self.amount += amount;
        self.count += count;
    }

    /// The amount for each one counted, if any was.
    pub fn value(self) -> Option<f64> {
        (self.count > 0.0).then(|| self.amount / self.count)
    }

    /// These sums without a part of them.
    pub fn without(self, part: Ratio) -> Ratio {
        Ratio { amount: self.amount - part.amount, count: self.count - part.count }
    }
}

/// What a measure's amount is.
#[derive(Clone, Copy, PartialEq)]
pub enum Amount {
    /// Dollars or tokens.
    Quantity,
    /// A count of rare events, of which a side may have none.
    Events,
}

/// The sums of all the parts.
pub fn total(parts: &[Sides<Ratio>]) -> Sides<Ratio> {
    let mut total = Sides::<Ratio>::default();
    for part in parts {
        total.before.add(part.before.amount, part.before.count);
        total.after.add(part.after.amount, part.after.count);
    }
    total
}

/// The interval for the change in a measure, from the sums of each session, or of each day. A part that
/// spans the split is left out of both sides at once, since its halves are not independent.
pub fn range(parts: &[Sides<Ratio>], amount: Amount) -> Option<Range> {
    // Half an event on each side gives a rate of zero a logarithm (Haldane's correction).
    let padding = if amount == Amount::Events { 0.5 } else { 0.0 };
    let log = |side: Ratio| ((side.amount + padding) / side.count).ln();
    let Sides { before, after } = total(parts);
    if before.amount + after.amount <= 0.0 {
        return None;
    }
    let estimate = log(after) - log(before);
    let without = |part: &Sides<Ratio>| log(after.without(part.after)) - log(before.without(part.before));
    let mut variance = variance(estimate, parts.iter().map(without));
    if amount == Amount::Events {
        // However evenly they are spread, a few events vary as much as a Poisson count does.
        variance = variance.max(1.0 / (before.amount + padding) + 1.0 / (after.amount + padding));
    }
    let weights: Vec<_> = parts.iter().map(|part| part.map(|side| side.count)).collect();
    let mut range = Range::around(estimate, variance, &weights)?;
    if after.amount == 0.0 {
        range.low = -100.0;
    }
    Some(range)
}
