//! A request as its record tells it.

use std::sync::Arc;

use jiff::civil::Date;
use weighbridge_record::{Lot, Purpose, Usd};
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Circumstances, Key, Place, Usage};

use super::misses::Standing;
use crate::prices::{Dollars, KnownRates, Terms, Unit, miss_usd};
use crate::{Held, Model, Request};

/// One charged pass over one prompt. It has one model and one set of rates.
pub struct BilledRequest {
    /// The same for every copy of it, and different for every other request.
    pub key: Key,
    /// The provider's id for its response. Empty if none was logged.
    pub response_id: String,
    /// Whose request it was.
    pub place: Arc<Place>,
    /// When its response was logged.
    pub time: Time,
    /// The day of `time`, in the period's time zone.
    pub day: Date,
    /// The model that it went to.
    pub model: Arc<Model>,
    /// What it was made for.
    pub purpose: Purpose,
    /// How and where it was made, as far as its response tells.
    pub circumstances: Circumstances,
    /// What it was billed.
    pub usage: Usage,
    /// What that cost.
    pub dollars: Dollars,
    /// The dollars are a share of the agent's logged cost, because the price list lacks the model.
    pub is_agent_priced: bool,
    /// How it follows on from its window's previous request. All empty if it carried no window.
    pub standing: Standing,
    /// Its prompt, by the sort of content. `None` if it carried no window.
    pub held: Option<Held>,
    /// The key of the prompt that it serves.
    pub turn: Option<Key>,
    /// The pull request that it worked towards, such as `owner/repo#12`.
    pub pull_request: Option<Arc<str>>,
    /// It was its window's last before a plan's limit was hit.
    pub limit_hit: bool,
    /// Its list prices, if it has any.
    rates: Option<KnownRates>,
}

impl BilledRequest {
    /// One pass of `request`, at list prices. `None` if it was not charged, or nothing was billed.
    pub(in crate::books) fn new(
        key: Key,
        request: &Request,
        usage: Usage,
        purpose: Purpose,
        place: &Arc<Place>,
    ) -> Option<Self> {
        if !request.charged || (usage.billed() == 0 && usage.web_searches == 0) {
            return None;
        }
        let rates = request.known_rates(&usage);
        Some(BilledRequest {
            key,
            response_id: String::new(),
            place: place.clone(),
            time: request.time,
            day: request.day,
            model: request.model.clone(),
            purpose,
            circumstances: Circumstances::default(),
            usage,
            dollars: Dollars::of(&usage, |unit, count| Some(rates?.rate(unit)?.times(count))),
            is_agent_priced: false,
            standing: Standing::default(),
            held: None,
            turn: None,
            pull_request: None,
            limit_hit: false,
            rates,
        })
    }

    /// Places it in its window, and prices its miss.
    pub(super) fn stand(&mut self, standing: Standing) {
        self.standing = standing;
        self.dollars.miss = self.miss_usd(|unit| self.list_rate(unit));
    }

    /// What its miss cost at these rates, if it had one.
    pub(crate) fn miss_usd(&self, rate: impl Fn(Unit) -> Option<Usd>) -> Option<Usd> {
        miss_usd(&self.usage, self.standing.miss?.tokens, rate)
    }

    /// The size of its prompt. A sum over several requests has none, and nor has output that was logged late.
    pub fn context_tokens(&self) -> Option<u64> {
        Some(self.usage.prompt()).filter(|&prompt| prompt > 0 && !self.usage.is_total)
    }

    /// What has no list price, in the detail that pricing it afterwards needs.
    pub fn lot(&self) -> Option<Lot<'_>> {
        let unlisted =
            |unit: Unit| if self.list_rate(unit).is_some() { 0 } else { unit.count_in(&self.usage) };
        if Unit::ALL.into_iter().all(|unit| unlisted(unit) == 0) {
            return None;
        }
        let lot = Terms::of(&self.usage, self.time).lot(&self.model.name, unlisted);
        Some(Lot { day: Some(self.day.to_string().into()), ..lot })
    }

    fn list_rate(&self, unit: Unit) -> Option<Usd> {
        self.rates?.rate(unit)
    }
}
