//! List prices: the embedded table, and a user's rows over it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use weighbridge_cli::config::ConfigFile;
use weighbridge_cli::run::Result;
use weighbridge_record::Usd;

use crate::Usage;
use crate::model::plain_name;

/// The built-in price table as TOML, which `weighbridge prices` prints.
pub const BUILT_IN_PRICES: &str = include_str!("prices.toml");

/// The price of a five-minute cache write as a multiple of the input price, where a row gives none.
const CACHE_WRITE_FACTOR: f64 = 1.25;
/// The same for a one-hour cache write.
const CACHE_WRITE_1H_FACTOR: f64 = 2.0;

/// The command-line option that names a user's price file.
#[derive(clap::Args, Default)]
pub struct PriceArgs {
    /// Add or override prices, in the form that `weighbridge prices` prints
    #[arg(long, value_name = "FILE", env = "WEIGHBRIDGE_PRICES")]
    pub prices: Option<PathBuf>,
}

/// A price or a factor from a price file, checked to be of a believable size.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Amount(f64);

impl TryFrom<f64> for Amount {
    type Error = &'static str;

    fn try_from(amount: f64) -> std::result::Result<Self, Self::Error> {
        if amount > 0.0 && amount < 0.0001 {
            return Err("prices are dollars per million tokens, not per token");
        }
        if !(0.0..=100_000.0).contains(&amount) {
            return Err("a price must be from 0 to 100,000");
        }
        Ok(Amount(amount))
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
    /// The factor on every rate in fast mode.
    fast: Option<Amount>,
    /// The factor on every rate for US-only inference.
    us: Option<Amount>,
    /// The rates of a whole request whose prompt is above `long.above` tokens.
    long: Option<Box<Price>>,
    /// Given only inside `long`.
    above: Option<u64>,
}

/// What one token costs, in each of the ways that it can be billed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rates {
    /// A token of the prompt that is neither read from the cache nor written to it.
    pub input: Usd,
    /// A token of the response, thinking included.
    pub output: Usd,
    /// A token of the prompt that is read from the cache.
    pub cache_read: Usd,
    /// A token of the prompt that is written to the cache for five minutes.
    pub cache_write: Usd,
    /// A token of the prompt that is written to the cache for an hour.
    pub cache_write_1h: Usd,
}

impl Price {
    /// The rates for a request with this usage. `None` for fast mode on a model whose factor is not known.
    pub fn rates(&self, usage: &Usage) -> Option<Rates> {
        let tier = self.tier(usage);
        let speed_factor = if usage.fast { self.fast?.0 } else { 1.0 };
        let region_factor = match self.us {
            Some(factor) if usage.us_only => factor.0,
            _ => 1.0,
        };
        let per_token =
            |per_million: f64| Usd::from_dollars(per_million * speed_factor * region_factor / 1e6);
        let input = tier.input.0;
        let cache_write = tier.cache_write.map_or(input * CACHE_WRITE_FACTOR, |amount| amount.0);
        let cache_write_1h = tier.cache_write_1h.map_or(input * CACHE_WRITE_1H_FACTOR, |amount| amount.0);
        Some(Rates {
            input: per_token(input),
            output: per_token(tier.output.0),
            cache_read: per_token(tier.cache_read.0),
            cache_write: per_token(cache_write),
            cache_write_1h: per_token(cache_write_1h),
        })
    }

    /// The long-context row if the prompt is large enough for it, and otherwise this one.
    fn tier(&self, usage: &Usage) -> &Price {
        if let Some(long) = &self.long
            && !usage.is_total
            && long.above.is_some_and(|above| usage.prompt() > above)
        {
            return long;
        }
        self
    }

    fn has_misplaced_threshold(&self) -> bool {
        self.above.is_some() || self.long.as_ref().is_some_and(|long| long.above.is_none())
    }
}

/// Every known price, by the model's name in lower case.
pub struct Prices(BTreeMap<String, Price>);

impl Prices {
    /// The built-in table, with the rows of the user's file added to it or replacing its own.
    /// Fails if that file cannot be read or has a mistake.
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
            if price.has_misplaced_threshold() {
                let advice = "write a tier as long = { above = TOKENS, input = ... }";
                return Err(file.mistake(name.span(), advice));
            }
            self.0.insert(name.get_ref().to_lowercase(), price);
        }
        Ok(())
    }

    /// Exact names only: a neighbour's price can be several times off.
    pub(crate) fn find(&self, model: &str) -> Option<&Price> {
        self.0.get(&model.to_lowercase()).or_else(|| self.0.get(&plain_name(model)))
    }

    /// A model's rates for a short prompt at standard speed, or `None` if it has no price.
    pub fn rates(&self, model: &str) -> Option<Rates> {
        self.find(model)?.rates(&Usage::default())
    }
}
