//! What a price depends on, kept for tokens that have none yet.

use weighbridge_record::{Lot, Usd};
use weighbridge_transcripts::ServiceTier;
use weighbridge_transcripts::time::{HOUR, Time, timestamp};

use crate::{Rates, Usage};

/// The prompt sizes above which a maker's rates change, or plausibly could. To keep each request's own size,
/// every record would need a lot for every request that carried it. The last is beyond any prompt.
pub(super) const SIZE_STEPS: [u64; 12] = [
    32_000,
    64_000,
    100_000,
    128_000,
    200_000,
    256_000,
    272_000,
    400_000,
    500_000,
    512_000,
    1_000_000,
    1_000_000_000_000,
];

/// One of the things that have a rate of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unit {
    Input,
    CacheRead,
    CacheWrite,
    CacheWrite1h,
    Output,
    WebSearch,
}

impl Unit {
    pub const OF_PROMPT: [Unit; 4] = [Unit::Input, Unit::CacheRead, Unit::CacheWrite, Unit::CacheWrite1h];
    pub const ALL: [Unit; 6] =
        [Unit::Input, Unit::CacheRead, Unit::CacheWrite, Unit::CacheWrite1h, Unit::Output, Unit::WebSearch];

    pub fn count_in(self, usage: &Usage) -> u64 {
        match self {
            Unit::Input => usage.input,
            Unit::CacheRead => usage.cache_read,
            Unit::CacheWrite => usage.cache_write,
            Unit::CacheWrite1h => usage.cache_write_1h,
            Unit::Output => usage.output,
            Unit::WebSearch => usage.web_searches,
        }
    }

    pub fn field_of<'l>(self, lot: &'l mut Lot) -> &'l mut Option<u64> {
        match self {
            Unit::Input => &mut lot.input,
            Unit::CacheRead => &mut lot.cache_read,
            Unit::CacheWrite => &mut lot.cache_write,
            Unit::CacheWrite1h => &mut lot.cache_write_1h,
            Unit::Output => &mut lot.output,
            Unit::WebSearch => &mut lot.web_searches,
        }
    }

    pub fn rate_in(self, rates: &mut Rates) -> &mut Usd {
        match self {
            Unit::Input => &mut rates.input,
            Unit::CacheRead => &mut rates.cache_read,
            Unit::CacheWrite => &mut rates.cache_write,
            Unit::CacheWrite1h => &mut rates.cache_write_1h,
            Unit::Output => &mut rates.output,
            Unit::WebSearch => &mut rates.web_search,
        }
    }

    /// Rates at which this unit costs 1 and the others nothing, so that a cost is a count of it.
    pub fn counting_rates(self) -> Rates {
        let mut rates = Rates::default();
        *self.rate_in(&mut rates) = Usd(1);
        rates
    }
}

/// All that decides a request's rates, apart from its model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Terms {
    hour: Time,
    /// The first of [`SIZE_STEPS`] that the prompt is not above. `None` for a sum over requests.
    size_step: Option<usize>,
    service_tier: Option<&'static str>,
    fast: bool,
    us_only: bool,
}

impl Terms {
    pub fn of(usage: &Usage, time: Time) -> Self {
        let steps_below = SIZE_STEPS.partition_point(|&step| step < usage.prompt());
        Terms {
            hour: time - time.rem_euclid(HOUR),
            size_step: (!usage.is_total).then_some(steps_below.min(SIZE_STEPS.len() - 1)),
            service_tier: match usage.service_tier {
                ServiceTier::Standard => None,
                ServiceTier::Priority => Some("priority"),
                ServiceTier::Flex => Some("flex"),
            },
            fast: usage.fast,
            us_only: usage.us_only,
        }
    }

    /// A lot on these terms, with as many of each unit as `count` gives.
    pub fn lot<'a>(&self, model: &'a str, count: impl Fn(Unit) -> u64) -> Lot<'a> {
        let mut lot = Lot {
            model: model.into(),
            hour: timestamp(self.hour).to_string().into(),
            prompt_min: self.size_step.and_then(|at| Some(SIZE_STEPS[at.checked_sub(1)?] + 1)),
            prompt_max: self.size_step.map(|at| SIZE_STEPS[at]),
            service_tier: self.service_tier.map(Into::into),
            fast: self.fast.then_some(true),
            us_only: self.us_only.then_some(true),
            ..Lot::default()
        };
        for unit in Unit::ALL {
            *unit.field_of(&mut lot) = Some(count(unit)).filter(|&count| count > 0);
        }
        lot
    }
}

/// A request on a lot's terms, with a prompt of this size. `None` for a service tier that is not known.
pub(super) fn request_like(lot: &Lot, prompt: u64) -> Option<Usage> {
    let service_tier = match lot.service_tier.as_deref() {
        None => ServiceTier::Standard,
        Some("priority") => ServiceTier::Priority,
        Some("flex") => ServiceTier::Flex,
        Some(_) => return None,
    };
    let fast = lot.fast == Some(true);
    Some(Usage { input: prompt, service_tier, fast, us_only: lot.us_only == Some(true), ..Usage::default() })
}
