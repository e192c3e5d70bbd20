//! intercept: what shunt's hooks would have done to each call, and what each saver would have saved.

#![warn(missing_docs)]

mod hook;
mod replay;
mod rules;
mod scenarios;
mod whatif;

use std::path::PathBuf;

use weighbridge_cli::OutputArgs;
use weighbridge_cli::run::{Result, Status};
use weighbridge_ledger::{PriceArgs, Pricer, Prices};
use weighbridge_record::{Backlog, Named, Record, Saving, Stage, Step, Text};
use weighbridge_shunt::{claims, rule};

use crate::replay::Replay;
use crate::rules::Rules;
use crate::whatif::WhatIfs;
pub use crate::whatif::costs;

/// A record's savings, each under its name.
type Savings = Vec<(Text<'static>, Saving<'static>)>;

const EXAMPLES: &str = "Examples:
  pair --since 30d | classify | intercept | aggregate --table savings
  pair | classify | intercept --min-lines 200 | jq -r 'select(.eligible) | .target' | sort -u
  pair | classify | intercept --rules mine.toml | aggregate --table savings";

/// Replay shunt's hooks and other savers over records, and add what each would have saved
#[derive(clap::Parser)]
#[command(name = "intercept", version, after_help = EXAMPLES)]
pub struct Args {
    /// Files of records, or - for stdin [default: stdin]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Act as a Claude Code PreToolUse hook: read one event, and deny a whole read of a long file
    #[arg(long, conflicts_with_all = ["files", "output"])]
    pub hook: bool,
    /// What the scenarios assume.
    #[command(flatten)]
    pub options: Options,
    /// Prices for the worker model, and for records that have none.
    #[command(flatten)]
    pub prices: PriceArgs,
    /// Where the records go.
    #[command(flatten)]
    pub output: OutputArgs,
}

/// The options that `intercept` and `weighbridge` share.
#[derive(clap::Args)]
#[group(id = "intercept")]
pub struct Options {
    /// shunt blocks whole reads of files with more lines than this [default: SHUNT_MIN_LINES, or 350]
    #[arg(long, value_name = "N")]
    pub min_lines: Option<u32>,
    /// The share of an intercepted result that shunt saves
    #[arg(long, value_name = "0..1", default_value_t = claims::RATE, value_parser = fraction)]
    pub rate: f64,
    /// The model that shunt delegates to
    #[arg(long, value_name = "MODEL", default_value = claims::WORKER_MODEL)]
    pub worker_model: String,
    /// Requests that a block and a delegation add
    #[arg(long, value_name = "N", default_value_t = 2)]
    pub extra_requests: u8,
    /// The lines of shell output that cap-output keeps
    #[arg(long, value_name = "N", default_value_t = 50)]
    pub cap_lines: u32,
    /// The size of the text that replaces a screenshot
    #[arg(long, value_name = "TOKENS", default_value_t = 500)]
    pub screenshot_tokens: u32,
    /// Add your own scenarios (TOML). May be repeated
    #[arg(long, value_name = "FILE")]
    pub rules: Vec<PathBuf>,
    #[command(flatten)]
    what_ifs: whatif::Options,
}

fn fraction(text: &str) -> std::result::Result<f64, &'static str> {
    match text.parse() {
        Ok(rate) if (0.0..=1.0).contains(&rate) => Ok(rate),
        _ => Err("expected a number from 0 to 1, such as 0.9"),
    }
}

/// A rate as a percentage, to at most four decimals: `90%`, `82.5%`.
fn percent(rate: f64) -> String {
    format!("{}%", (rate * 1e6).round() / 1e4)
}

impl Options {
    /// The number of lines over which a whole read is blocked.
    fn threshold(&self) -> u64 {
        self.min_lines.map_or_else(rule::threshold_from_environment, u64::from)
    }
}

/// Runs intercept as a filter over records, or with `--hook` as the live hook.
pub fn run(args: Args) -> Result<Status> {
    if args.hook {
        return hook::run(args.options.threshold());
    }
    let mut interceptor = Interceptor::new(&args.options, &Prices::load(&args.prices)?)?;
    let status =
        weighbridge_record::filter(&args.files, &args.output, Stage::Intercept, &[], &mut interceptor)?;
    interceptor.close();
    Ok(status)
}

/// The intercept stage, one record at a time.
pub struct Interceptor {
    pricer: Pricer,
    replay: Replay,
    rules: Rules,
    /// The records that wait for filters, in one process.
    backlog: Backlog,
    what_ifs: WhatIfs,
}

impl Interceptor {
    /// Loads the scenarios. Fails on a mistake in a rule file, or if the worker model has no price.
    pub fn new(options: &Options, prices: &Prices) -> Result<Self> {
        Ok(Interceptor {
            pricer: Pricer::new(prices),
            what_ifs: WhatIfs::new(&options.what_ifs, prices)?,
            replay: Replay::new(options, prices)?,
            rules: scenarios::load(options)?,
            backlog: Backlog::default(),
        })
    }

    /// Whether a rule looks at the text of results.
    pub fn needs_text(&self) -> bool {
        self.rules.has_filters() || self.rules.fields().any(Record::needs_text)
    }

    /// Prices what awaits a price. Then adds to a record what each scenario would save on it, and to a call shunt's verdict.
    pub fn intercept(&mut self, record: &mut Record) {
        self.apply_all_but_rules(record);
        self.rules.apply(record);
    }

    /// Intercepts a record and gives it to `next`. If a rule has a filter, records wait so that it can run on
    /// several at once. They keep their order, and [`Interceptor::catch_up`] gives the last of them.
    pub fn pass_on(
        &mut self,
        record: &mut Record,
        mut next: impl FnMut(&mut Record) -> Result<()>,
    ) -> Result<()> {
        if !self.looks_ahead() {
            self.intercept(record);
            return next(record);
        }
        self.backlog.push(record);
        if self.backlog.is_full() { self.catch_up(next) } else { Ok(()) }
    }

    /// Intercepts the records that wait, and gives them to `next`.
    pub fn catch_up(&mut self, mut next: impl FnMut(&mut Record) -> Result<()>) -> Result<()> {
        let backlog = std::mem::take(&mut self.backlog);
        self.prepare(&backlog)?;
        backlog.each_record(|record| {
            self.intercept(record);
            next(record)
        })
    }

    fn apply_all_but_rules(&mut self, record: &mut Record) {
        self.pricer.price(record);
        let mut savings = Vec::new();
        if record.is_call() {
            self.replay.apply(record, &mut savings);
        }
        record.worlds = if record.is_request() { self.what_ifs.apply(record, &mut savings) } else { None };
        record.savings = (!savings.is_empty()).then_some(Named(savings));
    }

    /// Warns of filters that failed, and of a user's scenario that matched nothing, which is what a misspelt
    /// field looks like.
    pub fn close(self) {
        self.rules.warn();
        self.what_ifs.warn_of_idle();
    }
}

impl Step for Interceptor {
    fn apply(&mut self, record: &mut Record) {
        self.intercept(record);
    }

    fn looks_ahead(&self) -> bool {
        self.rules.has_filters()
    }

    fn prepare(&mut self, backlog: &Backlog) -> Result<()> {
        self.rules.forget_answers();
        backlog.each_record(|record| {
            if !record.is_request() {
                self.apply_all_but_rules(record);
                self.rules.plan(record);
            }
            Ok(())
        })?;
        self.rules.run_planned();
        Ok(())
    }
}
