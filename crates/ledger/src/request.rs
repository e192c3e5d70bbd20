//! One request to a model, and what it was billed.

use std::sync::Arc;

use weighbridge_record::Usd;

use crate::{Model, Rates};

/// What a response spends on one short tool call.
const SHORT_RESPONSE: u64 = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub cache_write_1h: u64,
    pub output: u64,
    pub fast: bool,
    pub us_only: bool,
    /// A sum over many requests, so no long-context tier can be told from it.
    pub is_total: bool,
}

impl Usage {
    pub fn prompt(&self) -> u64 {
        self.input + self.cache_read + self.cache_write + self.cache_write_1h
    }

    pub fn billed(&self) -> u64 {
        self.prompt() + self.output
    }

    pub fn cost(&self, rates: &Rates) -> Usd {
        rates.input.times(self.input)
            + rates.cache_read.times(self.cache_read)
            + rates.cache_write.times(self.cache_write)
            + rates.cache_write_1h.times(self.cache_write_1h)
            + rates.output.times(self.output)
    }
}

#[derive(Clone)]
pub struct Request {
    pub model: Arc<Model>,
    /// Any number that is equal for the requests of one day.
    pub day: i32,
    /// False for a request outside the period, or replayed. It still sizes what it carried.
    pub charged: bool,
    pub usage: Usage,
    /// Further passes of the same model over the same window, when the server ran tools.
    pub later_passes: Vec<Usage>,
    /// False if `usage.output` may be a placeholder.
    pub output_is_final: bool,
}

impl Request {
    pub(crate) fn rates(&self, usage: &Usage) -> Option<Rates> {
        self.model.price.as_ref()?.rates(usage)
    }

    /// What another request on the same window would cost, with a short response.
    pub fn one_more(&self) -> Option<Usd> {
        let (rates, prompt) =
            (self.rates(&self.usage).filter(|_| self.usage.prompt() > 0)?, self.usage.prompt());
        let rate = if self.usage.input == prompt { rates.input } else { rates.cache_read };
        Some(rate.times(prompt) + rates.output.times(SHORT_RESPONSE))
    }
}
