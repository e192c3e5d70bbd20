//! Cuts saved records down to a period, by the ledger's rules.
//!
//! A call of Monday that cost $3 then and $1 on Tuesday costs $3 in a period that ends with Monday. In one that
//! begins with Tuesday it has no record, and the $1 goes to its window's `earlier`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use weighbridge_cli::run::Result;
use weighbridge_ledger::Period;
use weighbridge_record::{Charge, Kind, Lot, Record, SYSTEM_PROMPT, Text, Usd};
use weighbridge_transcripts::Key;
use weighbridge_transcripts::time::timestamp;

use crate::days::{Days, Side, charges_of, time_of, window_of};

/// Clips records one at a time, and gathers what goes to `earlier`.
pub struct Clipper<'a> {
    period: &'a Period,
    days: &'a Days<'a>,
    /// Each window's `earlier`, by the order in which they were met.
    earlier: BTreeMap<usize, Record<'static>>,
    positions: HashMap<Key, usize>,
}

impl<'a> Clipper<'a> {
    /// `days` must have noted every record.
    pub fn new(period: &'a Period, days: &'a Days<'a>) -> Self {
        Clipper { period, days, earlier: BTreeMap::new(), positions: HashMap::default() }
    }

    /// Takes the cost outside the period off `record`, and returns whether the period has such a record.
    pub fn clip(&mut self, record: &mut Record) -> Result<bool> {
        if !self.days.has_bounds() {
            return Ok(true);
        }
        let entered_inside = time_of(record).is_some_and(|time| self.period.contains(time));
        if record.is_request() {
            return Ok(entered_inside);
        }
        let charges = self.keep_charges_inside(record)?;
        if entered_inside {
            let is_from_ledger = record.known_kind().is_some_and(Kind::is_from_ledger);
            return Ok(!is_from_ledger || !charges.is_empty() || record.missing_usd.is_some());
        }
        if charges.is_empty() {
            return Ok(false);
        }
        if !is_part_of_split_baseline(record) {
            self.add_to_earlier(record, &charges);
            return Ok(false);
        }
        // An earlier period has its size.
        record.tokens = Some(0);
        self.date_by_first_charge(record, &charges);
        record.set_charges(charges);
        Ok(true)
    }

    /// The `earlier` records, once all others have been clipped.
    pub fn into_earlier(self) -> impl Iterator<Item = Record<'static>> {
        self.earlier.into_values().map(|mut record| {
            let charges = record.charges.take().unwrap_or_default();
            record.billed_tokens = Some(tokens_of(&charges));
            record.set_charges(charges);
            record
        })
    }

    /// Returns the charges that are left.
    fn keep_charges_inside<'r>(&self, record: &mut Record<'r>) -> Result<Vec<Charge<'r>>> {
        let mut inside = Vec::new();
        let mut outside = Vec::new();
        for charge in charges_of(record) {
            match self.days.side_of(record, charge.day.as_deref())? {
                Side::Inside => inside.push(charge),
                Side::Outside => outside.push(charge),
            }
        }
        if outside.is_empty() {
            return Ok(inside);
        }
        // Each request that carried it was billed its size.
        let requests_outside = tokens_of(&outside).checked_div(record.tokens.unwrap_or(0)).unwrap_or(0);
        record.rereads = record.rereads.map(|rereads| rereads.saturating_sub(requests_outside));
        record.billed_tokens = Some(tokens_of(&inside));
        record.set_charges(inside.clone());
        let mut lots = record.to_price.take().unwrap_or_default();
        lots.retain(|lot| inside.iter().any(|charge| charge.day == lot.day));
        record.to_price = (!lots.is_empty()).then_some(lots);
        Ok(inside)
    }

    fn date_by_first_charge(&self, record: &mut Record, charges: &[Charge]) {
        let Some(day) = charges.iter().filter_map(|charge| charge.day.as_deref()).min() else { return };
        if let Some(time) = self.days.start_of(record, day) {
            record.ts = Some(format!("{:.3}", timestamp(time)).into());
            record.day = Some(day.to_owned().into());
        }
    }

    fn add_to_earlier(&mut self, record: &mut Record, charges: &[Charge]) {
        self.date_by_first_charge(record, charges);
        let next = self.positions.len();
        let position = *self.positions.entry(window_of(record)).or_insert(next);
        let earlier = self.earlier.entry(position).or_insert_with(|| new_earlier(record));
        let sums = earlier.charges.get_or_insert_default();
        for charge in charges {
            add_charge(sums, charge);
        }
        if let Some(lots) = &record.to_price {
            earlier.to_price.get_or_insert_default().extend(lots.iter().map(owned_lot));
        }
    }
}

fn is_part_of_split_baseline(record: &Record) -> bool {
    let is_named = record.defines.is_some() || record.source.as_deref() == Some(SYSTEM_PROMPT);
    is_named && record.known_kind() == Some(Kind::Baseline)
}

fn tokens_of(charges: &[Charge]) -> u64 {
    charges.iter().fold(0, |sum, charge| charge.billed_tokens.saturating_add(sum))
}

/// An `earlier` with no cost yet, in the window of `record`.
fn new_earlier(record: &Record) -> Record<'static> {
    let mut earlier = Record::default();
    earlier.v = record.v;
    earlier.id =
        Some(format!("{}:{}", Kind::Earlier.name(), record.id.as_deref().unwrap_or_default()).into());
    earlier.kind = Some(Kind::Earlier.into());
    earlier.ts = owned(&record.ts);
    earlier.day = owned(&record.day);
    earlier.agent = owned(&record.agent);
    earlier.project = owned(&record.project);
    earlier.session = owned(&record.session);
    earlier.subagent = owned(&record.subagent);
    earlier.subagent_type = owned(&record.subagent_type);
    earlier.model = owned(&record.model);
    earlier.demo = record.demo;
    earlier.undated = record.undated;
    earlier.tokens = Some(0);
    earlier.measured = Some(false);
    earlier.rereads = Some(0);
    earlier
}

/// Adds `charge` to the sum for its day, model, branch and sort of price.
fn add_charge(sums: &mut Vec<Charge<'static>>, charge: &Charge) {
    let is_alike = |sum: &Charge| {
        let has_same_place =
            sum.day == charge.day && sum.model == charge.model && sum.branch == charge.branch;
        has_same_place && sum.usd.is_some() == charge.usd.is_some() && sum.agent_priced == charge.agent_priced
    };
    let position = sums.iter().position(is_alike).unwrap_or_else(|| {
        sums.push(Charge {
            day: owned(&charge.day),
            model: owned(&charge.model),
            branch: owned(&charge.branch),
            agent_priced: charge.agent_priced,
            ..Charge::default()
        });
        sums.len() - 1
    });
    let sum = &mut sums[position];
    sum.billed_tokens = sum.billed_tokens.saturating_add(charge.billed_tokens);
    if let Some(usd) = charge.usd {
        *sum.usd.get_or_insert(Usd::ZERO) += usd;
        *sum.result_usd.get_or_insert(Usd::ZERO) += charge.result_usd.unwrap_or(Usd::ZERO);
    }
}

fn owned(text: &Option<Text>) -> Option<Text<'static>> {
    text.as_deref().map(|text| Cow::Owned(text.into()))
}

fn owned_lot(lot: &Lot) -> Lot<'static> {
    Lot {
        model: Cow::Owned(lot.model.to_string()),
        hour: Cow::Owned(lot.hour.to_string()),
        day: owned(&lot.day),
        branch: owned(&lot.branch),
        prompt_max: lot.prompt_max,
        prompt_min: lot.prompt_min,
        service_tier: owned(&lot.service_tier),
        fast: lot.fast,
        us_only: lot.us_only,
        is_result: lot.is_result,
        input: lot.input,
        cache_read: lot.cache_read,
        cache_write: lot.cache_write,
        cache_write_1h: lot.cache_write_1h,
        output: lot.output,
        web_searches: lot.web_searches,
    }
}
