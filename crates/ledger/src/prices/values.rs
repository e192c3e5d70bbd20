//! The values in a price file, each checked as it is read.

use jiff::civil::Date;
use serde::{Deserialize, Serialize, Serializer};

/// How a file says that a rate is not known.
const UNKNOWN: &str = "unknown";

/// A price or a factor, checked to be of a believable size.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(try_from = "f64")]
pub(super) struct Amount(pub f64);

impl TryFrom<f64> for Amount {
    type Error = &'static str;

    fn try_from(amount: f64) -> Result<Self, Self::Error> {
        if amount > 0.0 && amount < 0.0001 {
            return Err("prices are dollars per million tokens, not per token");
        }
        if !(0.0..=100_000.0).contains(&amount) {
            return Err("a price must be from 0 to 100,000");
        }
        Ok(Amount(amount))
    }
}

/// The price of reading or writing the cache. `None` if it is not known.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(super) struct CachePrice(pub Option<Amount>);

impl TryFrom<toml::Value> for CachePrice {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let amount = match value {
            toml::Value::Float(amount) => amount,
            toml::Value::Integer(amount) => amount as f64,
            toml::Value::String(word) if word == UNKNOWN => return Ok(CachePrice(None)),
            _ => return Err("a cache price must be a number, or \"unknown\""),
        };
        Ok(CachePrice(Some(amount.try_into()?)))
    }
}

impl Serialize for CachePrice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Some(amount) => amount.serialize(serializer),
            None => serializer.serialize_str(UNKNOWN),
        }
    }
}

/// A day in UTC, written with or without quotes.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(super) struct Day(pub Date);

impl TryFrom<toml::Value> for Day {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let text = match value {
            toml::Value::Datetime(date) => date.to_string(),
            toml::Value::String(text) => text,
            _ => String::new(),
        };
        Date::strptime("%Y-%m-%d", text).map(Day).map_err(|_| "write a day as 2026-03-01, with no time")
    }
}

impl Serialize for Day {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}
