//! Prices records that were made when their model had no list price.

use foldhash::HashMap;
use indexmap::IndexMap;
use weighbridge_record::{Charge, Lot, Record, Text, Usd};
use weighbridge_transcripts::time::parse_time;

use super::terms::{Unit, request_like};
use super::{Dollars, Prices, Schedule, miss_usd};
use crate::Usage;

/// Gives records the dollars that pair would have given them, had it known these prices.
pub struct Pricer {
    prices: Prices,
    schedules: HashMap<String, Option<Schedule>>,
}

/// What could be priced of some lots.
#[derive(Default)]
struct Priced<'a> {
    tokens: u64,
    usd: Usd,
    result_usd: Usd,
    /// What still has no price.
    left: Vec<Lot<'a>>,
}

/// The day, model and branch that tie lots to their charge.
#[derive(PartialEq, Eq, Hash)]
struct Place<'a> {
    day: Option<Text<'a>>,
    model: Option<Text<'a>>,
    branch: Option<Text<'a>>,
}

impl<'a> Place<'a> {
    fn of(charge: &Charge<'a>) -> Self {
        Place { day: charge.day.clone(), model: charge.model.clone(), branch: charge.branch.clone() }
    }
}

impl Pricer {
    /// A pricer that goes by `prices`.
    pub fn new(prices: &Prices) -> Self {
        Pricer { prices: prices.clone(), schedules: HashMap::default() }
    }

    /// Prices what it can of `to_price` and `turn_to_price`, and takes that out of them. Dollars at a list
    /// price never change. If anything does, the record's `is_repriced` is set.
    pub fn price(&mut self, record: &mut Record) {
        if let Some(turn) = &record.turn_to_price
            && self.knows(&turn.model)
        {
            let priced = self.price_lots(std::slice::from_ref(turn));
            if priced.left.is_empty() {
                record.turn_usd = Some(priced.usd);
                record.turn_to_price = None;
                record.is_repriced = true;
            }
        }
        if record.to_price.iter().flatten().any(|lot| self.knows(&lot.model)) {
            if record.is_request() {
                self.price_request(record);
            } else {
                self.price_charges(record);
            }
            record.is_repriced = true;
        }
    }

    fn knows(&mut self, model: &str) -> bool {
        if !self.schedules.contains_key(model) {
            self.schedules.insert(model.into(), self.prices.find(model));
        }
        self.schedules[model].is_some()
    }

    /// A request is of one pass, so it has one lot.
    fn price_request(&mut self, record: &mut Record) {
        let Some([lot]) = record.to_price.as_deref() else { return };
        let left = self.price_lots(std::slice::from_ref(lot)).left;
        let mut dollars = Dollars::on(record);
        if record.agent_priced.is_some() {
            // The agent's amount is for the whole request, so only a whole list price can take its place.
            if !left.is_empty() {
                return;
            }
            dollars = Dollars::default();
        }
        let mut unpriced = lot.clone();
        for unit in Unit::ALL {
            if let Some(count) = *unit.field_of(&mut unpriced)
                && let Some(rate) = self.rate(lot, unit)
            {
                dollars.add(unit, rate.times(count));
            }
        }
        let usage = usage_of(record);
        dollars.zero_unused_parts(&usage);
        if let (None, Some(missed)) = (dollars.miss, record.missed_tokens) {
            dollars.miss = miss_usd(&usage, missed, |unit| self.rate(lot, unit));
        }
        dollars.put_on(record);
        record.agent_priced = None;
        record.to_price = (!left.is_empty()).then_some(left);
    }

    fn price_charges<'a>(&mut self, record: &mut Record<'a>) {
        let mut lots: IndexMap<Place, Vec<Lot>> = IndexMap::new();
        for lot in record.to_price.take().into_iter().flatten() {
            let place =
                Place { day: lot.day.clone(), model: Some(lot.model.clone()), branch: lot.branch.clone() };
            lots.entry(place).or_default().push(lot);
        }
        let mut listed: IndexMap<Place, Charge> = IndexMap::new();
        let mut add_listed = |charge: Charge<'a>| match listed.get_mut(&Place::of(&charge)) {
            Some(sum) => add_charge(sum, &charge),
            None => _ = listed.insert(Place::of(&charge), charge),
        };
        let mut unlisted = Vec::new();
        for charge in record.charges.take().unwrap_or_else(|| vec![record.only_charge()]) {
            let is_agent_priced = charge.agent_priced == Some(true);
            if charge.usd.is_some() && !is_agent_priced {
                add_listed(charge);
                continue;
            }
            let Some(own_lots) = lots.get_mut(&Place::of(&charge)) else {
                unlisted.push(charge);
                continue;
            };
            let priced = self.price_lots(own_lots);
            // The agent's amount is for the whole charge, so only a whole list price can take its place.
            if priced.left == *own_lots || (is_agent_priced && !priced.left.is_empty()) {
                unlisted.push(charge);
                continue;
            }
            add_listed(Charge {
                billed_tokens: priced.tokens,
                usd: Some(priced.usd),
                result_usd: record.has_results().then_some(priced.result_usd),
                agent_priced: None,
                ..charge.clone()
            });
            if !priced.left.is_empty() {
                let billed_tokens = charge.billed_tokens.saturating_sub(priced.tokens);
                unlisted.push(Charge { billed_tokens, ..charge });
            }
            *own_lots = priced.left;
        }
        record.set_charges(listed.into_values().chain(unlisted).collect());
        let left: Vec<Lot> = lots.into_values().flatten().collect();
        record.to_price = (!left.is_empty()).then_some(left);
    }

    fn price_lots<'a>(&mut self, lots: &[Lot<'a>]) -> Priced<'a> {
        let mut priced = Priced::default();
        for lot in lots {
            let mut left = lot.clone();
            for unit in Unit::ALL {
                if let Some(count) = *unit.field_of(&mut left)
                    && let Some(rate) = self.rate(lot, unit)
                {
                    *unit.field_of(&mut left) = None;
                    priced.usd += rate.times(count);
                    if lot.is_result == Some(true) {
                        priced.result_usd += rate.times(count);
                    }
                    if unit != Unit::WebSearch {
                        priced.tokens = priced.tokens.saturating_add(count);
                    }
                }
            }
            if Unit::ALL.iter().any(|unit| unit.field_of(&mut left).is_some()) {
                priced.left.push(left);
            }
        }
        priced
    }

    /// `None` if it is not known, or if it changes within the lot's range of prompt sizes.
    fn rate(&mut self, lot: &Lot, unit: Unit) -> Option<Usd> {
        if !self.knows(&lot.model) {
            return None;
        }
        let schedule = self.schedules[lot.model.as_ref()].as_ref()?;
        let time = parse_time(&lot.hour)?;
        let rate_at = |prompt: Option<u64>| {
            schedule.known_rates(&request_like(lot, prompt.unwrap_or(0))?, time)?.rate(unit)
        };
        rate_at(lot.prompt_min).filter(|&rate| Some(rate) == rate_at(lot.prompt_max))
    }
}

/// The tokens that a request's record states.
fn usage_of(request: &Record) -> Usage {
    let cache_write_1h = request.cache_write_1h_tokens.unwrap_or(0);
    Usage {
        input: request.input_tokens.unwrap_or(0),
        cache_read: request.cache_read_tokens.unwrap_or(0),
        cache_write: request.cache_write_tokens.unwrap_or(0).saturating_sub(cache_write_1h),
        cache_write_1h,
        output: request.output_tokens.unwrap_or(0),
        ..Usage::default()
    }
}

fn add_charge(sum: &mut Charge, other: &Charge) {
    sum.billed_tokens = sum.billed_tokens.saturating_add(other.billed_tokens);
    sum.usd = sum.usd.map(|usd| usd + other.usd.unwrap_or_default());
    sum.result_usd = sum.result_usd.map(|usd| usd + other.result_usd.unwrap_or_default());
}
