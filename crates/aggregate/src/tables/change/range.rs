//! How far a change could be from what was measured, given that sessions differ by chance.
//!
//! The method is the jackknife: work the change out again with each session left out in turn. It draws no
//! random numbers, takes one pass, and widens when one session carries the result, where a bootstrap does not.

/// With fewer sessions than this on a side, their spread says nothing.
pub const FEWEST_SESSIONS: usize = 5;
/// The same for sessions of unequal weight: see [`effective_count`].
const FEWEST_EFFECTIVE: f64 = 3.0;

/// Student's t for a two-sided 99% interval, by degrees of freedom. The table has seven intervals, so chance
/// alone makes one of them claim a change at most seven times in a hundred.
const STUDENT_99: [(f64, f64); 15] = [
    (2.0, 9.925),
    (3.0, 5.841),
    (4.0, 4.604),
    (5.0, 4.032),
    (6.0, 3.707),
    (7.0, 3.499),
    (8.0, 3.355),
    (10.0, 3.169),
    (12.0, 3.055),
    (15.0, 2.947),
    (20.0, 2.845),
    (30.0, 2.750),
    (40.0, 2.704),
    (60.0, 2.660),
    (120.0, 2.617),
];

/// One value for each side of the split.
#[derive(Clone, Copy, Default)]
pub struct Sides<T> {
    /// For the time before the split.
    pub before: T,
    /// For the split's moment and later.
    pub after: T,
}

impl<T> Sides<T> {
    /// What `convert` makes of each side.
    pub fn map<'s, U>(&'s self, convert: impl Fn(&'s T) -> U) -> Sides<U> {
        Sides { before: convert(&self.before), after: convert(&self.after) }
    }

    /// The value of one side.
    pub fn side_mut(&mut self, is_after: bool) -> &mut T {
        if is_after { &mut self.after } else { &mut self.before }
    }
}

/// The ends of a 99% interval for a change, in percent.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    /// The largest fall, or the smallest rise.
    pub low: f64,
    /// The smallest fall, or the largest rise.
    pub high: f64,
}

impl Range {
    /// The interval around `log_ratio`, the logarithm of after over before. `weights` has each session's
    /// weight on each side. There is none if the sessions are too few, or too few of them carry the weight.
    pub fn around(log_ratio: f64, variance: f64, weights: &[Sides<f64>]) -> Option<Range> {
        let before = effective_count(weights.iter().map(|weight| weight.before))?;
        let after = effective_count(weights.iter().map(|weight| weight.after))?;
        // The allowance keeps a whole count from being rounded to just under itself.
        let freedom = before.min(after) - 1.0 + 1e-9;
        let (_, multiple) = STUDENT_99.iter().rfind(|(degrees, _)| *degrees <= freedom)?;
        let margin = multiple * variance.sqrt();
        let range = Range { low: as_percent(log_ratio - margin), high: as_percent(log_ratio + margin) };
        (range.low.is_finite() && range.high.is_finite()).then_some(range)
    }

    /// The narrowest interval that holds both.
    pub fn union(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

/// The change in percent that a logarithm of after over before stands for.
pub fn as_percent(log_ratio: f64) -> f64 {
    log_ratio.exp_m1() * 100.0
}

/// The jackknife's variance of `estimate`, from its values with each session left out in turn.
pub fn variance(estimate: f64, without_each: impl Iterator<Item = f64>) -> f64 {
    without_each.map(|without| (without - estimate).powi(2)).sum()
}

/// How many sessions of equal weight these are worth (Kish's count), or `None` if that is too few. Five
/// weights of 1 are worth 5, and 100, 1, 1, 1, 1 are worth 1.08.
fn effective_count(weights: impl Iterator<Item = f64>) -> Option<f64> {
    let weights: Vec<f64> = weights.filter(|weight| *weight > 0.0).collect();
    let sum: f64 = weights.iter().sum();
    let squares: f64 = weights.iter().map(|weight| weight * weight).sum();
    let count = sum * sum / squares;
    (weights.len() >= FEWEST_SESSIONS && count >= FEWEST_EFFECTIVE).then_some(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(weights: &[f64]) -> Option<Range> {
        let weights: Vec<_> = weights.iter().map(|&weight| Sides { before: weight, after: 1.0 }).collect();
        Range::around(0.0, 0.01, &weights)
    }

    #[test]
    fn five_equal_sessions_have_four_degrees_of_freedom() {
        assert!((range(&[0.3; 5]).unwrap().high - as_percent(0.4604)).abs() < 1e-9);
    }

    #[test]
    fn few_sessions_or_a_dominant_one_give_no_range() {
        assert!(range(&[1.0; 4]).is_none());
        assert!(range(&[100.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]).is_none());
    }
}
