//! The rates that a request paid, and those that it would have paid at another size.

use weighbridge_ledger::{DayTariff, Rates};
use weighbridge_record::{Record, Usd};

use super::tokens::Tokens;

/// A typical Claude's rates. For a model with no list price, only their proportions are used.
const TYPICAL: Rates = Rates {
    input: Usd(10_000),
    output: Usd(50_000),
    cache_read: Usd(1_000),
    cache_write: Usd(12_500),
    cache_write_1h: Usd(20_000),
    web_search: Usd::ZERO,
};

/// A request's own rates. They come from its dollars, so they hold whatever set its price: fast mode, a region, a
/// user's price file or the agent's own logged cost. The list gives only the sorts of token that it did not use,
/// and the steps between long-context tiers.
pub struct OwnRates<'t> {
    /// What it paid for each sort of token.
    pub paid: Rates,
    /// Its price as a multiple of the list price. `None` for a model that the list lacks.
    pub premium: Option<f64>,
    /// The list's rates at its size.
    listed: Rates,
    /// The list, if its rates depend on the size.
    tiers: Option<DayTariff<'t>>,
}

impl<'t> OwnRates<'t> {
    /// `None` if some of the request's tokens have no price, or all are free.
    pub fn of(record: &Record, tokens: &Tokens, tariff: Option<DayTariff<'t>>) -> Option<Self> {
        let input_usd = record.input_usd?;
        let read_usd = record.cache_read_usd?;
        let write_usd = record.cache_write_usd?;
        let output_usd = record.output_usd?;
        // A remainder is a sum over requests, and is priced in the first tier.
        let size = record.context_tokens.unwrap_or(0);
        let from_list =
            tariff.and_then(|tariff| tariff.rates(size)).filter(|rates| tokens.cost(rates) > Usd::ZERO);
        let listed = from_list.unwrap_or(TYPICAL);
        let paid_usd = input_usd + read_usd + write_usd + output_usd;
        let premium = ratio(paid_usd, tokens.cost(&listed)).filter(|&premium| premium > 0.0)?;
        let rate = |usd: Usd, count: u64, listed: Usd| match count {
            0 => listed.scaled(premium),
            _ => usd.scaled(1.0 / count as f64),
        };
        let write_premium = ratio(write_usd, tokens.write_cost(&listed)).unwrap_or(premium);
        let paid = Rates {
            input: rate(input_usd, tokens.input, listed.input),
            output: rate(output_usd, tokens.output, listed.output),
            cache_read: rate(read_usd, tokens.read, listed.cache_read),
            cache_write: listed.cache_write.scaled(write_premium),
            cache_write_1h: listed.cache_write_1h.scaled(write_premium),
            web_search: Usd::ZERO,
        };
        let tiers = tariff.filter(|tariff| from_list.is_some() && tariff.has_tiers());
        Some(OwnRates { paid, premium: from_list.map(|_| premium), listed, tiers })
    }

    /// What it would have paid for each sort of token with a prompt of this size.
    #[inline]
    pub fn at(&self, prompt: u64) -> Rates {
        match self.tiers.and_then(|tiers| tiers.rates(prompt)) {
            Some(tier) if tier != self.listed => self.moved_to(tier),
            _ => self.paid,
        }
    }

    /// What it would have paid in another tier of the list.
    fn moved_to(&self, tier: Rates) -> Rates {
        let moved = |sort: fn(&Rates) -> Usd| {
            sort(&self.paid).scaled(ratio(sort(&tier), sort(&self.listed)).unwrap_or(1.0))
        };
        Rates {
            input: moved(|rates| rates.input),
            output: moved(|rates| rates.output),
            cache_read: moved(|rates| rates.cache_read),
            cache_write: moved(|rates| rates.cache_write),
            cache_write_1h: moved(|rates| rates.cache_write_1h),
            web_search: Usd::ZERO,
        }
    }

    /// What a request with these tokens would have cost.
    pub fn cost(&self, tokens: &Tokens) -> Usd {
        tokens.cost(&self.at(tokens.prompt()))
    }
}

fn ratio(amount: Usd, whole: Usd) -> Option<f64> {
    (whole > Usd::ZERO).then(|| amount.0 as f64 / whole.0 as f64)
}
