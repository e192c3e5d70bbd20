//! One request to a model, and what it was billed.

use std::sync::Arc;

use weighbridge_record::Usd;

use weighbridge_transcripts::Usage;

use crate::{Model, Rates};

/// What a response spends on one short tool call.
const SHORT_RESPONSE: u64 = 100;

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

impl Rates {
    /// What `usage` costs at these rates.
    pub fn cost(&self, usage: &Usage) -> Usd {
        self.input.times(usage.input)
            + self.cache_read.times(usage.cache_read)
            + self.cache_write.times(usage.cache_write)
            + self.cache_write_1h.times(usage.cache_write_1h)
            + self.output.times(usage.output)
    }
}
