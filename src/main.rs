//! `weighbridge`: the whole pipe in one process, and each stage as a subcommand.

mod guess;
mod manual;
mod report;
mod weekly;

use std::path::PathBuf;
use std::process::ExitCode;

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
    #[command(flatten)]
    report: report::Options,
}

#[derive(clap::Subcommand)]
enum Command {
    Pair(weighbridge_pair::Args),
    Classify(weighbridge_classify::Args),
    Intercept(weighbridge_intercept::Args),
    Aggregate(weighbridge_aggregate::Args),
    Archive(weighbridge_archive::Args),
    Weekly(Box<weekly::Args>),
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
        None => report::run(args.report),
        Some(Command::Pair(args)) => weighbridge_archive::run_pair(args),
        Some(Command::Classify(args)) => weighbridge_classify::run(args),
        Some(Command::Intercept(args)) => weighbridge_intercept::run(args),
        Some(Command::Aggregate(args)) => weighbridge_aggregate::run(args),
        Some(Command::Archive(args)) => weighbridge_archive::run(args),
        Some(Command::Weekly(args)) => weekly::run(*args),
        Some(Command::Merge(args)) => weighbridge_aggregate::merge::run(args),
        Some(Command::BulkRead(args)) => weighbridge_worker::bulk_read::run(args),
        Some(Command::CodeWrite(args)) => weighbridge_worker::code_write::run(args),
        Some(Command::Statusline(args)) => weighbridge_statusline::run(args),
        Some(Command::Prices { file }) => manual::prices(file.as_deref()),
        Some(Command::Man { program }) => manual::man(program),
        Some(Command::Completions { shell, program }) => manual::completions(shell, program),
    })
}
