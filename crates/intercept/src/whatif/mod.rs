//! What-ifs on requests: what each would have cost with another compaction window, cache lifetime or model.
//! Each needs one request's record and no other, so they add up over any set of records. docs/advice.md has the method.

mod compaction;
pub mod costs;
mod lifetime;
mod rates;
mod request;
mod simulate;
mod swap;
#[cfg(test)]
mod tests;
mod tokens;

use foldhash::HashMap;
use weighbridge_cli::run::{Result, Stop, warn};
use weighbridge_ledger::{Prices, Tariff, plain_name};
use weighbridge_record::worlds::{Lifetime, Outcome, Threads, World, Worlds};
use weighbridge_record::{Record, Saving, Usd, scenario};

use self::compaction::BeforeBreak;
use self::rates::OwnRates;
use self::request::{End, Request};
use self::simulate::Bill;
use self::swap::{Swap, Target, swap_for, usual_targets};
use self::tokens::Tokens;
use crate::Savings;

/// The window of a record's `compact-earlier` saving, unless `--compact-window` names one.
const USUAL_WINDOW: u64 = 200_000;

/// The options of the what-ifs.
#[derive(clap::Args, Default)]
#[group(id = "what-ifs")]
pub struct Options {
    /// The window that compact-earlier tries, from 100k to 1M [default: the one to recommend]
    #[arg(long, value_name = "TOKENS", value_parser = parse_window)]
    compact_window: Option<u64>,
    /// The swap that cheaper-model tries, such as opus=claude-sonnet-4-6. May be repeated [default: one size down]
    #[arg(long, value_name = "FROM=TO")]
    swap_model: Vec<Swap>,
}

/// Reads a window in full, or as reports write it: `200000`, `200,000`, `200k` or `1M`.
fn parse_window(text: &str) -> std::result::Result<u64, &'static str> {
    let text = text.to_ascii_lowercase().replace(',', "");
    let digits = text.trim_end_matches(['k', 'm']);
    let unit = match &text[digits.len()..] {
        "" => Some(1),
        "k" => Some(1_000),
        "m" => Some(1_000_000),
        _ => None,
    };
    let tokens = digits.parse::<u64>().ok().zip(unit).and_then(|(number, unit)| number.checked_mul(unit));
    tokens
        .filter(|tokens| (100_000..=1_000_000).contains(tokens))
        .ok_or("expected 100000 to 1000000 tokens, such as 200k")
}

/// What is looked up once for each model.
struct Model {
    tariff: Option<Tariff>,
    cheaper: Option<Target>,
}

/// Adds the what-ifs to request records.
pub struct WhatIfs {
    prices: Prices,
    chosen_window: Option<u64>,
    windows: Vec<u64>,
    swaps: Vec<Swap>,
    /// By the logged name.
    models: HashMap<String, Model>,
}

impl WhatIfs {
    /// Fails if a swap is to a model with no price.
    pub fn new(options: &Options, prices: &Prices) -> Result<Self> {
        let is_unpriced = |swap: &&Swap| Target::new(&swap.from, &swap.to, prices).is_none();
        if let Some(swap) = options.swap_model.iter().find(is_unpriced) {
            return Err(Stop::Usage(format!(
                "--swap-model: no price is known for {:?}. `weighbridge prices` lists the models, and --prices adds one",
                swap.to
            )));
        }
        Ok(WhatIfs {
            prices: prices.clone(),
            chosen_window: options.compact_window,
            windows: Worlds::new(options.compact_window).windows(),
            swaps: options.swap_model.clone(),
            models: HashMap::default(),
        })
    }

    /// Adds to `savings` each what-if that changes the request's cost, and returns its simulated worlds.
    pub fn apply(&mut self, record: &Record, savings: &mut Savings) -> Option<Worlds> {
        let name = record.model.as_deref().unwrap_or_default();
        let model = match self.models.get(name) {
            Some(model) => model,
            None => {
                let model = self.look_up(name);
                self.models.entry(name.into()).or_insert(model)
            }
        };
        let tokens = Tokens::of(record);
        let tariff = model.tariff.as_ref().and_then(|tariff| tariff.on(record.ts.as_deref()));
        let rates = OwnRates::of(record, &tokens, tariff)?;
        let mut add = |name: &'static str, saving: Option<Saving<'static>>| {
            if let Some(saving) = saving
                && changes_cost(&saving)
            {
                savings.push((name.into(), saving));
            }
        };
        add(
            scenario::CHEAPER_MODEL,
            model.cheaper.as_ref().and_then(|to| to.saving(record, &tokens, &rates)),
        );

        let request = Request::of(record, tokens, rates)?;
        let worlds = simulate::worlds(&request, &self.windows, self.chosen_window);
        let window = self.chosen_window.unwrap_or(USUAL_WINDOW);
        add(scenario::COMPACT_EARLIER, Some(compact_earlier(&request, &worlds, window)));
        for lifetime in Lifetime::ALL {
            let outcome = worlds.outcome(request.threads, World { window: None, lifetime: Some(lifetime) });
            add(lifetime_scenario(request.threads, lifetime), Some(saving_of(&request, &outcome)));
        }
        add(scenario::COMPACT_BEFORE_BREAK, compact_before_break(&request));
        Some(worlds)
    }

    fn look_up(&self, name: &str) -> Model {
        let plain = plain_name(name);
        let target = |to: &str| Target::new(name, to, &self.prices);
        let cheaper = if self.swaps.is_empty() {
            usual_targets(&plain).iter().find_map(|to| target(to))
        } else {
            swap_for(&self.swaps, &plain).and_then(|swap| target(&swap.to))
        };
        // Against the plain name's price, a region's surcharge shows as the request's premium.
        Model { tariff: self.prices.tariff(&plain).or_else(|| self.prices.tariff(name)), cheaper }
    }

    /// Warns of a swap that met no request, which is what a misspelt model looks like.
    pub fn warn_of_idle(&self) {
        for swap in &self.swaps {
            let applies = |name: &String| swap_for(std::slice::from_ref(swap), &plain_name(name)).is_some();
            if !self.models.keys().any(applies) {
                warn(&format!("--swap-model: no request was made to {:?}", swap.from));
            }
        }
    }
}

fn changes_cost(saving: &Saving) -> bool {
    [Some(saving.net_usd), saving.net_low_usd, saving.net_high_usd]
        .into_iter()
        .flatten()
        .any(|usd| usd != Usd::ZERO)
}

fn lifetime_scenario(threads: Threads, lifetime: Lifetime) -> &'static str {
    match (threads, lifetime) {
        (Threads::Main, Lifetime::Hour) => scenario::CACHE_1H,
        (Threads::Main, Lifetime::FiveMinutes) => scenario::CACHE_5M,
        (Threads::Subagents, Lifetime::Hour) => scenario::CACHE_1H_SUBAGENTS,
        (Threads::Subagents, Lifetime::FiveMinutes) => scenario::CACHE_5M_SUBAGENTS,
    }
}

fn saving_of(request: &Request, outcome: &Outcome) -> Saving<'static> {
    Saving {
        usd: request.cost,
        saved_usd: outcome.net_usd,
        net_usd: outcome.net_usd,
        net_low_usd: Some(outcome.net_low_usd),
        net_high_usd: Some(outcome.net_high_usd),
        ..Saving::default()
    }
}

fn compact_earlier(request: &Request, worlds: &Worlds, window: u64) -> Saving<'static> {
    let world = World { window: Some(window), lifetime: None };
    let outcome = worlds.outcome(request.threads, world);
    let mut saving = saving_of(request, &outcome);
    if outcome.compactions > 0 {
        let compactions_usd = Bill::of(request, world, End::Net).compactions_usd;
        saving.saved_usd += compactions_usd;
        saving.requests_usd = Some(compactions_usd);
    }
    saving
}

/// The habit is for contexts large enough to gain by it. A wait of under an hour is often not foreseen, so the
/// low end counts no gain from one.
fn compact_before_break(request: &Request) -> Option<Saving<'static>> {
    let likely = BeforeBreak::of(request, End::Net).filter(|likely| likely.net_usd() > Usd::ZERO)?;
    let cautious = BeforeBreak::of(request, End::Low)?.net_usd();
    Some(Saving {
        usd: request.cost,
        saved_usd: likely.saved_usd,
        net_usd: likely.net_usd(),
        requests_usd: Some(likely.summary_usd),
        net_low_usd: Some(if request.outwaited(Lifetime::Hour) { cautious } else { cautious.min(Usd::ZERO) }),
        net_high_usd: Some(likely.net_usd()),
        ..Saving::default()
    })
}
