//! One row of a price file, and the rates that it gives a request.

use std::sync::OnceLock;

use jiff::civil::{Date, DateTime, Weekday};
use serde::{Deserialize, Serialize};
use weighbridge_record::Usd;
use weighbridge_transcripts::ServiceTier;

use super::terms::Unit;
use super::values::{Amount, CachePrice, Day};
use crate::Usage;

/// Anthropic's price of a five-minute cache write, as a multiple of the input price. Rows default to it.
pub(super) const CACHE_WRITE_FACTOR: f64 = 1.25;
/// The same for a one-hour cache write.
pub(super) const CACHE_WRITE_1H_FACTOR: f64 = 2.0;

/// One cent, which is what Anthropic and OpenAI charge for a web search. Rows default to it.
pub const WEB_SEARCH_FEE: Usd = Usd(100_000_000);

/// One row, in dollars per million tokens. docs/prices.md describes each field.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a row such as { input = 3, output = 15, cache_read = 0.3 }")]
pub(crate) struct Price {
    /// The first day on which it holds.
    pub(super) from: Option<Day>,
    /// The first day on which it does not hold any more.
    pub(super) before: Option<Day>,
    /// Given only inside `long`.
    pub(super) above: Option<u64>,
    pub(super) input: Amount,
    pub(super) output: Amount,
    pub(super) cache_read: CachePrice,
    pub(super) cache_write: Option<CachePrice>,
    pub(super) cache_write_1h: Option<CachePrice>,
    /// Dollars for one search.
    pub(super) web_search: Option<Amount>,
    /// The factor on every rate in fast mode.
    pub(super) fast: Option<Amount>,
    /// The factor on every rate for US-only inference.
    pub(super) us: Option<Amount>,
    /// The factor on every rate in the priority tier.
    pub(super) priority: Option<Amount>,
    /// The factor on every rate in the flex tier.
    pub(super) flex: Option<Amount>,
    pub(super) off_peak: Option<OffPeak>,
    /// The rates of a whole request whose prompt is above `long.above` tokens. It can have a `long` too.
    pub(super) long: Option<Box<Price>>,
    /// The premium of the endpoint that the model's logged name shows. It is no part of a file.
    #[serde(skip)]
    pub(super) regional: Option<f64>,
    /// This tier's rates with no premium or discount, once a request has needed them.
    #[serde(skip)]
    pub(super) plain_rates: OnceLock<KnownRates>,
}

/// A discount at weekends, and outside the peak hours of other days.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OffPeak {
    /// The factor on every rate.
    pub factor: Amount,
    /// In UTC. 6 is the hour from 06:00 to 07:00.
    pub peak_hours: Vec<i8>,
}

impl OffPeak {
    fn holds_at(&self, utc: DateTime) -> bool {
        matches!(utc.weekday(), Weekday::Saturday | Weekday::Sunday) || !self.peak_hours.contains(&utc.hour())
    }
}

/// What one token costs, in each of the ways that it can be billed, and what one search costs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rates {
    /// A token of the prompt that is neither read from the cache nor written to it.
    pub input: Usd,
    /// A token of the response, thinking included.
    pub output: Usd,
    /// A token of the prompt that is read from the cache.
    pub cache_read: Usd,
    /// A token of the prompt that is written to the cache for five minutes.
    pub cache_write: Usd,
    /// A token of the prompt that is written to the cache for an hour.
    pub cache_write_1h: Usd,
    /// A web search that the provider runs.
    pub web_search: Usd,
}

impl Rates {
    /// What `usage` costs at these rates.
    pub fn cost(&self, usage: &Usage) -> Usd {
        self.input.times(usage.input)
            + self.cache_read.times(usage.cache_read)
            + self.cache_write.times(usage.cache_write)
            + self.cache_write_1h.times(usage.cache_write_1h)
            + self.output.times(usage.output)
            + self.web_search.times(usage.web_searches)
    }
}

/// A request's rates, of which those of the cache may be unknown.
#[derive(Clone, Copy)]
pub(crate) struct KnownRates {
    /// An unknown rate is zero here.
    pub rates: Rates,
    /// By [`Unit`].
    is_unknown: [bool; Unit::ALL.len()],
}

impl KnownRates {
    pub fn rate(mut self, unit: Unit) -> Option<Usd> {
        (!self.is_unknown[unit as usize]).then_some(*unit.rate_in(&mut self.rates))
    }

    /// The rates, unless `usage` needs one that is not known.
    pub fn for_all_of(self, usage: &Usage) -> Option<Rates> {
        let is_covered = |&unit: &Unit| !self.is_unknown[unit as usize] || unit.count_in(usage) == 0;
        Unit::OF_PROMPT.iter().all(is_covered).then_some(self.rates)
    }
}

impl Price {
    /// The rates for a request with this usage, made at `utc` or else at a peak hour.
    /// `None` if it needs a factor that is not known.
    pub fn known_rates(&self, usage: &Usage, utc: Option<DateTime>) -> Option<KnownRates> {
        let tier = self.tier(usage);
        let factor = self.factor(usage, utc)?;
        if factor == 1.0 {
            return Some(*tier.plain_rates.get_or_init(|| self.rates_of(tier, factor)));
        }
        Some(self.rates_of(tier, factor))
    }

    /// The rates of one of this row's tiers, times `factor`.
    fn rates_of(&self, tier: &Price, factor: f64) -> KnownRates {
        let per_token = |per_million: Amount| Usd::from_dollars(per_million.0 * factor / 1e6);
        let mut is_unknown = [false; Unit::ALL.len()];
        let mut cache_rate = |price: CachePrice, unit: Unit| {
            is_unknown[unit as usize] = price.0.is_none();
            price.0.map_or(Usd::ZERO, per_token)
        };
        let input_times = |factor: f64| CachePrice(Some(Amount(tier.input.0 * factor)));
        let write = tier.cache_write.unwrap_or(input_times(CACHE_WRITE_FACTOR));
        let write_1h = tier.cache_write_1h.unwrap_or(input_times(CACHE_WRITE_1H_FACTOR));
        let rates = Rates {
            input: per_token(tier.input),
            output: per_token(tier.output),
            cache_read: cache_rate(tier.cache_read, Unit::CacheRead),
            cache_write: cache_rate(write, Unit::CacheWrite),
            cache_write_1h: cache_rate(write_1h, Unit::CacheWrite1h),
            web_search: self.web_search.map_or(WEB_SEARCH_FEE, |fee| Usd::from_dollars(fee.0)),
        };
        KnownRates { rates, is_unknown }
    }

    /// The product of every premium and discount on the request's tokens.
    fn factor(&self, usage: &Usage, utc: Option<DateTime>) -> Option<f64> {
        let service = match usage.service_tier {
            ServiceTier::Standard => 1.0,
            ServiceTier::Priority => self.priority?.0,
            ServiceTier::Flex => self.flex?.0,
        };
        let speed = if usage.fast { self.fast?.0 } else { 1.0 };
        let us_only = self.us.filter(|_| usage.us_only).map_or(1.0, |factor| factor.0);
        // Both premiums pay for staying in one region, so they do not multiply.
        let region = self.regional.filter(|&factor| factor > 1.0).unwrap_or(us_only);
        let hour = match &self.off_peak {
            Some(off_peak) if utc.is_some_and(|utc| off_peak.holds_at(utc)) => off_peak.factor.0,
            _ => 1.0,
        };
        Some(service * speed * region * hour)
    }

    /// The last long-context row that the prompt is large enough for, and otherwise this one.
    fn tier(&self, usage: &Usage) -> &Price {
        match &self.long {
            Some(long) if !usage.is_total && long.above.is_some_and(|above| usage.prompt() > above) => {
                long.tier(usage)
            }
            _ => self,
        }
    }

    /// The days on which it holds.
    pub(super) fn days(&self) -> std::ops::Range<Date> {
        self.from.map_or(Date::MIN, |day| day.0)..self.before.map_or(Date::MAX, |day| day.0)
    }

    pub(super) fn is_dated(&self) -> bool {
        self.from.is_some() || self.before.is_some()
    }

    /// Checks what no single field can show. The error is advice for the file's author.
    pub(super) fn check(&self) -> Result<(), &'static str> {
        let mut tiers = std::iter::successors(self.long.as_deref(), |tier| tier.long.as_deref());
        if self.above.is_some() || tiers.any(|tier| tier.above.is_none() || tier.is_dated()) {
            return Err("write a tier as long = { above = TOKENS, input = ... }, with no dates");
        }
        if self.days().is_empty() {
            return Err("`from` must be earlier than `before`");
        }
        let mut peak_hours = self.off_peak.iter().flat_map(|off_peak| &off_peak.peak_hours);
        if peak_hours.any(|hour| !(0..24).contains(hour)) {
            return Err("peak hours must be from 0 to 23");
        }
        Ok(())
    }
}
