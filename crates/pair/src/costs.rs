//! Puts an entry's costs on its record.

use std::borrow::Cow;

use jiff::civil::Date;
use weighbridge_ledger::Cost;
use weighbridge_record::{Charge, Named, Record, Usd};

use crate::emit::text;

/// Fills in what was billed. `charges` is set only if some of it falls on another day or model than the record's.
pub fn put_costs<'a>(record: &mut Record<'a>, costs: &'a [Cost], day: Date, has_results: bool) {
    record.billed_tokens = Some(costs.iter().fold(0, |sum, cost| cost.tokens.saturating_add(sum)));
    if costs.is_empty() || costs.iter().any(|cost| cost.bucket.priced) {
        record.usd = Some(costs.iter().map(|cost| cost.usd).sum());
        record.result_usd = has_results.then(|| costs.iter().map(|cost| cost.result_usd).sum::<Usd>());
    }
    record.unpriced = tokens_by_model(costs.iter().filter(|cost| !cost.bucket.priced));
    record.agent_priced = tokens_by_model(costs.iter().filter(|cost| cost.is_agent_priced()));
    let falls_elsewhere =
        |cost: &Cost| cost.bucket.day != day || record.model.as_deref() != Some(&cost.bucket.model.name);
    if costs.iter().any(falls_elsewhere) {
        let charge = |cost: &'a Cost| Charge {
            day: Some(cost.bucket.day.to_string().into()),
            model: text(&cost.bucket.model.name),
            billed_tokens: cost.tokens,
            usd: cost.bucket.priced.then_some(cost.usd),
            result_usd: (cost.bucket.priced && has_results).then_some(cost.result_usd),
            agent_priced: cost.is_agent_priced().then_some(true),
        };
        record.charges = Some(costs.iter().map(charge).collect());
    }
}

/// `None` if there are no costs.
fn tokens_by_model<'a>(costs: impl Iterator<Item = &'a Cost>) -> Option<Named<'a, u64>> {
    let mut models: Vec<(Cow<str>, u64)> = Vec::new();
    for cost in costs {
        match models.iter_mut().find(|(name, _)| *name == cost.bucket.model.name) {
            Some((_, tokens)) => *tokens += cost.tokens,
            None => models.push((Cow::Borrowed(&cost.bucket.model.name), cost.tokens)),
        }
    }
    (!models.is_empty()).then_some(Named(models))
}
