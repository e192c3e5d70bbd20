//! `weighbridge`: the whole pipe in one process, and each stage as a subcommand.

mod guess;
mod manual;

use std::path::PathBuf;
use std::process::ExitCode;

use weighbridge_aggregate::{Aggregator, Ids};
use weighbridge_classify::Classifier;
use weighbridge_cli::OutputArgs;
use weighbridge_cli::run::{Result, Status};
use weighbridge_intercept::Interceptor;
use weighbridge_ledger::{PriceArgs, Prices};
use weighbridge_pair::{Bodies, Job};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "Examples:
  weighbridge --demo
  weighbridge --since 30d
  weighbridge --since 30d --table all
  weighbridge --since 7d -o week.html
  weighbridge --session 1a2b3c4d --show-text
  weighbridge --agent all --by agent,model
  pair --since 30d | classify | intercept | aggregate
  pair | classify | jq -c 'select(.family == \"test\")' | aggregate --by command";

/// Show where a coding agent's context and money go, what to change, and what shunt or another saver would save
#[derive(clap::Parser)]
#[command(name = "weighbridge", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten, next_help_heading = "Reading (pair)")]
    pair: weighbridge_pair::Options,
    #[command(flatten)]
    prices: PriceArgs,
    #[command(flatten, next_help_heading = "Families (classify)")]
    classify: weighbridge_classify::Options,
    #[command(flatten, next_help_heading = "Savers (intercept)")]
    intercept: weighbridge_intercept::Options,
    #[command(flatten, next_help_heading = "The report (aggregate)")]
    aggregate: weighbridge_aggregate::Options,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    Pair(weighbridge_pair::Args),
    Classify(weighbridge_classify::Args),
    Intercept(weighbridge_intercept::Args),
    Aggregate(weighbridge_aggregate::Args),
    Archive(weighbridge_archive::Args),
    Merge(weighbridge_aggregate::merge::Args),
    BulkRead(weighbridge_worker::bulk_read::Args),
    CodeWrite(weighbridge_worker::code_write::Args),
    Statusline(weighbridge_statusline::Args),
    /// Print the built-in prices, with their date
    Prices {
        /// Print the prices in this file instead, such as LiteLLM's JSON list
        file: Option<PathBuf>,
    },
    /// Print a man page
    Man {
        #[arg(value_enum, default_value = "weighbridge")]
        program: manual::Program,
    },
    /// Print shell completions
    Completions {
        shell: clap_complete::Shell,
        #[arg(value_enum, default_value = "weighbridge")]
        program: manual::Program,
    },
}

fn main() -> ExitCode {
    weighbridge_cli::run::main("weighbridge", |args: Args| match args.command {
        None => report(args),
        Some(Command::Pair(args)) => weighbridge_pair::run(args),
        Some(Command::Classify(args)) => weighbridge_classify::run(args),
        Some(Command::Intercept(args)) => weighbridge_intercept::run(args),
        Some(Command::Aggregate(args)) => weighbridge_aggregate::run(args),
        Some(Command::Archive(args)) => weighbridge_archive::run(args),
        Some(Command::Merge(args)) => weighbridge_aggregate::merge::run(args),
        Some(Command::BulkRead(args)) => weighbridge_worker::bulk_read::run(args),
        Some(Command::CodeWrite(args)) => weighbridge_worker::code_write::run(args),
        Some(Command::Statusline(args)) => weighbridge_statusline::run(args),
        Some(Command::Prices { file }) => manual::prices(file.as_deref()),
        Some(Command::Man { program }) => manual::man(program),
        Some(Command::Completions { shell, program }) => manual::completions(shell, program),
    })
}

/// The stages' own functions, with no NDJSON between them.
fn report(mut args: Args) -> Result<Status> {
    if let [path] = &args.pair.paths[..] {
        guess::check_is_not_a_command(path)?;
    }
    if args.pair.session.len() == 1 {
        args.aggregate.default_to_story(&args.output);
    }
    args.aggregate.zone = args.pair.tz.clone();
    let prices = Prices::load(&args.prices)?;
    let classifier = Classifier::new(&args.classify)?;
    let mut interceptor = Interceptor::new(&args.intercept, &prices)?;
    let mut aggregator = Aggregator::new(&args.aggregate, &args.output, Ids::Unique)?;
    let bodies =
        if interceptor.needs_text() || aggregator.needs_text() { Bodies::Keep } else { Bodies::Drop };
    let job = Job { bodies, show_progress: true, output: args.output.output.as_deref() };
    let status = weighbridge_pair::each_record(&args.pair, &prices, job, &mut |record| {
        classifier.classify(record);
        interceptor.pass_on(record, |record| aggregator.add(record))
    })?;
    interceptor.catch_up(|record| aggregator.add(record))?;
    interceptor.close();
    aggregator.finish(status)
}
