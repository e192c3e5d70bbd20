//! Sums as a saved row has them.

use weighbridge_record::{Kind, Row, RowSums, Usd, Value};

use super::record::{UNKNOWN, members};
use super::{Adder, Amount, Count, SavingList, Simulated, Sums, add_day};

impl Sums {
    /// What a saved row adds.
    pub fn of_row(row: &Row) -> Sums {
        let saved = &row.sums;
        let mut sums = Sums {
            usd: saved.usd.unwrap_or_default(),
            result_usd: saved.result_usd.unwrap_or_default(),
            ..Sums::default()
        };
        let counts = [
            (Count::Calls, saved.calls),
            (Count::Chars, saved.chars.unwrap_or(saved.result_chars)),
            (Count::ResultChars, saved.result_chars),
            (Count::Lines, saved.lines.unwrap_or(0)),
            (Count::Images, saved.images),
            (Count::Tokens, saved.tokens),
            (Count::ResultTokens, saved.result_tokens),
            (Count::MeasuredTokens, saved.measured_tokens),
            (Count::EstimatedTokens, saved.estimated_tokens),
            (Count::BilledTokens, saved.billed_tokens),
            (Count::BlockedCalls, saved.blocked_calls.unwrap_or(0)),
            (Count::UnloggedTokens, saved.unlogged_tokens.unwrap_or(0)),
            (Count::SideTokens, saved.side_tokens.unwrap_or(0)),
            (Count::CallsWithoutUsage, saved.calls_without_usage.unwrap_or(0)),
            (Count::OtherAgentCalls, saved.other_agent_calls.unwrap_or(0)),
            (Count::ServerOverheadRecords, saved.server_overhead_records.unwrap_or(0)),
            (Count::Requests, saved.requests.unwrap_or(0)),
        ];
        for (count, number) in counts {
            sums.add_amount(Amount::Count(count, number));
        }
        sums.add_amount(Amount::MissUsd(saved.miss_usd.unwrap_or_default()));
        if let Some(simulated) = Simulated::of_row(row) {
            sums.rare_mut().simulated = Some(simulated);
        }
        if saved.limit_hit {
            sums.add_amount(Amount::LimitHit);
        }
        // A row that 0.1.0 saved has no such sum, but may be of that kind alone.
        if saved.unlogged_tokens.is_none()
            && row.marks.is_none()
            && row.value("kind") == Some(Value::Text(Kind::Unlogged.name().into()))
        {
            sums[Count::UnloggedTokens] = saved.billed_tokens;
        }
        sums.add_named_of(row);
        add_day(&mut sums, row.origin.first_day.as_deref());
        add_day(&mut sums, row.origin.last_day.as_deref());
        sums
    }

    fn add_named_of(&mut self, row: &Row) {
        let saved = &row.sums;
        for (list, savings) in [(SavingList::Scenarios, &row.savings), (SavingList::Sweep, &row.sweep)] {
            for (name, saving) in members(savings) {
                self.add_amount(Amount::Saving { list, name, saving, agents: saving.agents });
            }
        }
        for (model, tokens) in members(&saved.unpriced) {
            self.add_amount(Amount::Unpriced(model, *tokens));
        }
        for (model, tokens) in members(&saved.agent_priced) {
            self.add_amount(Amount::AgentPriced(model, *tokens));
        }
        for (cause, usd) in members(&saved.missing_by_cause) {
            self.add_amount(Amount::Missing(cause, *usd));
        }
        if let (None, Some(usd)) = (&saved.missing_by_cause, saved.missing_usd) {
            self.add_amount(Amount::Missing(UNKNOWN, usd));
        }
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
            miss_usd: Some(self.miss_usd()).filter(|&usd| usd != Usd::ZERO || self.priced().is_some()),
            limit_hit: self.limit_hit(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sums::COUNTS;

    #[test]
    fn every_count_survives_a_row_under_its_own_name() {
        let mut sums = Sums::default();
        for (count, _) in COUNTS {
            sums[count] = count as u64 + 1;
        }
        let mut line = Vec::new();
        Row { sums: sums.to_row(), ..Row::default() }.write(&mut line);
        let line = String::from_utf8(line).unwrap();
        for (count, name) in COUNTS {
            assert!(line.contains(&format!("\"{name}\":{},", sums[count])), "{name} in {line}");
        }
        let read = Sums::of_row(&Row::parse(&line).unwrap());
        assert_eq!(COUNTS.map(|(count, _)| read[count]), COUNTS.map(|(count, _)| sums[count]));
    }
}
