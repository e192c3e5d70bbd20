//! The prices that an archive has been given. It keeps them, so that a run without them takes no dollars away.

use std::collections::BTreeMap;

use weighbridge_cli::run::{Result, Status};
use weighbridge_ledger::{PriceArgs, Prices, price_file_as_toml};

use crate::folder::Folder;

const NAME: &str = ".prices.toml";

/// The prices of one run.
pub struct KeptPrices {
    /// The built-in ones, under the kept ones, under those that the run was given.
    pub prices: Prices,
    /// The run was given one that the archive did not have.
    pub has_new: bool,
}

impl KeptPrices {
    /// The built-in prices, under the kept ones.
    pub fn saved(folder: &Folder) -> Result<Prices> {
        Prices::load(&PriceArgs { prices: folder.saved(NAME) })
    }

    /// Loads them, and stages the given ones for later runs.
    pub fn load(folder: &Folder, given: &PriceArgs) -> Result<Self> {
        let kept = folder.saved(NAME);
        let Some(given) = &given.prices else {
            return Ok(KeptPrices { prices: Self::saved(folder)?, has_new: false });
        };
        let kept_text = kept.as_deref().map(price_file_as_toml).transpose()?.unwrap_or_default();
        let given_text = price_file_as_toml(given)?;
        let lines = kept_text.lines().chain(given_text.lines());
        let by_model: BTreeMap<&str, &str> = lines.filter_map(|line| line.split_once("\" = ")).collect();
        let text: String = by_model.iter().map(|(model, price)| format!("{model}\" = {price}\n")).collect();

        let mut output = folder.stage(NAME)?;
        output.buffer.extend_from_slice(text.as_bytes());
        output.finish(Status::Success)?;
        Ok(KeptPrices {
            prices: Prices::load(&PriceArgs { prices: Some(folder.staged(NAME)) })?,
            has_new: text != kept_text,
        })
    }
}
