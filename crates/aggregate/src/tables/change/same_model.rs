//! The change in a typical session, each set against sessions on the same model.
//!
//! A few long sessions and the choice of model decide the overall figures, so those move a lot by chance.
//! Here each session has about one vote, on a logarithmic scale, and a model is compared only with itself.

use std::collections::BTreeMap;

use super::range::{Range, Sides, as_percent, variance};
use super::ratio::Ratio;

/// A session with this many requests has half a vote. Very short ones are mostly their first cache write.
const HALF_VOTE_REQUESTS: f64 = 10.0;
/// Models that both sides used must have this share of each side's votes, to speak for it.
const LEAST_SHARED: f64 = 0.5;

/// The sums of a measure, by the model's name.
pub type ByModel<'a> = BTreeMap<&'a str, Sides<Ratio>>;

/// The change with the model held fixed.
#[derive(Clone, Copy)]
pub struct SameModel {
    /// In percent.
    pub change: f64,
    /// Its interval.
    pub range: Range,
}

/// A session's votes, as a ratio whose value is the logarithm of its own.
fn vote(sums: &Ratio) -> Ratio {
    let Some(value) = sums.value().filter(|value| *value > 0.0) else { return Ratio::default() };
    let weight = sums.count / (sums.count + HALF_VOTE_REQUESTS);
    Ratio { amount: weight * value.ln(), count: weight }
}

/// How much a model tells of the change: little, unless both sides used it.
fn information(votes: Sides<Ratio>) -> f64 {
    // What is left of a model's only session, once that is taken out, is rounding.
    let is_used = votes.before.count.min(votes.after.count) > 1e-9;
    if is_used { 1.0 / (1.0 / votes.before.count + 1.0 / votes.after.count) } else { 0.0 }
}

/// The weighted mean of each model's logarithm of after over before, without the votes of one session.
fn log_ratio(totals: &ByModel, left_out: &ByModel) -> f64 {
    let mut mean = Ratio::default();
    for (model, total) in totals {
        let part = left_out.get(model).copied().unwrap_or_default();
        let rest =
            Sides { before: total.before.without(part.before), after: total.after.without(part.after) };
        let weight = information(rest);
        if let Some((before, after)) = rest.before.value().zip(rest.after.value()) {
            mean.add(weight * (after - before), weight);
        }
    }
    mean.amount / mean.count
}

/// A session's part in the estimate, on each side.
fn weight(session: &ByModel, totals: &ByModel) -> Sides<f64> {
    let mut weight = Sides::<f64>::default();
    for (model, votes) in session {
        let total = totals[model];
        let information = information(total);
        if information > 0.0 {
            weight.before += information * votes.before.count / total.before.count;
            weight.after += information * votes.after.count / total.after.count;
        }
    }
    weight
}

fn is_mostly_shared(totals: &ByModel) -> bool {
    let mut shared = Sides::<Ratio>::default();
    for total in totals.values() {
        let counts = if information(*total) > 0.0 { 1.0 } else { 0.0 };
        shared.before.add(counts * total.before.count, total.before.count);
        shared.after.add(counts * total.after.count, total.after.count);
    }
    [shared.before, shared.after].iter().all(|side| side.value().is_some_and(|share| share >= LEAST_SHARED))
}

/// The change, from each session's sums. `None` if the sides have too little in common.
///
/// If sessions on one model go from $0.10 a request to $0.07, and those on another from $0.30 to $0.21, it
/// is -30%, however the work moved between the two.
pub fn change<'a>(sessions: impl Iterator<Item = &'a ByModel<'a>>) -> Option<SameModel> {
    let votes_of =
        |session: &ByModel<'a>| session.iter().map(|(model, sums)| (*model, sums.map(vote))).collect();
    let sessions: Vec<ByModel> = sessions.map(votes_of).collect();
    let mut totals = ByModel::new();
    for (model, votes) in sessions.iter().flatten() {
        let total = totals.entry(model).or_default();
        total.before.add(votes.before.amount, votes.before.count);
        total.after.add(votes.after.amount, votes.after.count);
    }
    if !is_mostly_shared(&totals) {
        return None;
    }
    let estimate = log_ratio(&totals, &ByModel::new());
    let variance = variance(estimate, sessions.iter().map(|session| log_ratio(&totals, session)));
    let weights: Vec<_> = sessions.iter().map(|session| weight(session, &totals)).collect();
    Some(SameModel { change: as_percent(estimate), range: Range::around(estimate, variance, &weights)? })
}
