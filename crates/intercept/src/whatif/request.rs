//! All that the what-ifs know of one request.

use weighbridge_record::worlds::{Lifetime, Threads};
use weighbridge_record::{Miss, Purpose, Record, Usd, Word};

use super::costs::USUAL_BASELINE_TOKENS;
use super::rates::OwnRates;
use super::tokens::{Tokens, bounded};

/// Which assumptions a figure rests on.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    /// Cautious ones.
    Low,
    /// The likeliest.
    Net,
    /// Hopeful ones.
    High,
}

/// One request as it was made. The fields that it shares with the record mean the same.
pub struct Request<'t> {
    pub tokens: Tokens,
    pub rates: OwnRates<'t>,
    /// What `tokens` cost at `rates`. Savings are measured from this, so that rounding cancels.
    pub cost: Usd,
    pub threads: Threads,
    /// It is a response in a window, and so not a compaction, an advisor's pass or a side request.
    pub is_turn: bool,
    pub previous_tokens: Option<u64>,
    /// The record's, or else a usual one.
    pub baseline_tokens: u64,
    pub idle_seconds: Option<u64>,
    /// The lifetime in force. Only Anthropic's API has one to set.
    pub lifetime: Option<Lifetime>,
    pub miss: Option<Miss>,
    pub missed_tokens: u64,
}

impl<'t> Request<'t> {
    /// `None` if the record is a remainder, and so not one request.
    pub fn of(record: &Record, tokens: Tokens, rates: OwnRates<'t>) -> Option<Self> {
        record.context_tokens?;
        Some(Request {
            tokens,
            cost: rates.cost(&tokens),
            rates,
            threads: if record.subagent.is_some() { Threads::Subagents } else { Threads::Main },
            is_turn: record.purpose.as_ref().and_then(Word::known) == Some(Purpose::Turn),
            previous_tokens: record.previous_tokens.map(bounded),
            baseline_tokens: record.baseline_tokens.unwrap_or(USUAL_BASELINE_TOKENS).min(tokens.prompt()),
            idle_seconds: record.idle_seconds,
            lifetime: record.cache_ttl.and_then(Lifetime::of_seconds),
            miss: record.miss.as_ref().and_then(Word::known),
            missed_tokens: record.missed_tokens.unwrap_or(0),
        })
    }

    /// Whether it came after a longer wait than `lifetime`.
    pub fn outwaited(&self, lifetime: Lifetime) -> bool {
        self.idle_seconds.is_some_and(|idle| idle > lifetime.seconds())
    }
}
