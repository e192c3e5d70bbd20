//! One request to a model, and what it was billed.

use std::sync::Arc;

use jiff::civil::Date;
use weighbridge_record::Usd;
use weighbridge_transcripts::Usage;

use crate::{Model, Rates};

/// What a response spends on one short tool call.
const SHORT_RESPONSE: u64 = 100;

/// A request as a window books it.
#[derive(Clone)]
pub struct Request {
    /// The model that answered.
    pub model: Arc<Model>,
    /// The day on which it was made, in the period's time zone.
    pub day: Date,
    /// False for a request outside the period, or replayed. It still sizes what it carried.
    pub charged: bool,
    /// What the first pass over the window was billed.
    pub usage: Usage,
    /// Further passes of the same model over the same window, when the server ran tools.
    pub later_passes: Vec<Usage>,
    /// False if `usage.output` may be a placeholder.
    pub output_is_final: bool,
}

impl Request {
    /// The rates for one of its passes, if the model has a price.
    pub(crate) fn rates(&self, usage: &Usage) -> Option<Rates> {
        self.model.price.as_ref()?.rates(usage)
    }

    /// What another request on the same window would cost, with a short response.
    pub fn cost_of_one_more(&self) -> Option<Usd> {
        let prompt = self.usage.prompt();
        if prompt == 0 {
            return None;
        }
        let rates = self.rates(&self.usage)?;
        // A request that used the cache at all leaves its whole prompt there for the next.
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
