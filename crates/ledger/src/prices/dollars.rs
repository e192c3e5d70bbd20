//! One request's price, by the way in which its tokens were billed.

use weighbridge_record::{Record, Usd};

use super::terms::Unit;
use crate::Usage;

/// A request's dollars. A part is `None` while it has tokens and no price.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dollars {
    /// All the parts, and the fees for searches.
    total: Option<Usd>,
    input: Option<Usd>,
    cache_write: Option<Usd>,
    cache_read: Option<Usd>,
    output: Option<Usd>,
    /// What missing the cache cost, beyond a read. It is within the other parts.
    pub(crate) miss: Option<Usd>,
}

impl Dollars {
    /// What `usage` costs, where `cost_of` gives the price of some count of a unit.
    pub(crate) fn of(usage: &Usage, mut cost_of: impl FnMut(Unit, u64) -> Option<Usd>) -> Self {
        let mut dollars = Dollars::default();
        for unit in Unit::ALL {
            let count = unit.count_in(usage);
            if count > 0
                && let Some(usd) = cost_of(unit, count)
            {
                dollars.add(unit, usd);
            }
        }
        dollars.zero_unused_parts(usage);
        dollars
    }

    /// The dollars that a request's record states.
    pub(crate) fn on(record: &Record) -> Self {
        Dollars {
            total: record.request_usd,
            input: record.input_usd,
            cache_write: record.cache_write_usd,
            cache_read: record.cache_read_usd,
            output: record.output_usd,
            miss: record.miss_usd,
        }
    }

    /// States these dollars on a request's record.
    pub fn put_on(&self, record: &mut Record) {
        record.request_usd = self.total;
        record.input_usd = self.input;
        record.cache_write_usd = self.cache_write;
        record.cache_read_usd = self.cache_read;
        record.output_usd = self.output;
        record.miss_usd = self.miss;
    }

    pub(crate) fn add(&mut self, unit: Unit, usd: Usd) {
        *self.total.get_or_insert_default() += usd;
        let part = match unit {
            Unit::Input => &mut self.input,
            Unit::CacheRead => &mut self.cache_read,
            Unit::CacheWrite | Unit::CacheWrite1h => &mut self.cache_write,
            Unit::Output => &mut self.output,
            Unit::WebSearch => return,
        };
        *part.get_or_insert_default() += usd;
    }

    /// Once anything has a price, a part with no tokens is known to be free.
    pub(crate) fn zero_unused_parts(&mut self, usage: &Usage) {
        if self.total.is_none() {
            return;
        }
        for (part, tokens) in [
            (&mut self.input, usage.input),
            (&mut self.cache_write, usage.cache_write + usage.cache_write_1h),
            (&mut self.cache_read, usage.cache_read),
            (&mut self.output, usage.output),
        ] {
            if tokens == 0 {
                *part = Some(Usd::ZERO);
            }
        }
    }
}

/// What `missed` tokens of a prompt cost beyond a cache read. `None` if a rate that it needs is not known.
///
/// They come straight after what was read, where a prompt has its hour-long writes, then its short ones, and
/// then its fresh input. So of 10,000 missed tokens in a request that wrote 8,000, 2,000 were fresh input.
pub(crate) fn miss_usd(usage: &Usage, missed: u64, mut rate: impl FnMut(Unit) -> Option<Usd>) -> Option<Usd> {
    let mut left = missed;
    let mut paid = Usd::ZERO;
    for unit in [Unit::CacheWrite1h, Unit::CacheWrite, Unit::Input] {
        let tokens = left.min(unit.count_in(usage));
        if tokens > 0 {
            paid += rate(unit)?.times(tokens);
            left -= tokens;
        }
    }
    Some((paid - rate(Unit::CacheRead)?.times(missed)).max(Usd::ZERO))
}
