//! The names of the sums.

/// How many counts, from the first, most records add to. The others are kept out of line.
pub const COMMON_COUNTS: usize = Count::Images as usize;

/// A summed whole number. Each is described at the field of [`RowSums`](weighbridge_record::RowSums) with its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Count {
    Calls,
    Chars,
    ResultChars,
    Lines,
    Tokens,
    ResultTokens,
    MeasuredTokens,
    EstimatedTokens,
    BilledTokens,
    Images,
    BlockedCalls,
    UnloggedTokens,
    SideTokens,
    CallsWithoutUsage,
    OtherAgentCalls,
    ServerOverheadRecords,
    Requests,
}

/// Every count, with the name that users know it by.
pub const COUNTS: [(Count, &str); 17] = [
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
