//! What a context will cost, at the report's prices and by the what-ifs' arithmetic.

use jiff::Timestamp;
use weighbridge_intercept::costs::{Compaction, TokenRates};
use weighbridge_ledger::Prices;
use weighbridge_record::Usd;
use weighbridge_record::worlds::Lifetime;
use weighbridge_transcripts::Usage;

use crate::context::{Cache, Context};

/// The line's figures.
pub struct Outlook {
    /// What the next request pays for the context, with the cache as it is.
    pub next_usd: Usd,
    /// What it would pay with a cold cache.
    pub cold_usd: Usd,
    /// After how many requests a compaction has paid for itself. `None` if it never does.
    pub payback_requests: Option<u64>,
}

impl Outlook {
    /// `None` if a rate that the context needs is not known.
    pub fn of(context: &Context, prices: &Prices, now: Timestamp) -> Option<Self> {
        let rates = rates_at(context.tokens, context, prices, now)?;
        let cold_usd = rates.cold_request(context.tokens);
        let mut next_usd = rates.next_request(context.tokens);
        let mut compaction = Compaction::usual(context.tokens, context.baseline_tokens);
        if context.cache == Cache::Cold {
            next_usd = cold_usd;
            compaction.cached_tokens = 0;
        }
        let rates_after = rates_at(compaction.left_tokens(), context, prices, now)?;
        Some(Outlook {
            next_usd,
            cold_usd,
            payback_requests: compaction.payback_across(&rates, &rates_after),
        })
    }
}

/// The rates for a prompt of `tokens`, which decides the long-context tier, on the context's other terms.
fn rates_at(tokens: u64, context: &Context, prices: &Prices, now: Timestamp) -> Option<TokenRates> {
    let terms = Usage { fast: context.is_fast, us_only: context.is_us_only, ..Usage::default() };
    let rates_for = |usage: Usage| prices.rates_for(context.model, &usage, now);
    if context.cache == Cache::Unused {
        let rates = TokenRates::new(&rates_for(Usage { input: tokens, ..terms })?, None);
        return Some(TokenRates { read: rates.input, ..rates });
    }
    // A price list can lack either cache rate, and the line needs both.
    rates_for(Usage { cache_read: tokens, ..terms })?;
    let written = match context.lifetime {
        Lifetime::FiveMinutes => Usage { cache_write: tokens, ..terms },
        Lifetime::Hour => Usage { cache_write_1h: tokens, ..terms },
    };
    Some(TokenRates::new(&rates_for(written)?, Some(context.lifetime)))
}
