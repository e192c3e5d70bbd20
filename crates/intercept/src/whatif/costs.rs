//! What a context costs to keep, to lose and to compact. This is arithmetic alone: it reads no record.
//!
//! ```
//! use weighbridge_intercept::costs::{Compaction, TokenRates};
//! use weighbridge_record::Usd;
//!
//! let per_million = |dollars: f64| Usd::from_dollars(dollars / 1e6);
//! let rates = TokenRates {
//!     input: per_million(5.0),
//!     read: per_million(0.5),
//!     write: per_million(6.25),
//!     output: per_million(25.0),
//! };
//! assert_eq!(rates.next_request(200_000).dollars(), 0.1);
//! assert_eq!(Compaction::usual(200_000, 20_000).payback_requests(&rates), Some(4));
//! ```

use weighbridge_ledger::Rates;
use weighbridge_record::Usd;
use weighbridge_record::worlds::Lifetime;

/// The output of a compaction: the summary, and the analysis that comes before it.
pub const SUMMARY_TOKENS: u64 = 5_000;
/// What a window holds beyond its baseline after a compaction: the summary and the files that are restored.
pub const RESTORED_TOKENS: u64 = 10_000;
/// The same, if the agent must also read much of its work again.
pub const CAUTIOUS_RESTORED_TOKENS: u64 = 30_000;
/// Stands in for a baseline that the transcript does not show. It is about the reference transcripts' median.
pub const USUAL_BASELINE_TOKENS: u64 = 25_000;

/// What one token costs, under one cache lifetime.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TokenRates {
    /// A token of the prompt that is neither read from the cache nor written to it.
    pub input: Usd,
    /// One that is read from the cache.
    pub read: Usd,
    /// One that is written to the cache.
    pub write: Usd,
    /// A token of the response.
    pub output: Usd,
}

impl TokenRates {
    /// A model's rates under a lifetime. With none, the cache is automatic, and a new token costs what input does.
    pub fn new(rates: &Rates, lifetime: Option<Lifetime>) -> Self {
        let write = match lifetime {
            Some(Lifetime::FiveMinutes) => rates.cache_write,
            Some(Lifetime::Hour) => rates.cache_write_1h,
            None => rates.input,
        };
        TokenRates { input: rates.input, read: rates.cache_read, write, output: rates.output }
    }

    /// What the next request pays to carry a context that is in the cache, before anything new.
    pub fn next_request(&self, context_tokens: u64) -> Usd {
        self.read.times(context_tokens)
    }

    /// What it pays for that context once the cache has gone cold.
    pub fn cold_request(&self, context_tokens: u64) -> Usd {
        self.write.times(context_tokens)
    }
}

/// One compaction of a window.
#[derive(Clone, Copy, Debug)]
pub struct Compaction {
    /// The size of the context that is summarised.
    pub context_tokens: u64,
    /// How much of that the cache holds. The rest is billed as input.
    pub cached_tokens: u64,
    /// What the window holds with no conversation.
    pub baseline_tokens: u64,
    /// What it holds beyond that afterwards.
    pub restored_tokens: u64,
}

impl Compaction {
    /// A compaction while the cache is warm, which restores the usual amount.
    pub fn usual(context_tokens: u64, baseline_tokens: u64) -> Self {
        let restored_tokens = RESTORED_TOKENS;
        Compaction { context_tokens, cached_tokens: context_tokens, baseline_tokens, restored_tokens }
    }

    /// How much smaller it leaves the context.
    pub fn removed_tokens(&self) -> u64 {
        self.context_tokens.saturating_sub(self.baseline_tokens.saturating_add(self.restored_tokens))
    }

    /// The size of the context afterwards.
    pub fn left_tokens(&self) -> u64 {
        self.context_tokens - self.removed_tokens()
    }

    /// The price of the request that writes the summary.
    pub fn summary_cost(&self, rates: &TokenRates) -> Usd {
        let cached = self.cached_tokens.min(self.context_tokens);
        rates.next_request(cached)
            + rates.input.times(self.context_tokens - cached)
            + rates.output.times(SUMMARY_TOKENS)
    }

    /// Its whole price: that request, and writing what is restored to the cache.
    pub fn cost(&self, rates: &TokenRates) -> Usd {
        self.summary_cost(rates) + rates.write.times(self.restored_tokens)
    }

    /// After how many requests the smaller context has paid for it. `None` if it never does.
    pub fn payback_requests(&self, rates: &TokenRates) -> Option<u64> {
        self.payback_across(rates, rates)
    }

    /// The same where the smaller context has other rates, as it does below a long-context tier.
    ///
    /// With nothing cached, the first request saves a write and not a read. Say that 200,000 tokens become
    /// 30,000, of which 20,000 are the baseline, at the rates at the top of this file. Compacting costs $1.1875,
    /// the first request saves $1.12 and each later one $0.085, so the second has paid for it.
    pub fn payback_across(&self, before: &TokenRates, after: &TokenRates) -> Option<u64> {
        let saved_each_time =
            before.next_request(self.context_tokens) - after.next_request(self.left_tokens());
        if self.removed_tokens() == 0 || saved_each_time <= Usd::ZERO {
            return None;
        }
        let saved_first = if self.cached_tokens == 0 {
            before.cold_request(self.context_tokens)
                - after.cold_request(self.baseline_tokens)
                - after.next_request(self.restored_tokens)
        } else {
            saved_each_time
        };
        let cost = self.summary_cost(before) + after.write.times(self.restored_tokens);
        let unpaid = (cost - saved_first).max(Usd::ZERO);
        Some(1 + unpaid.0.unsigned_abs().div_ceil(saved_each_time.0.unsigned_abs()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// $5, $0.50, $6.25 and $25 a million.
    const OPUS: TokenRates =
        TokenRates { input: Usd(50_000), read: Usd(5_000), write: Usd(62_500), output: Usd(250_000) };

    #[test]
    fn a_compaction_pays_for_a_read_a_summary_and_a_write() {
        let warm = Compaction::usual(200_000, 20_000);
        assert_eq!(warm.cost(&OPUS), Usd::from_dollars(0.1 + 0.125 + 0.0625));
        assert_eq!(
            Compaction { cached_tokens: 0, ..warm }.cost(&OPUS),
            Usd::from_dollars(1.0 + 0.125 + 0.0625)
        );
    }

    #[test]
    fn a_compaction_that_removes_nothing_never_pays_back() {
        assert_eq!(Compaction::usual(200_000, 20_000).payback_requests(&OPUS), Some(4));
        assert_eq!(Compaction::usual(28_000, 20_000).payback_requests(&OPUS), None);
    }

    #[test]
    fn a_cold_cache_or_a_cheaper_tier_brings_the_payback_forward() {
        let cold = Compaction { cached_tokens: 0, ..Compaction::usual(200_000, 20_000) };
        assert_eq!(cold.payback_requests(&OPUS), Some(2));
        let dear = TokenRates { read: OPUS.read.times(2), write: OPUS.write.times(2), ..OPUS };
        let warm = Compaction::usual(60_000, 20_000);
        assert_eq!(warm.payback_requests(&dear), Some(11));
        assert_eq!(warm.payback_across(&dear, &OPUS), Some(6));
    }

    #[test]
    fn a_cold_cache_is_written_again() {
        assert_eq!(OPUS.cold_request(200_000), Usd::from_dollars(1.25));
    }
}
