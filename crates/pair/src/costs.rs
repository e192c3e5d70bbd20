//! Puts an entry's costs on its record.

use std::collections::BTreeMap;

use jiff::civil::Date;
use weighbridge_ledger::Cost;
use weighbridge_record::{Charge, Lot, Record, Usd};

use crate::emit::text;

/// Fills in what was billed, on a record of `day` that has its kind, model and branch.
pub fn put_costs<'a>(record: &mut Record<'a>, costs: &'a [Cost], day: Date) {
    record.billed_tokens = Some(costs.iter().fold(0, |sum, cost| cost.tokens.saturating_add(sum)));
    let has_results = record.has_results();
    // Nearly every record is this simple, and needs no list of charges.
    if let [cost] = costs
        && cost.is_at_list_price()
        && cost.bucket.day == day
        && record.branch.as_deref() == cost.bucket.branch.as_deref()
        && record.model.as_deref() == Some(&cost.bucket.model.name)
    {
        record.usd = Some(cost.usd);
        record.result_usd = has_results.then_some(cost.result_usd);
        return;
    }
    let mut charges = Vec::with_capacity(costs.len());
    // A day, model and branch have one unpriced charge, whichever rates its tokens lack.
    let mut unpriced = BTreeMap::new();
    for cost in costs {
        let day = Some(cost.bucket.day.to_string().into());
        let branch = cost.bucket.branch.as_deref().and_then(text);
        let place = Charge { day, branch, model: text(&cost.bucket.model.name), ..Charge::default() };
        let unpriced_tokens = cost.unpriced_tokens();
        if !cost.bucket.priced || unpriced_tokens > 0 {
            let key = (cost.bucket.day, &cost.bucket.model.name, cost.bucket.branch.as_deref());
            let sum = unpriced.entry(key).or_insert_with(|| place.clone());
            sum.billed_tokens = sum.billed_tokens.saturating_add(unpriced_tokens);
        }
        if cost.bucket.priced && (cost.tokens > unpriced_tokens || cost.usd != Usd::ZERO) {
            charges.push(Charge {
                billed_tokens: cost.tokens.saturating_sub(unpriced_tokens),
                usd: Some(cost.usd),
                result_usd: has_results.then_some(cost.result_usd),
                agent_priced: cost.is_agent_priced().then_some(true),
                ..place
            });
        }
    }
    charges.extend(unpriced.into_values());
    record.set_charges(charges);
    let lots: Vec<Lot> = costs.iter().flat_map(Cost::lots).collect();
    record.to_price = (!lots.is_empty()).then_some(lots);
}
