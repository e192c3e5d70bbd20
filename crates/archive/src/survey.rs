//! A first reading of the saved records, to learn whether they can tell what a period and some prices ask.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use weighbridge_cli::run::Result;
use weighbridge_ledger::Period;
use weighbridge_record::Record;
use weighbridge_transcripts::Key;

use crate::days::{Days, Side, charges_of, window_of};

/// The charges of one window on one day.
struct Charged {
    window: Key,
    day: String,
    session: String,
    /// The models for which they have dollars at a list price.
    priced_models: BTreeSet<String>,
}

/// What some saved records show of their windows' days.
pub struct Survey<'p> {
    /// When each window was active.
    pub days: Days<'p>,
    /// By the keys of the window and the day, in the order in which they were met.
    charged: IndexMap<Key, Charged, foldhash::fast::RandomState>,
}

impl<'p> Survey<'p> {
    /// Knows of no record yet.
    pub fn new(period: &'p Period) -> Self {
        Survey { days: Days::new(period), charged: IndexMap::default() }
    }

    /// Takes note of one record.
    pub fn note(&mut self, record: &Record) {
        self.days.note(record);
        for charge in charges_of(record) {
            let window = window_of(record);
            let day = charge.day.as_deref().or(record.day.as_deref()).unwrap_or_default();
            let charged = self.charged.entry(window.and(day)).or_insert_with(|| Charged {
                window,
                day: day.into(),
                session: record.session.as_deref().unwrap_or_default().into(),
                priced_models: BTreeSet::new(),
            });
            let is_listed = charge.usd.is_some() && charge.agent_priced.is_none();
            if let Some(model) =
                charge.model.filter(|model| is_listed && !charged.priced_models.contains(&**model))
            {
                charged.priced_models.insert(model.into_owned());
            }
        }
    }

    /// Takes in the survey of some later records.
    pub fn add(&mut self, later: Survey) {
        self.days.add(later.days);
        for (key, mut charged) in later.charged {
            match self.charged.get_mut(&key) {
                Some(earlier) => earlier.priced_models.append(&mut charged.priced_models),
                None => _ = self.charged.insert(key, charged),
            }
        }
    }

    /// The models that have dollars at a list price in the period. Fails if it cannot be told of some charge
    /// whether it is in the period.
    pub fn priced_models(&self) -> Result<BTreeSet<&str>> {
        let mut models = BTreeSet::new();
        for Charged { window, day, session, priced_models } in self.charged.values() {
            if self.days.side_in(*window, day, session)? == Side::Inside {
                models.extend(priced_models.iter().map(String::as_str));
            }
        }
        Ok(models)
    }
}
