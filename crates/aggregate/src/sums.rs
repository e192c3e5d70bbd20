//! What is added up for any set of records. To add a sum, give it a [`Count`], a line in
//! [`Sums::of_record`], and a field in [`RowSums`].

use std::borrow::Cow;
use std::ops::{Index, IndexMut};

use jiff::civil::Date;
use weighbridge_record::{
    Charge, Kind, Named, Reason, Record, Row, RowSums, SIDE_REQUESTS, Saving, Usd, Value,
};

/// A summed whole number. Each is described at the field of [`RowSums`] with its name.
#[derive(Clone, Copy, PartialEq)]
pub enum Count {
    Calls,
    Chars,
    ResultChars,
    Lines,
    Images,
    Tokens,
    ResultTokens,
    MeasuredTokens,
    EstimatedTokens,
    BilledTokens,
    BlockedCalls,
    UnloggedTokens,
    SideTokens,
    CallsWithoutUsage,
    OtherAgentCalls,
    ServerOverheadRecords,
    Requests,
}

/// Every count, with the name that users know it by.
const COUNTS: [(Count, &str); 17] = [
    (Count::Calls, "calls"),
    (Count::Chars, "chars"),
    (Count::ResultChars, "result_chars"),
    (Count::Lines, "lines"),
    (Count::Images, "images"),
    (Count::Tokens, "tokens"),
    (Count::ResultTokens, "result_tokens"),
    (Count::MeasuredTokens, "measured_tokens"),
    (Count::EstimatedTokens, "estimated_tokens"),
    (Count::BilledTokens, "billed_tokens"),
    (Count::BlockedCalls, "blocked_calls"),
    (Count::UnloggedTokens, "unlogged_tokens"),
    (Count::SideTokens, "side_tokens"),
    (Count::CallsWithoutUsage, "calls_without_usage"),
    (Count::OtherAgentCalls, "other_agent_calls"),
    (Count::ServerOverheadRecords, "server_overhead_records"),
    (Count::Requests, "requests"),
];

/// A sum that users can name, to sort by or to set a budget on.
#[derive(Clone, Copy, PartialEq)]
pub enum Metric {
    /// A whole number.
    Count(Count),
    /// The cost.
    Usd,
    /// The cost of tool results alone.
    ResultUsd,
    /// What cache misses cost beyond cache reads.
    MissUsd,
}

impl Metric {
    /// The sum that `name` stands for.
    pub fn named(name: &str) -> Option<Metric> {
        match name {
            "usd" => Some(Metric::Usd),
            "result_usd" => Some(Metric::ResultUsd),
            "miss_usd" => Some(Metric::MissUsd),
            _ => COUNTS.iter().find(|(_, known)| *known == name).map(|&(count, _)| Metric::Count(count)),
        }
    }

    /// All the names, as a list for an error message.
    pub fn names() -> String {
        format!("usd, result_usd, miss_usd, {}", COUNTS.map(|(_, name)| name).join(", "))
    }
}

/// Sums by name, in order of name. It is a sorted list because there are many of these, nearly all tiny.
#[derive(Clone, Default)]
pub struct ByName<T>(pub Vec<(Box<str>, T)>);

impl<T: Default> ByName<T> {
    /// The sum under `name`, which starts at zero.
    pub fn entry(&mut self, name: &str) -> &mut T {
        let position = match self.position(name) {
            Ok(position) => position,
            Err(position) => {
                self.0.reserve_exact(1);
                self.0.insert(position, (name.into(), T::default()));
                position
            }
        };
        &mut self.0[position].1
    }

    /// The sum under `name`, if there is one.
    pub fn get(&self, name: &str) -> Option<&T> {
        Some(&self.0[self.position(name).ok()?].1)
    }

    fn position(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(known, _)| known.as_ref().cmp(name))
    }

    /// Whether there are no names.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The same in the form that a row has, or `None` if there are no names.
    pub fn to_named(&self) -> Option<Named<'_, T>>
    where
        T: Clone,
    {
        let members = self.0.iter().map(|(name, sum)| (Cow::Borrowed(name.as_ref()), sum.clone()));
        (!self.is_empty()).then(|| Named(members.collect()))
    }
}

/// The sums that go by name. Few records have any, so they are kept out of line.
#[derive(Clone, Default)]
pub struct NamedSums {
    /// By scenario.
    pub savings: ByName<Saving<'static>>,
    /// By threshold.
    pub sweep: ByName<Saving<'static>>,
    /// Billed tokens by model, for models with no price.
    pub unpriced: ByName<u64>,
    /// Estimates of cost that was not logged, by cause.
    pub missing: ByName<Usd>,
    /// The same for models that are priced from the agent's own logged cost.
    pub agent_priced: ByName<u64>,
}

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
        } else if record.known_kind() == Some(Kind::Unlogged) {
            sums[Count::UnloggedTokens] = sums[Count::BilledTokens];
            if record.source.as_deref() == Some(SIDE_REQUESTS) {
                sums[Count::SideTokens] = sums[Count::BilledTokens];
            }
        }
        sums[Count::ServerOverheadRecords] = (record.tool.is_none() && record.mcp_server().is_some()).into();
        let has_content = !record.known_kind().is_some_and(Kind::is_from_ledger);
        match record.measured {
            Some(true) => sums[Count::MeasuredTokens] = sums[Count::Tokens],
            Some(false) if has_content => sums[Count::EstimatedTokens] = sums[Count::Tokens],
            _ => {}
        }
        sums.add_named(&record.savings, &record.sweep, &record.unpriced);
        for (model, tokens) in record.agent_priced.iter().flat_map(|named| &named.0) {
            sums.add_agent_priced(model, *tokens);
        }
        if let Some(usd) = record.missing_usd {
            sums.add_missing(record.missing_cause.as_ref().map_or("unknown", |cause| cause.as_str()), usd);
        }
        sums.include_day(record.day.as_deref());
        sums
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
        sums.limit_hit = record.limit_hit == Some(true);
        sums.add_named(&record.savings, &record.sweep, &None);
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

    /// What a saved row adds.
    pub fn of_row(row: &Row) -> Sums {
        let saved = &row.sums;
        let mut sums = Sums::of_dollars(saved.usd, saved.result_usd);
        sums[Count::Calls] = saved.calls;
        sums[Count::Chars] = saved.chars.unwrap_or(saved.result_chars);
        sums[Count::ResultChars] = saved.result_chars;
        sums[Count::Lines] = saved.lines.unwrap_or(0);
        sums[Count::Images] = saved.images;
        sums[Count::Tokens] = saved.tokens;
        sums[Count::ResultTokens] = saved.result_tokens;
        sums[Count::MeasuredTokens] = saved.measured_tokens;
        sums[Count::EstimatedTokens] = saved.estimated_tokens;
        sums[Count::BilledTokens] = saved.billed_tokens;
        sums[Count::BlockedCalls] = saved.blocked_calls.unwrap_or(0);
        sums[Count::UnloggedTokens] = saved.unlogged_tokens.unwrap_or(0);
        sums[Count::SideTokens] = saved.side_tokens.unwrap_or(0);
        sums[Count::CallsWithoutUsage] = saved.calls_without_usage.unwrap_or(0);
        sums[Count::OtherAgentCalls] = saved.other_agent_calls.unwrap_or(0);
        sums[Count::ServerOverheadRecords] = saved.server_overhead_records.unwrap_or(0);
        sums[Count::Requests] = saved.requests.unwrap_or(0);
        sums.miss_usd = saved.miss_usd.unwrap_or_default();
        sums.limit_hit = saved.limit_hit;
        // A row that 0.1.0 saved has no such sum, but may be of that kind alone.
        if saved.unlogged_tokens.is_none()
            && row.marks.is_none()
            && row.value("kind") == Some(Value::Text(Kind::Unlogged.name().into()))
        {
            sums[Count::UnloggedTokens] = saved.billed_tokens;
        }
        sums.add_named(&row.savings, &row.sweep, &saved.unpriced);
        for (model, tokens) in saved.agent_priced.iter().flat_map(|named| &named.0) {
            sums.add_agent_priced(model, *tokens);
        }
        match (&saved.missing_by_cause, saved.missing_usd) {
            (Some(Named(causes)), _) => causes.iter().for_each(|(cause, usd)| sums.add_missing(cause, *usd)),
            (None, Some(usd)) => sums.add_missing("unknown", usd),
            (None, None) => {}
        }
        sums.include_day(row.origin.first_day.as_deref());
        sums.include_day(row.origin.last_day.as_deref());
        sums
    }

    /// The sums as a row has them.
    pub fn to_row(&self) -> RowSums<'_> {
        let unless_zero = |count| Some(self[count]).filter(|&sum: &u64| sum > 0);
        RowSums {
            calls: self[Count::Calls],
            chars: Some(self[Count::Chars]),
            result_chars: self[Count::ResultChars],
            lines: Some(self[Count::Lines]),
            images: self[Count::Images],
            tokens: self[Count::Tokens],
            result_tokens: self[Count::ResultTokens],
            measured_tokens: self[Count::MeasuredTokens],
            estimated_tokens: self[Count::EstimatedTokens],
            billed_tokens: self[Count::BilledTokens],
            blocked_calls: unless_zero(Count::BlockedCalls),
            unlogged_tokens: unless_zero(Count::UnloggedTokens),
            side_tokens: unless_zero(Count::SideTokens),
            calls_without_usage: unless_zero(Count::CallsWithoutUsage),
            other_agent_calls: unless_zero(Count::OtherAgentCalls),
            server_overhead_records: unless_zero(Count::ServerOverheadRecords),
            usd: self.priced(),
            result_usd: self.priced().map(|_| self.result_usd),
            unpriced: self.named().unpriced.to_named(),
            missing_usd: self.missing_usd(),
            missing_by_cause: self.named().missing.to_named(),
            agent_priced: self.named().agent_priced.to_named(),
            requests: Some(self[Count::Requests]),
            miss_usd: Some(self.miss_usd).filter(|&usd| usd != Usd::ZERO || self.priced().is_some()),
            limit_hit: self.limit_hit,
        }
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
    fn every_count_survives_a_row_under_its_own_name() {
        let mut sums = Sums::default();
        for (count, _) in COUNTS {
            sums[count] = count as u64 + 1;
        }
        let line = serde_json::to_string(&Row { sums: sums.to_row(), ..Row::default() }).unwrap();
        for (count, name) in COUNTS {
            assert!(line.contains(&format!("\"{name}\":{},", sums[count])), "{name} in {line}");
        }
        assert_eq!(Sums::of_row(&Row::parse(&line).unwrap()).counts, sums.counts);
    }

    #[test]
    fn tokens_with_no_price_are_not_shown_as_free() {
        let sums = Sums::of_charge(&Charge { billed_tokens: 7, ..Charge::default() });
        assert_eq!(sums.priced(), None);
        assert_eq!(sums.unpriced_tokens(), 7);
    }
}
