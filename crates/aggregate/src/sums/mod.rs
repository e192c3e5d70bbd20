//! What is added up for any set of records. To add a sum, give it a [`Count`], a line in
//! [`Sums::of_record`], and a field in [`RowSums`](weighbridge_record::RowSums).

mod last_seen;
mod metric;
mod named;
mod row;
mod simulated;

use std::ops::{Index, IndexMut};

use jiff::civil::Date;
use weighbridge_record::{Agent, Agents, Charge, Kind, Named, Reason, Record, SIDE_REQUESTS, Saving, Usd};

pub use last_seen::LastSeen;
pub use metric::{Count, Metric};
pub use named::{ByName, NamedSums};
pub use simulated::Simulated;

use self::metric::COUNTS;

/// The first and last day with content or cost.
#[derive(Clone, Copy)]
pub struct Days {
    /// The earliest.
    pub first: Date,
    /// The latest.
    pub last: Date,
}

/// The sums of a set of records. Index it with a [`Count`].
#[derive(Clone, Default)]
pub struct Sums {
    counts: [u64; COUNTS.len()],
    /// The cost of the tokens that have a price. Show [`Sums::priced`] instead.
    pub usd: Usd,
    /// The results' part of `usd`.
    pub result_usd: Usd,
    /// The part of the bill that cache misses added.
    pub miss_usd: Usd,
    /// One of the requests was the last before a plan's limit was hit.
    pub limit_hit: bool,
    /// The period, if any record had a day.
    pub days: Option<Days>,
    named: Option<Box<NamedSums>>,
    simulated: Option<Box<Simulated>>,
}

impl Index<Count> for Sums {
    type Output = u64;

    fn index(&self, count: Count) -> &u64 {
        &self.counts[count as usize]
    }
}

impl IndexMut<Count> for Sums {
    fn index_mut(&mut self, count: Count) -> &mut u64 {
        &mut self.counts[count as usize]
    }
}

/// Reads a day written as `2026-03-01`.
pub fn parse_day(text: &str) -> Option<Date> {
    // jiff would also take the date out of a timestamp.
    if text.len() == "YYYY-MM-DD".len() { text.parse().ok() } else { None }
}

impl Sums {
    /// What one record of content adds.
    pub fn of_record(record: &Record) -> Sums {
        let mut sums = Sums::of_dollars(record.usd, record.result_usd);
        sums[Count::Calls] = record.is_call().into();
        sums[Count::Chars] = record.chars.or(record.result_chars).unwrap_or(0);
        sums[Count::ResultChars] = record.result_chars.unwrap_or(0);
        sums[Count::Lines] = record.lines.unwrap_or(0);
        sums[Count::Images] = record.images.unwrap_or(0);
        sums[Count::Tokens] = record.tokens.unwrap_or(0);
        sums[Count::ResultTokens] = record.result_tokens.unwrap_or(0);
        sums[Count::BilledTokens] = record.billed_tokens.unwrap_or(0);
        sums[Count::BlockedCalls] = (record.shunt_blocked == Some(true)).into();
        if record.is_call() {
            // A call that was never priced says nothing about whether usage is logged.
            sums[Count::CallsWithoutUsage] =
                (record.rereads.is_some() && record.context_tokens.is_none()).into();
            sums[Count::OtherAgentCalls] = (record.reason == Some(Reason::OtherAgent.into())).into();
        }
        sums.note_unlogged(record);
        sums[Count::ServerOverheadRecords] = (record.tool.is_none() && record.mcp_server().is_some()).into();
        let has_content = !record.known_kind().is_some_and(Kind::is_from_ledger);
        match record.measured {
            Some(true) => sums[Count::MeasuredTokens] = sums[Count::Tokens],
            Some(false) if has_content => sums[Count::EstimatedTokens] = sums[Count::Tokens],
            _ => {}
        }
        sums.add_named(&record.savings, &record.sweep, &record.unpriced);
        sums.note_agent(record);
        for (model, tokens) in record.agent_priced.iter().flat_map(|named| &named.0) {
            sums.add_agent_priced(model, *tokens);
        }
        if let Some(usd) = record.missing_usd {
            sums.add_missing(record.missing_cause.as_ref().map_or("unknown", |cause| cause.as_str()), usd);
        }
        sums.include_day(record.day.as_deref());
        sums
    }

    /// Counts the billed tokens as unlogged too, if they are those of an `unlogged` record.
    pub fn note_unlogged(&mut self, record: &Record) {
        if record.known_kind() == Some(Kind::Unlogged) {
            self[Count::UnloggedTokens] = self[Count::BilledTokens];
            if record.source.as_deref() == Some(SIDE_REQUESTS) {
                self[Count::SideTokens] = self[Count::BilledTokens];
            }
        }
    }

    /// What one request record adds. Its price goes by the name of any other cost.
    pub fn of_request(record: &Record) -> Sums {
        let mut sums = Sums::of_dollars(record.request_usd, None);
        let tokens =
            [record.input_tokens, record.cache_write_tokens, record.cache_read_tokens, record.output_tokens];
        let billed = tokens.into_iter().flatten().fold(0, u64::saturating_add);
        sums[Count::Requests] = 1;
        sums[Count::BilledTokens] = billed;
        sums.miss_usd = record.miss_usd.unwrap_or_default();
        sums.simulated = Simulated::of_request(record);
        sums.limit_hit = record.limit_hit == Some(true);
        sums.add_named(&record.savings, &record.sweep, &None);
        sums.note_agent(record);
        let awaiting_a_price = record
            .to_price
            .iter()
            .flatten()
            .flat_map(|lot| [lot.input, lot.cache_write, lot.cache_write_1h, lot.cache_read, lot.output]);
        let unpriced = match record.request_usd {
            None => billed,
            Some(_) if record.agent_priced.is_some() => 0,
            Some(_) => awaiting_a_price.flatten().fold(0, u64::saturating_add),
        };
        if unpriced > 0 {
            sums.add_unpriced(record.model.as_deref().unwrap_or("unknown"), unpriced);
        }
        for (model, tokens) in record.agent_priced.iter().flat_map(|named| &named.0) {
            sums.add_agent_priced(model, *tokens);
        }
        sums.include_day(record.day.as_deref());
        sums
    }

    /// What these sums of requests add to those of content, which has the cost and its days already.
    pub fn without_cost(&self) -> Sums {
        let mut sums = Sums { days: None, ..self.clone() };
        sums.clear_cost();
        sums
    }

    /// Whether they count requests, and have no content or cost. Such is a team's row of the kind `request`.
    pub fn is_of_requests_alone(&self) -> bool {
        let is_counted = |&(count, _): &(Count, &str)| (self[count] > 0) == (count == Count::Requests);
        COUNTS.iter().all(is_counted) && self.usd == Usd::ZERO && self.named().missing.is_empty()
    }

    /// The part of a record's cost that fell on one day and model.
    pub fn of_charge(charge: &Charge) -> Sums {
        let mut sums = Sums::of_dollars(charge.usd, charge.result_usd);
        sums[Count::BilledTokens] = charge.billed_tokens;
        if charge.usd.is_none() {
            sums.add_unpriced(charge.model.as_deref().unwrap_or("unknown"), charge.billed_tokens);
        }
        if charge.agent_priced == Some(true) {
            sums.add_agent_priced(charge.model.as_deref().unwrap_or("unknown"), charge.billed_tokens);
        }
        sums.include_day(charge.day.as_deref());
        sums
    }

    fn of_dollars(usd: Option<Usd>, result_usd: Option<Usd>) -> Sums {
        Sums { usd: usd.unwrap_or_default(), result_usd: result_usd.unwrap_or_default(), ..Sums::default() }
    }

    fn add_named(
        &mut self,
        savings: &Option<Named<Saving>>,
        sweep: &Option<Named<Saving>>,
        unpriced: &Option<Named<u64>>,
    ) {
        for (scenario, saving) in savings.iter().flat_map(|named| &named.0) {
            self.named_mut().savings.entry(scenario).add(saving);
        }
        for (threshold, saving) in sweep.iter().flat_map(|named| &named.0) {
            self.named_mut().sweep.entry(threshold).add(saving);
        }
        for (model, tokens) in unpriced.iter().flat_map(|named| &named.0) {
            self.add_unpriced(model, *tokens);
        }
    }

    /// Marks the savings, which are all `record`'s, as being of its agent.
    fn note_agent(&mut self, record: &Record) {
        let Some(named) = &mut self.named else { return };
        let agents = record.agent.as_deref().map(|name| Agents::only(Agent::named(name)));
        for (_, saving) in named.savings.0.iter_mut().chain(&mut named.sweep.0) {
            saving.agents = agents;
        }
    }

    fn add_unpriced(&mut self, model: &str, tokens: u64) {
        let sum = self.named_mut().unpriced.entry(model);
        *sum = sum.saturating_add(tokens);
    }

    fn add_agent_priced(&mut self, model: &str, tokens: u64) {
        let sum = self.named_mut().agent_priced.entry(model);
        *sum = sum.saturating_add(tokens);
    }

    fn add_missing(&mut self, cause: &str, usd: Usd) {
        *self.named_mut().missing.entry(cause) += usd;
    }

    /// The estimate of all the cost that was not logged, if there is any.
    pub fn missing_usd(&self) -> Option<Usd> {
        let missing = &self.named().missing;
        (!missing.is_empty()).then(|| missing.0.iter().map(|(_, usd)| *usd).sum())
    }

    /// Widens the period to hold `day`, if that is a date.
    pub fn include_day(&mut self, day: Option<&str>) {
        if let Some(day) = day.and_then(parse_day) {
            self.include_days(Days { first: day, last: day });
        }
    }

    fn include_days(&mut self, other: Days) {
        let days = self.days.get_or_insert(other);
        days.first = days.first.min(other.first);
        days.last = days.last.max(other.last);
    }

    /// The sums that go by name.
    pub fn named(&self) -> &NamedSums {
        static EMPTY: NamedSums = NamedSums {
            savings: ByName(Vec::new()),
            sweep: ByName(Vec::new()),
            unpriced: ByName(Vec::new()),
            missing: ByName(Vec::new()),
            agent_priced: ByName(Vec::new()),
        };
        self.named.as_deref().unwrap_or(&EMPTY)
    }

    /// The same, to be changed.
    pub fn named_mut(&mut self) -> &mut NamedSums {
        self.named.get_or_insert_default()
    }

    /// Takes out the savings and the sweep. The other named sums stay.
    pub fn take_savings(&mut self) -> NamedSums {
        let Some(mut named) = self.named.take() else { return NamedSums::default() };
        if !named.unpriced.is_empty() {
            self.named_mut().unpriced = std::mem::take(&mut named.unpriced);
        }
        if !named.agent_priced.is_empty() {
            self.named_mut().agent_priced = std::mem::take(&mut named.agent_priced);
        }
        if !named.missing.is_empty() {
            self.named_mut().missing = std::mem::take(&mut named.missing);
        }
        *named
    }

    /// Takes out the cost, for when it is added day by day or model by model instead.
    pub fn clear_cost(&mut self) {
        self[Count::BilledTokens] = 0;
        self[Count::UnloggedTokens] = 0;
        self[Count::SideTokens] = 0;
        self.usd = Usd::ZERO;
        self.result_usd = Usd::ZERO;
        if let Some(named) = &mut self.named {
            named.unpriced.0.clear();
            named.agent_priced.0.clear();
        }
    }

    /// Adds `other` to these sums.
    pub fn add(&mut self, other: &Sums) {
        for (sum, part) in self.counts.iter_mut().zip(other.counts) {
            *sum = sum.saturating_add(part);
        }
        self.usd += other.usd;
        self.result_usd += other.result_usd;
        self.miss_usd += other.miss_usd;
        self.limit_hit |= other.limit_hit;
        if let Some(days) = other.days {
            self.include_days(days);
        }
        if let Some(simulated) = &other.simulated {
            self.simulated.get_or_insert_default().add(simulated);
        }
        let Some(named) = &other.named else { return };
        for (scenario, saving) in &named.savings.0 {
            self.named_mut().savings.entry(scenario).add(saving);
        }
        for (threshold, saving) in &named.sweep.0 {
            self.named_mut().sweep.entry(threshold).add(saving);
        }
        for (model, tokens) in &named.agent_priced.0 {
            self.add_agent_priced(model, *tokens);
        }
        for (cause, usd) in &named.missing.0 {
            self.add_missing(cause, *usd);
        }
        for (model, tokens) in &named.unpriced.0 {
            self.add_unpriced(model, *tokens);
        }
    }

    /// One sum as a plain number.
    pub fn get(&self, metric: Metric) -> f64 {
        match metric {
            Metric::Count(count) => self[count] as f64,
            Metric::Usd => self.usd.dollars(),
            Metric::ResultUsd => self.result_usd.dollars(),
            Metric::MissUsd => self.miss_usd.dollars(),
        }
    }

    /// What `scenario` would save: nothing, if it reaches none of the records.
    pub fn saving(&self, scenario: &str) -> Saving<'static> {
        self.named().savings.get(scenario).cloned().unwrap_or_default()
    }

    /// What Claude Code's requests would have cost under other settings, if any went through intercept.
    pub fn simulated(&self) -> Option<&Simulated> {
        self.simulated.as_deref()
    }

    /// The billed tokens of all models with no price.
    pub fn unpriced_tokens(&self) -> u64 {
        self.named().unpriced.0.iter().fold(0, |sum, (_, tokens)| tokens.saturating_add(sum))
    }

    /// The dollars, unless all the tokens are of models with no price. Those are not free.
    pub fn priced(&self) -> Option<Usd> {
        let is_all_unpriced = self.usd == Usd::ZERO && !self.named().unpriced.is_empty();
        if is_all_unpriced { None } else { Some(self.usd) }
    }

    /// The article's estimate of tokens: characters divided by a fixed ratio, to a whole number.
    pub fn estimate_tokens(&self, chars_per_token: f64) -> f64 {
        (self[Count::Chars] as f64 / chars_per_token).round()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_with_no_price_are_not_shown_as_free() {
        let sums = Sums::of_charge(&Charge { billed_tokens: 7, ..Charge::default() });
        assert_eq!(sums.priced(), None);
        assert_eq!(sums.unpriced_tokens(), 7);
    }
}
