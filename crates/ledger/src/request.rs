//! One request to a model, and what it was billed.

use std::sync::Arc;

use jiff::civil::Date;
use weighbridge_record::{Lot, Usd};
use weighbridge_transcripts::Label;
use weighbridge_transcripts::Usage;
use weighbridge_transcripts::time::Time;

use crate::logged_cost::NOTIONAL_RATES;
use crate::prices::{KnownRates, Terms};
use crate::{EntryId, Model, Rates};

/// What a response spends on one short tool call.
const SHORT_RESPONSE: u64 = 100;

/// A request as a window books it.
#[derive(Clone)]
pub struct Request {
    /// The model that answered.
    pub model: Arc<Model>,
    /// When it was made, which decides its price.
    pub time: Time,
    /// The day on which it was made, in the period's time zone.
    pub day: Date,
    /// The git branch on which it was made.
    pub branch: Option<Label>,
    /// False for a request outside the period, or replayed. It still sizes what it carried.
    pub charged: bool,
    /// What the first pass over the window was billed.
    pub usage: Usage,
    /// Further passes of the same model over the same window, when the server ran tools.
    pub later_passes: Vec<Usage>,
    /// The response's web search calls, which pay the fees for its searches.
    pub search_calls: Vec<EntryId>,
    /// False if `usage.output` may be a placeholder.
    pub output_is_final: bool,
}

impl Request {
    /// The first pass, and then the later ones.
    pub(crate) fn passes(&self) -> impl Iterator<Item = &Usage> {
        std::iter::once(&self.usage).chain(&self.later_passes)
    }

    /// The rates for one of its passes, if the model has a price.
    pub(crate) fn rates(&self, usage: &Usage) -> Option<Rates> {
        self.model.price.as_ref()?.rates(usage, self.time)
    }

    /// The same, even if the pass needs a cache price that is not known.
    pub(crate) fn known_rates(&self, usage: &Usage) -> Option<KnownRates> {
        self.model.price.as_ref()?.known_rates(usage, self.time)
    }

    /// The rates at which entries are charged for a pass, given its [`Self::known_rates`]. They are notional for
    /// a model that the table lacks, until the agent's logged cost is known, and zero for anything else that has
    /// no price.
    pub(crate) fn rates_to_charge(&self, known: Option<KnownRates>) -> Rates {
        if self.model.price.is_none() {
            return NOTIONAL_RATES;
        }
        known.map(|known| known.rates).unwrap_or_default()
    }

    /// Another request on the same window, with a short response.
    pub fn one_more(&self) -> Option<Turn> {
        let prompt = self.usage.prompt();
        if prompt == 0 {
            return None;
        }
        // A request that used the cache at all leaves its whole prompt there for the next.
        let cache_read = if self.usage.input == prompt { 0 } else { prompt };
        let next = Usage {
            input: prompt - cache_read,
            cache_read,
            cache_write: 0,
            cache_write_1h: 0,
            output: SHORT_RESPONSE,
            web_searches: 0,
            ..self.usage
        };
        Some(Turn { model: self.model.clone(), time: self.time, usage: next })
    }
}

/// A request that was not made: what one more turn would have been billed.
#[derive(Clone)]
pub struct Turn {
    pub(crate) model: Arc<Model>,
    time: Time,
    pub(crate) usage: Usage,
}

impl Turn {
    /// Its list price, if all the rates that it needs are known.
    pub(crate) fn usd(&self) -> Option<Usd> {
        Some(self.model.price.as_ref()?.rates(&self.usage, self.time)?.cost(&self.usage))
    }

    /// What pricing it afterwards needs.
    pub fn lot(&self) -> Lot<'_> {
        Terms::of(&self.usage, self.time).lot(&self.model.name, |unit| unit.count_in(&self.usage))
    }
}
