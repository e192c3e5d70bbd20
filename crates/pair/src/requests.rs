//! Puts a request's usage, price and standing on its record.

use weighbridge_ledger::{BilledRequest, Held};
use weighbridge_record::{Named, Record};

use crate::emit::text;

/// Fills in the fields that only a request's record has.
pub fn put_request<'a>(record: &mut Record<'a>, request: &'a BilledRequest) {
    let usage = &request.usage;
    record.purpose = Some(request.purpose.into());
    record.input_tokens = Some(usage.input);
    record.cache_write_tokens = Some(usage.cache_write + usage.cache_write_1h);
    record.cache_write_1h_tokens = Some(usage.cache_write_1h);
    record.cache_read_tokens = Some(usage.cache_read);
    record.output_tokens = Some(usage.output);
    request.dollars.put_on(record);
    record.to_price = request.lot().map(|lot| vec![lot]);
    if request.is_agent_priced {
        record.agent_priced = Some(Named(vec![(request.model.name.as_str().into(), usage.billed())]));
    }

    let told = &request.circumstances;
    record.branch = told.branch.as_deref().and_then(text);
    record.entrypoint = told.entrypoint.as_deref().and_then(text);
    record.effort = told.effort.as_deref().and_then(text);
    record.skill = told.skill.as_deref().and_then(text);

    record.pr = request.pull_request.as_deref().and_then(text);
    record.limit_hit = request.limit_hit.then_some(true);
    record.held = request.held.map(|held| {
        let mut parts = Vec::with_capacity(Held::SORTS);
        parts.extend(held.parts().map(|(sort, tokens)| (sort.into(), tokens)));
        Named(parts)
    });

    let standing = &request.standing;
    record.context_tokens = request.context_tokens();
    record.previous_tokens = standing.previous_tokens;
    record.baseline_tokens = standing.baseline_tokens;
    record.after_compaction = standing.after_compaction.then_some(true);
    record.idle_seconds = standing.idle_seconds;
    record.cache_ttl = standing.cache_ttl;
    record.miss = standing.miss.map(|miss| miss.cause.into());
    record.missed_tokens = standing.miss.map(|miss| miss.tokens);
}
