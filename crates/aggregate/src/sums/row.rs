//! Sums as a saved row has them.

use weighbridge_record::{Kind, Named, Row, RowSums, Usd, Value};

use super::{Count, Simulated, Sums};

impl Sums {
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
        sums.simulated = Simulated::of_row(row);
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
        let line = serde_json::to_string(&Row { sums: sums.to_row(), ..Row::default() }).unwrap();
        for (count, name) in COUNTS {
            assert!(line.contains(&format!("\"{name}\":{},", sums[count])), "{name} in {line}");
        }
        assert_eq!(Sums::of_row(&Row::parse(&line).unwrap()).counts, sums.counts);
    }
}
