//! List prices: the built-in table, and a user's file over it.

mod afterwards;
mod dollars;
mod litellm;
mod price;
mod schedule;
mod tariff;
mod terms;
#[cfg(test)]
mod tests;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;
use weighbridge_cli::config::ConfigFile;
use weighbridge_cli::run::{Result, Stop};

pub use self::afterwards::Pricer;
pub use self::dollars::Dollars;
pub(crate) use self::dollars::miss_usd;
pub(crate) use self::price::KnownRates;
pub use self::price::{Rates, WEB_SEARCH_FEE};
pub(crate) use self::schedule::Schedule;
pub use self::tariff::{DayTariff, Tariff};
pub(crate) use self::terms::{Terms, Unit};
use crate::Usage;
use crate::names::{regional_factor, spellings, without_punctuation};

/// The built-in price table as TOML, which `weighbridge prices` prints. Each model has one line.
pub const BUILT_IN_PRICES: &str = include_str!("built_in.toml");

/// Prices by the model's name.
type Table = BTreeMap<String, Schedule>;

/// The command-line option that names a user's price file.
#[derive(clap::Args, Default)]
pub struct PriceArgs {
    /// Add or override prices: rows as `weighbridge prices` prints them, or LiteLLM's JSON list
    #[arg(long, value_name = "FILE", env = "WEIGHBRIDGE_PRICES")]
    pub prices: Option<PathBuf>,
}

/// Every known price. The keys are names [`without_punctuation`].
#[derive(Clone)]
pub struct Prices {
    /// Each built-in model's prices as TOML. A run meets few models, so they are parsed on demand.
    built_in: BTreeMap<String, &'static str>,
    /// From the user's file.
    given: Table,
}

impl Prices {
    /// The built-in table, with the prices of the user's file over it.
    /// Fails if that file cannot be read or has a mistake.
    pub fn load(args: &PriceArgs) -> Result<Self> {
        let file = args.prices.as_deref().map(ConfigFile::read).transpose()?;
        Prices::with(file.as_ref())
    }

    fn with(file: Option<&ConfigFile>) -> Result<Self> {
        let lines = BUILT_IN_PRICES.lines().filter_map(|line| line.strip_prefix('"')?.split_once("\" = "));
        let built_in = lines.map(|(name, toml)| (without_punctuation(name), toml)).collect();
        let table = file.map(read_table).transpose()?.unwrap_or_default();
        let given =
            table.into_iter().map(|(name, schedule)| (without_punctuation(&name), schedule)).collect();
        Ok(Prices { built_in, given })
    }

    /// Whether a user's file has added to the built-in table.
    pub fn has_given(&self) -> bool {
        !self.given.is_empty()
    }

    /// Whether `before` has prices for `model`, and these are others.
    pub fn overrides(&self, before: &Prices, model: &str) -> bool {
        let rows = |prices: &Prices| serde_json::to_value(prices.find(model)?.0).ok();
        rows(before).is_some_and(|old| rows(self) != Some(old))
    }

    /// The prices of the model with this logged name. Whole names only: a neighbour's price can be several
    /// times off.
    pub(crate) fn find(&self, model: &str) -> Option<Schedule> {
        let mut found = Schedule::default();
        // From the weakest claim to the strongest: the built-in table, and then ever more exact names.
        let spellings = spellings(model);
        let factor_for = |spelling| if spelling == &spellings[0] { 1.0 } else { regional_factor(model) };
        for spelling in spellings.iter().rev() {
            if let Some(toml) = self.built_in.get(spelling) {
                found.overlay(Schedule::built_in(toml), factor_for(spelling));
            }
        }
        for spelling in spellings.iter().rev() {
            if let Some(schedule) = self.given.get(spelling) {
                found.overlay(schedule.clone(), factor_for(spelling));
            }
        }
        (!found.is_empty()).then_some(found)
    }

    /// The rates of a request with this usage, made at `time`. `None` unless all that it needs are known.
    pub fn rates_for(&self, model: &str, usage: &Usage, time: Timestamp) -> Option<Rates> {
        self.find(model)?.rates(usage, time.as_millisecond())
    }

    /// A model's rates today, for a short prompt at standard speed and peak hours. `None` if it has no price.
    pub fn rates(&self, model: &str) -> Option<Rates> {
        self.find(model)?
            .on_day_of(Timestamp::now().as_millisecond())?
            .known_rates(&Usage::default(), None)?
            .for_all_of(&Usage::default())
    }
}

/// The prices in a file of either form, as lines of the built-in table.
pub fn price_file_as_toml(path: &Path) -> Result<String> {
    let mut text = String::new();
    for (name, schedule) in read_table(&ConfigFile::read(path)?)? {
        text += &format!("{} = ", serde_json::Value::from(name));
        let written = schedule.serialize(toml::ser::ValueSerializer::new(&mut text));
        written.map_err(|error| Stop::Failed(format!("{}: {error}", path.display())))?;
        text.push('\n');
    }
    Ok(text)
}

/// No TOML document starts with a brace, so one that does is LiteLLM's JSON.
fn read_table(file: &ConfigFile) -> Result<Table> {
    if file.text.trim_start().starts_with('{') { litellm::read(file) } else { file.toml() }
}
