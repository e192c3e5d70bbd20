//! The same request to a cheaper model.

use weighbridge_ledger::{Prices, Tariff, plain_name, token_ratio};
use weighbridge_record::{Record, Saving, Usd};

use super::rates::OwnRates;
use super::tokens::Tokens;

/// How far the ratio of two tokenizers can be from the usual one, with the sort of text.
const TOKENIZER_SPREAD: f64 = 0.15;

/// A premium up to this pays for a region, and goes with the request to another model. A larger one pays for
/// speed, which the cheaper models do not sell.
const GREATEST_REGIONAL_PREMIUM: f64 = 1.21;

/// The families that are dearer than Sonnet.
const LARGE_CLAUDES: [&str; 3] = ["opus", "fable", "mythos"];

/// One `--swap-model FROM=TO`.
#[derive(Clone, Debug)]
pub struct Swap {
    /// A model's plain name, or one word of it such as `opus`.
    pub from: String,
    /// A model with a list price.
    pub to: String,
}

impl std::str::FromStr for Swap {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('=') {
            Some((from, to)) if !from.is_empty() && !to.is_empty() => {
                Ok(Swap { from: plain_name(from), to: to.into() })
            }
            _ => Err("expected FROM=TO, such as opus=claude-sonnet-4-6"),
        }
    }
}

/// The user's swap for the model with this plain name. One for its whole name comes before one for a word of it.
pub fn swap_for<'s>(swaps: &'s [Swap], plain: &str) -> Option<&'s Swap> {
    let by_name = swaps.iter().rfind(|swap| swap.from == plain);
    by_name.or_else(|| swaps.iter().rfind(|swap| plain.split('-').any(|word| word == swap.from)))
}

/// The names that the next model down from this one may have, the likeliest first.
///
/// `claude-opus-4-8` gives `claude-sonnet-4-8`, `claude-sonnet-4-7` and so on, down to `claude-sonnet-4`.
pub fn usual_targets(plain: &str) -> Vec<String> {
    match plain.split('-').collect::<Vec<_>>().as_slice() {
        ["claude", family, major, rest @ ..] if LARGE_CLAUDES.contains(family) => {
            let minor: u8 = rest.first().and_then(|minor| minor.parse().ok()).unwrap_or(0);
            let with_minor = (1..=minor).rev().map(|minor| format!("claude-sonnet-{major}-{minor}"));
            with_minor.chain([format!("claude-sonnet-{major}")]).collect()
        }
        ["gemini", version, "pro", ..] => {
            vec![format!("gemini-{version}-flash"), format!("gemini-{version}-flash-preview")]
        }
        ["gpt", version, "sol"] => vec![format!("gpt-{version}-terra")],
        ["gpt", version] | ["gpt", version, "codex"] | ["gpt", version, "codex", "max"] => {
            vec![format!("gpt-{version}-codex-mini"), format!("gpt-{version}-mini")]
        }
        _ => Vec::new(),
    }
}

/// The model that another's requests would go to.
pub struct Target {
    tariff: Tariff,
    /// Its tokens for each of the other's.
    token_ratio: f64,
    /// Anthropic's cache must be written to, for a fee. The other makers' are automatic.
    is_claude: bool,
    is_from_claude: bool,
}

impl Target {
    /// `None` if `to` has no list price, or none for a cache read.
    pub fn new(from: &str, to: &str, prices: &Prices) -> Option<Self> {
        let tariff = prices.tariff(to)?;
        tariff.on(None)?.rates(0)?;
        let is_claude = |model| plain_name(model).starts_with("claude-");
        Some(Target {
            tariff,
            token_ratio: token_ratio(from, to),
            is_claude: is_claude(to),
            is_from_claude: is_claude(from),
        })
    }

    /// What the swap saves on a request, or on a remainder of requests.
    pub fn saving(&self, record: &Record, tokens: &Tokens, rates: &OwnRates) -> Option<Saving<'static>> {
        let tariff = self.tariff.on(record.ts.as_deref())?;
        let paid_usd = tokens.cost(&rates.paid);
        let premium = rates.premium.filter(|&premium| premium <= GREATEST_REGIONAL_PREMIUM).unwrap_or(1.0);
        let saving_at = |ratio: f64| -> Option<Usd> {
            let tokens = self.as_billed(tokens.scaled(ratio));
            let size = if record.context_tokens.is_some() { tokens.prompt() } else { 0 };
            Some(paid_usd - tokens.cost(&tariff.rates(size)?).scaled(premium))
        };
        let net_usd = saving_at(self.token_ratio)?;
        let has_spread = self.token_ratio != 1.0;
        let end = |factor: f64| if has_spread { saving_at(self.token_ratio * factor) } else { Some(net_usd) };
        Some(Saving {
            usd: paid_usd,
            saved_usd: net_usd,
            net_usd,
            net_low_usd: end(1.0 + TOKENIZER_SPREAD),
            net_high_usd: end(1.0 - TOKENIZER_SPREAD),
            ..Saving::default()
        })
    }

    /// The tokens as this model's maker would bill them.
    fn as_billed(&self, tokens: Tokens) -> Tokens {
        if self.is_claude == self.is_from_claude {
            tokens
        } else if self.is_claude {
            Tokens { write_5m: tokens.write_5m + tokens.input, input: 0, ..tokens }
        } else {
            Tokens { write_5m: tokens.written(), write_1h: 0, ..tokens }
        }
    }
}
