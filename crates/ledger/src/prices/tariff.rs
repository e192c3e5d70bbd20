//! A model's list prices, for requests that were never made.

use jiff::Timestamp;
use weighbridge_transcripts::time::parse_time;

use super::price::Price;
use super::{Prices, Rates, Schedule};
use crate::Usage;

/// One model's list prices, on every day and at every size of prompt.
pub struct Tariff(Schedule);

/// One model's list prices on one day.
#[derive(Clone, Copy)]
pub struct DayTariff<'t>(&'t Price);

impl Prices {
    /// The prices of the model with this name. `None` if it has none.
    pub fn tariff(&self, model: &str) -> Option<Tariff> {
        self.find(model).map(Tariff)
    }
}

impl Tariff {
    /// The prices on the day of `ts`, which is in RFC 3339. With no such day or no price on it, today's.
    pub fn on(&self, ts: Option<&str>) -> Option<DayTariff<'_>> {
        let then = ts.and_then(parse_time).and_then(|time| self.0.on_day_of(time));
        then.or_else(|| self.0.on_day_of(Timestamp::now().as_millisecond())).map(DayTariff)
    }
}

impl DayTariff<'_> {
    /// Whether the rates depend on the prompt's size.
    pub fn has_tiers(self) -> bool {
        self.0.long.is_some()
    }

    /// The rates for a prompt of this many tokens, at standard speed and peak hours.
    /// `None` if the price of a cache read is not known.
    pub fn rates(self, prompt: u64) -> Option<Rates> {
        let usage = Usage { cache_read: prompt.max(1), ..Usage::default() };
        self.0.known_rates(&usage, None)?.for_all_of(&usage)
    }
}
