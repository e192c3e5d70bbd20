//! List prices: the embedded table, and a user's rows over it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use weighbridge_cli::config::ConfigFile;
use weighbridge_cli::run::Result;
use weighbridge_record::Usd;

use crate::Usage;
use crate::model::plain_name;

pub const BUILT_IN_PRICES: &str = include_str!("prices.toml");

#[derive(clap::Args, Default)]
pub struct PriceArgs {
    /// Add or override prices, in the form that `weighbridge prices` prints
    #[arg(long, value_name = "FILE", env = "WEIGHBRIDGE_PRICES")]
    pub prices: Option<PathBuf>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Amount(f64);

impl TryFrom<f64> for Amount {
    type Error = &'static str;

    fn try_from(amount: f64) -> std::result::Result<Self, Self::Error> {
        if amount > 0.0 && amount < 0.0001 {
            return Err("prices are dollars per million tokens, not per token");
        }
        (0.0..=1e5).contains(&amount).then_some(Amount(amount)).ok_or("a price must be from 0 to 100,000")
    }
}

/// One model's row, in dollars per million tokens.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a row such as { input = 3, output = 15, cache_read = 0.3 }")]
pub(crate) struct Price {
    input: Amount,
    output: Amount,
    cache_read: Amount,
    cache_write: Option<Amount>,
    cache_write_1h: Option<Amount>,
    fast: Option<Amount>,
    us: Option<Amount>,
    /// The rates of a whole request whose prompt is above `long.above` tokens.
    long: Option<Box<Price>>,
    above: Option<u64>,
}

/// What one token costs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rates {
    pub input: Usd,
    pub output: Usd,
    pub cache_read: Usd,
    pub cache_write: Usd,
    pub cache_write_1h: Usd,
}

impl Price {
    /// `None` for fast mode on a model whose factor is not known.
    pub fn rates(&self, usage: &Usage) -> Option<Rates> {
        let is_long =
            |long: &&Price| !usage.is_total && long.above.is_some_and(|above| usage.prompt() > above);
        let tier = self.long.as_deref().filter(is_long).unwrap_or(self);
        let speed = if usage.fast { self.fast?.0 } else { 1.0 };
        let region = self.us.filter(|_| usage.us_only).map_or(1.0, |factor| factor.0);
        let rate = |per_million: f64| Usd::from_dollars(per_million * speed * region / 1e6);
        Some(Rates {
            input: rate(tier.input.0),
            output: rate(tier.output.0),
            cache_read: rate(tier.cache_read.0),
            cache_write: rate(tier.cache_write.map_or(tier.input.0 * 1.25, |amount| amount.0)),
            cache_write_1h: rate(tier.cache_write_1h.map_or(tier.input.0 * 2.0, |amount| amount.0)),
        })
    }
}

pub struct Prices(BTreeMap<String, Price>);

impl Prices {
    pub fn load(args: &PriceArgs) -> Result<Self> {
        let mut prices = Prices(BTreeMap::new());
        prices.add(&ConfigFile::built_in("prices.toml", BUILT_IN_PRICES))?;
        if let Some(path) = &args.prices {
            prices.add(&ConfigFile::read(path)?)?;
        }
        Ok(prices)
    }

    fn add(&mut self, file: &ConfigFile) -> Result<()> {
        for (name, price) in file.toml::<BTreeMap<toml::Spanned<String>, Price>>()? {
            if price.above.is_some() || price.long.as_ref().is_some_and(|long| long.above.is_none()) {
                return Err(
                    file.mistake(name.span(), "write a tier as long = { above = TOKENS, input = ... }")
                );
            }
            self.0.insert(name.get_ref().to_lowercase(), price);
        }
        Ok(())
    }

    /// Exact names only: a neighbour's price can be several times off.
    pub(crate) fn find(&self, model: &str) -> Option<&Price> {
        self.0.get(&model.to_lowercase()).or_else(|| self.0.get(&plain_name(model)))
    }

    /// A model's rates for a short prompt at standard speed.
    pub fn rates(&self, model: &str) -> Option<Rates> {
        self.find(model)?.rates(&Usage::default())
    }
}
