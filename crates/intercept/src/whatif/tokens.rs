//! A request's tokens, and the ways in which another setting would have moved them.

use weighbridge_ledger::Rates;
use weighbridge_record::{Record, Usd};

/// A request's tokens by how they are billed. The prompt's sorts are in the order that a prompt has them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    /// Read from the cache.
    pub read: u64,
    /// Written to it for an hour.
    pub write_1h: u64,
    /// Written to it for five minutes.
    pub write_5m: u64,
    /// Neither read nor written.
    pub input: u64,
    /// Generated.
    pub output: u64,
}

/// No request has this many tokens of a sort. Counts are held to it, so that sums of them cannot overflow.
const MOST_TOKENS: u64 = 1 << 40;

/// A count of a record, as one that is safe to add to.
pub fn bounded(count: u64) -> u64 {
    count.min(MOST_TOKENS)
}

impl Tokens {
    /// The usage that a request's record states.
    pub fn of(record: &Record) -> Self {
        let count = |field: Option<u64>| bounded(field.unwrap_or(0));
        let written = count(record.cache_write_tokens);
        let write_1h = count(record.cache_write_1h_tokens).min(written);
        Tokens {
            read: count(record.cache_read_tokens),
            write_1h,
            write_5m: written - write_1h,
            input: count(record.input_tokens),
            output: count(record.output_tokens),
        }
    }

    /// The writes of both lifetimes.
    pub fn written(&self) -> u64 {
        self.write_1h + self.write_5m
    }

    /// The prompt's size.
    pub fn prompt(&self) -> u64 {
        self.read + self.written() + self.input
    }

    /// What the writes cost.
    pub fn write_cost(&self, rates: &Rates) -> Usd {
        rates.cache_write_1h.times(self.write_1h) + rates.cache_write.times(self.write_5m)
    }

    /// What all the tokens cost.
    pub fn cost(&self, rates: &Rates) -> Usd {
        rates.cache_read.times(self.read)
            + self.write_cost(rates)
            + rates.input.times(self.input)
            + rates.output.times(self.output)
    }

    /// Takes up to `count` tokens off the start of the prompt, cache reads first, and returns them.
    pub fn take_first(&mut self, count: u64) -> Tokens {
        let mut left = count;
        let mut take = |sort: &mut u64| {
            let taken = left.min(*sort);
            *sort -= taken;
            left -= taken;
            taken
        };
        Tokens {
            read: take(&mut self.read),
            write_1h: take(&mut self.write_1h),
            write_5m: take(&mut self.write_5m),
            input: take(&mut self.input),
            output: 0,
        }
    }

    /// Takes up to `count` of the prompt's tokens that the cache did not serve, and returns how many it took.
    pub fn take_unread(&mut self, count: u64) -> u64 {
        let read = std::mem::take(&mut self.read);
        let taken = self.take_first(count).prompt();
        self.read = read;
        taken
    }

    /// The same text under a tokenizer that makes `factor` times as many tokens of it.
    pub fn scaled(&self, factor: f64) -> Tokens {
        let scale = |count: u64| if factor == 1.0 { count } else { (count as f64 * factor).round() as u64 };
        Tokens {
            read: scale(self.read),
            write_1h: scale(self.write_1h),
            write_5m: scale(self.write_5m),
            input: scale(self.input),
            output: scale(self.output),
        }
    }
}
