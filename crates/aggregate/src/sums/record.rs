//! The amounts that a record adds.

use weighbridge_record::time::parse_day;
use weighbridge_record::{Agent, Agents, Charge, Kind, Named, Reason, Record, SIDE_REQUESTS, Word};

use super::{Adder, Amount, Count, SavingList, Signs};

/// What stands in for a model or a cause that a record does not name.
pub(super) const UNKNOWN: &str = "unknown";

/// The members of a field that may be absent.
pub(super) fn members<'n, T>(named: &'n Option<Named<T>>) -> impl Iterator<Item = (&'n str, &'n T)> {
    let members = named.as_ref().map_or(&[][..], |named| &named.0);
    members.iter().map(|(name, value)| (&**name, value))
}

/// Adds what a record of content has, other than its cost and its savings.
pub fn add_content(to: &mut impl Adder, record: &Record) {
    let tokens = record.tokens.unwrap_or(0);
    to.add_amount(Amount::Count(Count::Chars, record.chars.or(record.result_chars).unwrap_or(0)));
    to.add_amount(Amount::Count(Count::ResultChars, record.result_chars.unwrap_or(0)));
    to.add_amount(Amount::Count(Count::Lines, record.lines.unwrap_or(0)));
    to.add_amount(Amount::Count(Count::Images, record.images.unwrap_or(0)));
    to.add_amount(Amount::Count(Count::Tokens, tokens));
    to.add_amount(Amount::Count(Count::ResultTokens, record.result_tokens.unwrap_or(0)));
    to.add_amount(Amount::Count(Count::BlockedCalls, (record.shunt_blocked == Some(true)).into()));
    if record.is_call() {
        // A call that was never priced says nothing about whether usage is logged.
        let lacks_usage = record.rereads.is_some() && record.context_tokens.is_none();
        let is_of_other_agent = matches!(record.reason, Some(Word::Known(Reason::OtherAgent)));
        to.add_amount(Amount::Count(Count::Calls, 1));
        to.add_amount(Amount::Count(Count::CallsWithoutUsage, lacks_usage.into()));
        to.add_amount(Amount::Count(Count::OtherAgentCalls, is_of_other_agent.into()));
    }
    let is_server_overhead = record.tool.is_none() && record.mcp_server().is_some();
    to.add_amount(Amount::Count(Count::ServerOverheadRecords, is_server_overhead.into()));
    let has_content = !record.known_kind().is_some_and(Kind::is_from_ledger);
    match record.measured {
        Some(true) => to.add_amount(Amount::Count(Count::MeasuredTokens, tokens)),
        Some(false) if has_content => to.add_amount(Amount::Count(Count::EstimatedTokens, tokens)),
        _ => {}
    }
    if let Some(usd) = record.missing_usd {
        to.add_amount(Amount::Missing(record.missing_cause.as_ref().map_or(UNKNOWN, Word::as_str), usd));
    }
    add_day(to, record.day.as_deref());
}

/// Adds what a request has, other than its cost and its savings.
pub fn add_request(to: &mut impl Adder, request: &Record) {
    to.add_amount(Amount::Count(Count::Requests, 1));
    if let Some(usd) = request.miss_usd {
        to.add_amount(Amount::MissUsd(usd));
    }
    if request.limit_hit == Some(true) {
        to.add_amount(Amount::LimitHit);
    }
    add_day(to, request.day.as_deref());
}

/// The tokens that a record was billed for, be it content or a request.
pub fn billed_tokens(record: &Record) -> u64 {
    if !record.is_request() {
        return record.billed_tokens.unwrap_or(0);
    }
    sum([record.input_tokens, record.cache_write_tokens, record.cache_read_tokens, record.output_tokens])
}

fn sum(counts: impl IntoIterator<Item = Option<u64>>) -> u64 {
    counts.into_iter().fold(0, |sum, count| count.unwrap_or(0).saturating_add(sum))
}

/// Adds a record's whole cost. A request's price goes by the name of any other cost.
pub fn add_cost(to: &mut impl Adder, record: &Record) {
    add_billed_tokens(to, record, billed_tokens(record));
    if record.is_request() {
        to.add_amount(Amount::Usd(record.request_usd.unwrap_or_default()));
        let unpriced = unpriced_tokens(record);
        if unpriced > 0 {
            to.add_amount(Amount::Unpriced(record.model.as_deref().unwrap_or(UNKNOWN), unpriced));
        }
    } else {
        to.add_amount(Amount::Usd(record.usd.unwrap_or_default()));
        to.add_amount(Amount::ResultUsd(record.result_usd.unwrap_or_default()));
        for (model, tokens) in members(&record.unpriced) {
            to.add_amount(Amount::Unpriced(model, *tokens));
        }
    }
    for (model, tokens) in members(&record.agent_priced) {
        to.add_amount(Amount::AgentPriced(model, *tokens));
    }
}

fn unpriced_tokens(request: &Record) -> u64 {
    match (request.request_usd, &request.to_price) {
        (None, _) => billed_tokens(request),
        (Some(_), Some(lots)) if request.agent_priced.is_none() => sum(lots
            .iter()
            .flat_map(|lot| [lot.input, lot.cache_write, lot.cache_write_1h, lot.cache_read, lot.output])),
        (Some(_), _) => 0,
    }
}

/// Adds the part of `record`'s cost that fell on one day and model.
pub fn add_charge(to: &mut impl Adder, record: &Record, charge: &Charge) {
    let model = charge.model.as_deref().unwrap_or(UNKNOWN);
    add_billed_tokens(to, record, charge.billed_tokens);
    to.add_amount(match charge.usd {
        Some(usd) => Amount::Usd(usd),
        None => Amount::Unpriced(model, charge.billed_tokens),
    });
    to.add_amount(Amount::ResultUsd(charge.result_usd.unwrap_or_default()));
    if charge.agent_priced == Some(true) {
        to.add_amount(Amount::AgentPriced(model, charge.billed_tokens));
    }
    add_day(to, charge.day.as_deref());
}

/// The billed tokens of an `unlogged` record count as unlogged too.
fn add_billed_tokens(to: &mut impl Adder, record: &Record, tokens: u64) {
    to.add_amount(Amount::Count(Count::BilledTokens, tokens));
    if record.known_kind() == Some(Kind::Unlogged) {
        to.add_amount(Amount::Count(Count::UnloggedTokens, tokens));
        if record.source.as_deref() == Some(SIDE_REQUESTS) {
            to.add_amount(Amount::Count(Count::SideTokens, tokens));
        }
    }
}

/// Widens the period to hold `day`, if that is a date.
pub fn add_day(to: &mut impl Adder, day: Option<&str>) {
    if let Some(day) = day.and_then(parse_day) {
        to.add_amount(Amount::Day(day));
    }
}

/// Adds what intercept found that a record could have saved.
pub fn add_savings(to: &mut impl Adder, record: &Record) {
    if record.savings.is_none() && record.sweep.is_none() && record.worlds.is_none() {
        return;
    }
    let agent = record.agent.as_deref().map(Agent::named);
    for (list, savings) in [(SavingList::Scenarios, &record.savings), (SavingList::Sweep, &record.sweep)] {
        for (name, saving) in members(savings) {
            to.add_amount(Amount::Saving { list, name, saving, agents: agent.map(Agents::only) });
        }
    }
    // The settings are Claude Code's, so another agent's request adds nothing.
    if let Some(worlds) = &record.worlds
        && record.is_request()
        && agent == Some(Agent::CLAUDE)
    {
        to.add_amount(Amount::Worlds(worlds));
        if let Some(day) = record.day.as_deref().and_then(parse_day) {
            to.add_amount(Amount::Signs(Signs::of_request(record), day));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sums::Sums;

    #[test]
    fn tokens_with_no_price_are_not_shown_as_free() {
        let mut sums = Sums::default();
        add_charge(&mut sums, &Record::default(), &Charge { billed_tokens: 7, ..Charge::default() });
        assert_eq!(sums.priced(), None);
        assert_eq!(sums.unpriced_tokens(), 7);
    }
}
