//! One model's prices over time.

use std::cmp::Reverse;
use std::fmt;

use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use weighbridge_transcripts::time::{Time, timestamp};

use super::price::{KnownRates, Price, Rates};
use crate::Usage;

/// A model's rows. Of those that hold on a day, the last one counts. A file gives one row, or a list.
#[derive(Clone, Default)]
pub(crate) struct Schedule(pub(super) Vec<Price>);

/// Prices change by UTC, so that a report's time zone cannot change a bill.
fn utc(time: Time) -> DateTime {
    Offset::UTC.to_datetime(timestamp(time))
}

impl Schedule {
    /// Parses what follows a name in the built-in table.
    pub(super) fn built_in(toml: &str) -> Self {
        let parsed = toml::de::ValueDeserializer::parse(toml).and_then(Schedule::deserialize);
        parsed.expect("a test parses every line of the built-in table")
    }

    /// Orders one file's rows so that the latest start wins, and then the earliest end.
    fn of_rows(mut rows: Vec<Price>) -> Result<Self, &'static str> {
        rows.iter().try_for_each(Price::check)?;
        rows.sort_by_key(|row| (row.days().start, Reverse(row.days().end)));
        if rows.windows(2).any(|pair| pair[0].days() == pair[1].days()) {
            return Err("two rows are for the same days; tell them apart with `from` or `before`");
        }
        Ok(Schedule(rows))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Puts `stronger`'s rows over these, with a regional premium. These still hold on days that it leaves out.
    pub(super) fn overlay(&mut self, stronger: Schedule, regional_factor: f64) {
        self.0.extend(stronger.0.into_iter().map(|row| Price { regional: Some(regional_factor), ..row }));
    }

    pub(super) fn on_day_of(&self, time: Time) -> Option<&Price> {
        self.0.iter().rfind(|row| !row.is_dated() || row.days().contains(&utc(time).date()))
    }

    /// The rates of a request made at `time`, if all that it needs are known.
    pub fn rates(&self, usage: &Usage, time: Time) -> Option<Rates> {
        self.known_rates(usage, time)?.for_all_of(usage)
    }

    /// The rates of a request made at `time`, even if a cache price is not known.
    pub fn known_rates(&self, usage: &Usage, time: Time) -> Option<KnownRates> {
        let row = self.on_day_of(time)?;
        row.known_rates(usage, row.off_peak.is_some().then(|| utc(time)))
    }
}

impl Serialize for Schedule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.as_slice() {
            [row] => row.serialize(serializer),
            rows => rows.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Schedule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RowOrList)
    }
}

/// serde's `untagged` would do the same, but lose the cause and the line of a mistake.
struct RowOrList;

impl<'de> Visitor<'de> for RowOrList {
    type Value = Schedule;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a row such as { input = 3, output = 15, cache_read = 0.3 }, or a list of rows")
    }

    fn visit_map<A: MapAccess<'de>>(self, row: A) -> Result<Schedule, A::Error> {
        let row = Price::deserialize(MapAccessDeserializer::new(row))?;
        Schedule::of_rows(vec![row]).map_err(Error::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, rows: A) -> Result<Schedule, A::Error> {
        Schedule::of_rows(Vec::deserialize(SeqAccessDeserializer::new(rows))?).map_err(Error::custom)
    }
}
